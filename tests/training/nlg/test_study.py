"""What training learns from a corpus before it fits any network."""

import pytest

from sayline.nlg.check import Check
from sayline.nlg.corpus import Row
from sayline_schemas.acts import parse_acts
from sayline_training.nlg.corpus import Corpus
from sayline_training.nlg.study import study
from tests.training.nlg import cafes

PORTS = ["Oban", "Mull", "Iona", "Coll"]
ROUTES = [(one, other) for one in PORTS for other in PORTS if one != other]
FERRIES = [
    *[(f"confirm(to={p};from={p})", f"You sail from {p} to {p}. Is that right?") for p in PORTS]
    * 9,
    *(
        (f"confirm(to={b};from={a})", f"You sail from {a} to {b}. Is that right?")
        for a, b in ROUTES
    ),
    *((f"confirm(to={b};from={a})", f"That is from {a} to {b}.") for a, b in ROUTES),
    *((f"offer(fare={n})", f"There is a nice boat for around {n}.") for n in range(20, 30)),
    *(
        (f"offer(fare={n})", f"There is a boat for {n}. How does that sound?")
        for n in range(30, 50)
    ),
    *(
        (f"notify_failure()|offer(fare={n})", f"I could not book. It is {n}.")
        for n in range(50, 70)
    ),
    *[("request(from)", "Where are you leaving?"), ("goodbye()", "Have a nice day!")] * 15,
]


@pytest.fixture(scope="module")
def cafe():
    return study(cafes.corpus())


@pytest.fixture(scope="module")
def ferry():
    rows = [Row(parse_acts(act), text, "here") for act, text in FERRIES]
    return study(Corpus(rows, rows[:1]))


def faults(studied, act, wording):
    meaning, _ = studied.domain.delexicalise(parse_acts(act))
    return Check(studied.phrases, studied.domain).faults(tuple(wording.split()), meaning)


def wordings(studied, name):
    return {" ".join((*e.words, e.mark)) for e in studied.training if e.meaning.type == name}


def test_only_the_wrong_row_is_left_out(cafe):
    assert [example.row.text for example, _ in cafe.left_out] == [cafes.WRONG[1]]


def test_values_that_texts_put_in_words_are_told_from_copied_ones(cafe):
    worded = {name: slot.worded for name, slot in cafe.domain.slots.items()}
    assert worded == {"hasterrace": ("yes", "no"), "name": (), "rating": ("1", "5"), "street": ()}
    assert cafe.domain.subject == "name"


def test_a_phrase_stands_for_the_fact_that_its_rows_have(cafe):
    assert faults(cafe, "inform(name=A;rating=5)", "<name> gets rave reviews") == []
    assert faults(cafe, "inform(name=A;rating=1)", "<name> gets rave reviews")
    assert faults(cafe, "inform(name=A;has_terrace=yes)", "<name> has no patio")
    assert faults(cafe, "inform(name=A;has_terrace=no)", "<name> has a patio")


def test_each_fact_gets_a_clause_for_plain_sentences(cafe):
    assert cafe.domain.templates["street={value}"] == "it is on {value}"
    assert cafe.domain.templates["rating=1"] == "it is poorly rated"


def test_rows_in_which_two_slots_share_a_value_follow_those_that_leave_no_doubt(ferry):
    assert ferry.left_out == []
    assert wordings(ferry, "confirm") == {
        "you sail from <from> to <to> . is that right ?",
        "that is from <from> to <to> . is that right ?",
    }


def test_closing_marks_come_from_the_corpus_and_idle_questions_go(ferry):
    asking = {name for name, known in ferry.domain.acts.items() if known.asks}
    assert asking == {"confirm", "request"}
    assert "there is a boat for <fare> ." in wordings(ferry, "offer")


def test_a_failure_needs_evidence_and_is_learned_by_itself_too(ferry):
    assert "it leaves out notifyfailure()" in faults(
        ferry, "notify_failure()|offer(fare=1)", "it is <fare>"
    )
    assert wordings(ferry, "notifyfailure") == {"i could not book ."}


def test_a_question_need_not_name_its_slot(ferry):
    assert faults(ferry, "request(from)", "where are you leaving") == []


def test_praise_and_hedges_are_banned_where_they_would_be_claims(ferry):
    found = faults(ferry, "offer(fare=1)", "there is a nice boat for around <fare>")
    assert found == ['"nice" is banned', '"around <fare>" is banned']
    assert faults(ferry, "goodbye()", "have a nice day") == []


@pytest.fixture(scope="module")
def train():
    """Times that never coincide, a detail that writers recall, and a success that one slips in."""
    pairs = [("confirm(seats=2)", "I have reserved 2 seats. Is that right?")] * 2
    for n in range(10, 50):
        pairs += [
            (f'inform(leaves="8:{n}")', f"It leaves at 8:{n}."),
            (f'inform(arrives="9:{n}")', f"It arrives at 9:{n}."),
            (f'inform(back="7:{n}")', f"The return train for you arrives at 7:{n}."),
            (f"confirm(seats={n})", f"You want {n} seats. Is that right?"),
            ("notify_success()", "I have reserved your ticket."),
            ("notify_success()", "Your one way ticket is booked."),
            ("offer_intent(intent=BuyOnewayTicket)", "Shall I buy a single?"),
            ("offer_intent(intent=BuyRoundtripTickets)", "Shall I buy both legs?"),
        ]
    for n in range(10, 13):
        pairs += [(f'inform({slot}="6:{n}")', f"It is at 6:{n}.") for slot in ("leaves", "arrives")]
    rows = [Row(parse_acts(act), text, "here") for act, text in pairs]
    return study(Corpus(rows, rows[:1]))


@pytest.mark.parametrize(
    ("act", "wording", "is_served"),
    [
        ("inform(arrives=x)", "it arrives at <arrives>", True),
        ("inform(arrives=x)", "it is at <arrives>", False),
        ("inform(back=x)", "the return train for you arrives at <back>", True),
        ("inform(back=x)", "it arrives at <back>", False),
        ("notify_success()", "i have reserved your ticket", True),
        ("notify_success()", "your one way ticket is booked", False),
        ("confirm(seats=2)", "i have reserved <seats> seats . is that right", False),
    ],
)
def test_a_wording_tells_times_apart_and_claims_no_more_than_its_act(
    train, act, wording, is_served
):
    assert (faults(train, act, wording) == []) == is_served
