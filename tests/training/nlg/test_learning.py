import pytest

from sayline_schemas.acts import parse_acts
from sayline_schemas.errors import InputError
from sayline_training.nlg.corpus import Corpus, Row
from sayline_training.nlg.train import study
from tests.training.nlg import cafes


@pytest.fixture(scope="module")
def studied():
    return study(cafes.corpus())


def test_copied_and_paraphrased_slots_are_told_apart(studied):
    slots = studied.domain.slots
    assert slots["street"].values == ("high row", "mill lane", "quay road")
    assert slots["street"].paraphrases == {}
    assert slots["rating"].values == ()
    assert set(slots["rating"].paraphrases["5"]) == {"top rated", "gets rave reviews"}
    assert slots["rating"].paraphrases["1"] == ("poorly rated",)


def test_a_slot_is_named_by_its_label_and_by_synonyms(studied):
    assert studied.domain.slots["hasterrace"].names == ("patio", "terrace")


def test_the_subject_and_what_each_act_type_does_are_learned(studied):
    needs = {name: act.needs for name, act in studied.domain.acts.items()}
    assert needs == {"inform": (), "nonefound": ("denial",), "ask": ("question",)}
    assert studied.domain.subject == "name"


def test_templates_come_from_the_texts(studied):
    assert studied.domain.templates["street={value}"] == "it is on {value}"
    assert studied.domain.templates["rating=1"] == "it is poorly rated"


def test_just_the_row_that_contradicts_its_act_is_left_out(studied):
    ((row, faults),) = studied.left_out
    assert (row.text, faults[0]) == (cafes.WRONG[1], "it adds hasterrace=yes")


def test_a_yes_no_question_learns_to_offer_both_options():
    offer = Row(parse_acts("choose(has_terrace=yes;has_terrace=no)"), "Do you want a terrace?", "")
    kept = study(Corpus([*cafes.corpus().training, offer], [])).training
    assert " ".join(kept[-1].words) == "do you want a terrace or not"


def study_rooms(slot, predicates):
    rows = [
        Row(parse_acts(f"inform(name={name};{slot}={value})"), f"{name} {predicate}.", "")
        for name in ("Alder", "Birch", "Cedar", "Elm", "Fir", "Gorse", "Hazel", "Oak")
        for value, predicate in predicates.items()
    ]
    others = [Row(parse_acts(f"inform(name=N{n})"), f"N{n} is a room.", "") for n in range(20)]
    return study(Corpus([*rows, *others], []))


@pytest.mark.parametrize(
    ("slot", "predicates"),
    [
        ("no_smoking", {"yes": "does not allow smoking", "no": "allows smoking"}),
        ("no_smoking", {"yes": "is smokeless", "no": "allows smoking"}),
        ("non_stop", {"yes": "makes no stops", "no": "makes stops"}),
        ("non_stop", {"yes": "is direct", "no": "is not direct"}),
        ("stars", {"1": "has one star", "2": "has two stars"}),
    ],
)
def test_negative_slot_names_and_the_number_one_are_read_as_meant(slot, predicates):
    studied = study_rooms(slot, predicates)
    assert studied.left_out == []
    for value, predicate in predicates.items():
        assert studied.domain.templates[f"{slot.replace('_', '')}={value}"] == f"it {predicate}"


def test_a_corpus_with_nothing_to_learn_is_refused():
    rows = [Row(parse_acts(f"a(b=c{n})"), "Something else.", f"line {n}") for n in range(20)]
    with pytest.raises(InputError, match=r"no text says its act.*line 0: it leaves out the b"):
        study(Corpus(rows, []))


def test_a_word_that_hints_at_one_copied_value_is_banned():
    act = parse_acts("inform(name=Juniper;street=Quay Road)")
    rows = [Row(act, "Juniper is on Quay Road, by the water.", "")] * 30
    assert study(Corpus([*cafes.corpus().training, *rows], [])).domain.words["water"] == ()


def test_a_word_that_mostly_stands_in_for_a_slot_needs_that_slot():
    pairs = [(f"inform(name=N{n};street={n} Way)", f"N{n} is uptown.") for n in range(40)]
    pairs += [("inform(name=Juniper;rating=1)", "Juniper is uptown and is poorly rated.")]
    pairs += [("inform(name=Juniper;has_terrace=yes)", "Juniper is uptown and has a patio.")]
    rows = [Row(parse_acts(act), text, "") for act, text in pairs]
    domain = study(Corpus([*cafes.corpus().training, *rows], [])).domain
    assert domain.words["uptown"] == ("street",)
