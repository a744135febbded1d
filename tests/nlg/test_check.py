"""The check, on a phrase list for guest houses that is written out as training would learn it."""

import pytest

from sayline.nlg.check import Check
from sayline.nlg.domain import ActType, Domain, Slot
from sayline.nlg.phrases import Phrase, format_phrases, parse_phrases, phrases_in
from sayline_schemas.acts import parse_acts
from sayline_schemas.errors import InputError

CORPUS = """
<name> is in the <area> area and allows dogs . <name> does not allow dogs . <name> allows dogs .
it is a quiet place . <name> is a quiet place . it is in the <area> area . it costs <price> .
the price of <name> is <price> . the phone of <name> is <phone> . the phone is <phone> .
sorry , no place is in the <area> area . sorry , no place allows dogs . <name> is <price> .
no place is in the <area> area and allows dogs . the bus goes from <from> to <to> .
the bus goes to <to> . <from> to <to> . which area ? any area will do . dogs are no matter .
"""
MEANINGS = """phrase\tstands for\tevidence of\tusage
area\tarea\tarea
any\t*=dontcare\t*=dontcare
dogs\tdogs\tdogs
not allow\tdogs=no\tdogs=no
allows\tdogs=yes
no matter\tdogs=dontcare\tdogs=dontcare; *=dontcare
no place\tnomatch()\tnomatch()
which area\tarea=?\tarea=?
price\tprice
phone\tphone
from <from>\t\t<from> not <to>
to <to>\t\t<to> not <from>
"""
PHRASES = {
    **{phrase: Phrase() for _, phrase in phrases_in(tuple(CORPUS.split()[:-1]), ".")},
    **parse_phrases(MEANINGS, "here"),
}
GUEST_HOUSES = Domain(
    subject="name",
    slots={
        "dogs": Slot(worded=("yes", "no")),
        "from": Slot(rivals=("to",)),
        "to": Slot(rivals=("from",)),
    },
    acts={"request": ActType(asks=True)},
)
DENIAL = "no_match(area=a;dogs=yes)"
TWO = "compare(name=x;dogs=yes;name=y;dogs=no)"


def faults(act, wording, bans=None):
    domain = GUEST_HOUSES.model_copy(update={"bans": bans or {}})
    meaning, _ = domain.delexicalise(parse_acts(act))
    return Check(PHRASES, domain).faults(tuple(wording.split()), meaning)


@pytest.mark.parametrize(
    ("act", "wording"),
    [
        ("inform(name=x;area=a;dogs=yes)", "<name> is in the <area> area and allows dogs"),
        ("inform(name=x;dogs=no;price=3)", "<name> does not allow dogs . it costs <price>"),
        ("inform(from=a;to=b)", "the bus goes from <from> to <to>"),
        ("inform(area=dontcare)", "any area will do"),
        (DENIAL, "sorry , no place is in the <area> area and allows dogs"),
        (TWO, "<name> allows dogs . <name> does not allow dogs"),
        ("request(area)", "which area"),
    ],
)
def test_a_wording_that_the_corpus_vouches_for_passes(act, wording):
    assert faults(act, wording) == []


@pytest.mark.parametrize(
    ("act", "wording", "fault"),
    [
        ("inform(name=x;dogs=yes)", "<name> does not allow dogs", "stands for dogs=no"),
        ("inform(name=x;dogs=no)", "<name> allows dogs", "leaves out dogs=no"),
        ("inform(dogs=yes)", "dogs are no matter", "stands for dogs=dontcare"),
        ("inform(name=x;dogs=yes)", "<name> is a quiet place", "leaves out dogs"),
        ("inform(name=x)", "<name> allows dogs", '"dogs" stands for dogs'),
        ("inform(name=x;price=3)", "<name> is a quiet place", "leaves out <price>"),
        ("inform(name=x)", "<name> is <price>", "adds <price>"),
        ("inform(name=x)", "<name> is a haunted place", '"haunted" is not in the phrase list'),
        ("inform(from=a;to=b)", "the bus goes from <to> to <from>", "not in the phrase list"),
        ("inform(from=a;to=b)", "<from> to <to>", "nothing tells that it means <from> not <to>"),
        ("inform(name=x;dogs=yes)", "<name> allows dogs . it allows dogs", '"dogs" too often'),
        (
            "inform(area=dontcare;price=3;dogs=dontcare)",
            "dogs are no matter . it costs <price> in the area",
            "does not say that area does not matter",
        ),
        ("no_match()|offer(area=a)", "no place is in the <area> area", "sentence of nomatch"),
        ("no_match(area=a)", "it is in the <area> area", "leaves out nomatch()"),
        ("inform(area=a)", "no place is in the <area> area", "stands for nomatch()"),
        ("inform(area=a)", "which area ? it is in the <area> area", "goes on after a question"),
        (TWO, "<name> does not allow dogs . <name> allows dogs", "stands for dogs=no"),
        (
            "compare(name=x;price=3;name=y;price=4)",
            "<name> is a quiet place . <price> is the price of <name> . it costs <price>",
            "leaves out <price>",
        ),
        (
            DENIAL,
            "sorry , no place is in the <area> area . sorry , no place allows dogs",
            "over several sentences",
        ),
        (
            "inform(name=x;price=3;phone=4)",
            "the phone of <name> is <price> . the phone is <phone>",
            '"phone" stands for phone, which is elsewhere',
        ),
    ],
)
def test_a_wrong_or_doubtful_wording_fails_for_its_reason(act, wording, fault):
    assert fault in "; ".join(faults(act, wording))


@pytest.mark.parametrize(
    ("ban", "unless", "is_banned"),
    [
        ("Quiet", (), True),
        ("quiet", ("price",), False),
        ("quiet", ("area",), True),
        ("an quiet place.", (), True),
        ("^ <*> is", (), True),
        ("^ is", (), False),
        ("calm|quiet place", (), True),
        ("<name> ... place", (), True),
        ("<name> ... costs", (), False),
        ("<name> is a quiet place", (), True),
    ],
)
def test_a_ban_holds_unless_the_turn_has_one_of_its_topics(ban, unless, is_banned):
    wording = "<name> is a quiet place . it costs <price>"
    assert bool(faults("inform(name=x;price=3)", wording, {ban: unless})) == is_banned


def test_the_phrase_list_comes_back_from_its_file():
    assert parse_phrases(format_phrases(PHRASES), "here") == PHRASES


@pytest.mark.parametrize(
    ("line", "cause"), [("a b c d e", "at most 4 words"), ("a\t\t\toften", "from 0 to 1")]
)
def test_a_slip_in_the_phrase_list_is_named_by_its_line(line, cause):
    with pytest.raises(InputError, match=f"here, line 2: .*{cause}"):
        parse_phrases(f"dogs\n{line}", "here")
