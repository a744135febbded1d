import pytest

from sayline.nlg.check.faults import Check
from sayline.nlg.knowledge.domain import Slot
from sayline_schemas.acts import parse_acts
from tests.nlg.domains import GUEST_HOUSES

MIXED = "inform(name=x;dogs=no;parking=yes)"
NEITHER = "inform(name=x;dogs=no;parking=no)"
TWO = "compare(name=x;dogs=yes;area=a;name=y;dogs=no;area=b)"
ANY_PRICE = "inform(count=7;price=dontcare;dogs=yes)"
ANYTHING = "inform(count=7;price=dontcare;dogs=dontcare)"
OFFER = "select(dogs=yes;dogs=no)"


def disagreements(act, wording):
    meaning, _ = GUEST_HOUSES.delexicalise(parse_acts(act))
    return Check(GUEST_HOUSES).disagreements(tuple(wording.split()), meaning)


@pytest.mark.parametrize(
    ("act", "wording"),
    [
        (MIXED, "<name> does not allow dogs but has parking"),
        (MIXED, "<name> has parking . dogs are not allowed"),
        (MIXED, "<name> does not allow dogs and has parking"),
        (NEITHER, "<name> does not allow dogs or offer parking"),
        (TWO, "<name> allows dogs in <area> , while <name> in <area> does not allow dogs"),
        (ANY_PRICE, "there are <count> at any price that allow dogs"),
        (ANY_PRICE, "if the price does not matter , there are <count> that allow dogs"),
        (ANYTHING, "there are <count> if you do not care about the price or whether dogs can come"),
        (OFFER, "do you want one that allows dogs or not"),
        ("hello()", "ask me about the price or the area"),
        ("inform(price=dontcare;area=dontcare)", "at any price or area"),
        ("select(area=a;area=dontcare)", "would you like <area> or do you not care"),
        ("select(area=a;area=b)", "which area would you like , <area> or <area>"),
        ("request(area)", "which area would you like"),
        ("request(area)", "would you like north or harbour"),
        ("nomatch(dogs=yes)", "there are no places that allow dogs"),
        ("nomatch(dogs=no)", "i cannot find any place that does not allow dogs"),
        ("onlymatch(name=x;area=a)", "there is no place in <area> other than <name>"),
        ("inform(name=x;price=none)", "i have no information about the price of <name>"),
        ("inform(name=x;stars=5)", "<name> is a fair place with five stars"),
    ],
)
def test_a_wording_that_says_its_act_passes(act, wording):
    assert disagreements(act, wording) == []


@pytest.mark.parametrize(
    ("act", "wording", "fault"),
    [
        (MIXED, "<name> allows dogs but has no parking", "adds dogs=yes"),
        (MIXED, "<name> has parking", "leaves out dogs=no"),
        (MIXED, "<name> does not allow dogs or offer parking", "adds parking=no"),
        (MIXED, "<name> does not allow dogs and parking", "either way"),
        (NEITHER, "<name> does not allow dogs and parking", "either way"),
        (MIXED, "at <name> , parking and dogs are not allowed", "either way"),
        (
            TWO,
            "<name> in <area> does not allow dogs , while <name> allows dogs in <area>",
            "thing 2",
        ),
        (TWO, "<name> allows dogs in <area> and <area> , while <name> has no dogs", "thing 2"),
        (ANY_PRICE, "there are <count> that allow dogs", "leaves out price=dontcare"),
        (
            ANY_PRICE,
            "there are <count> if you do not care about the price or dogs",
            "dogs=dontcare",
        ),
        (
            "inform(dogs=dontcare;parking=yes)",
            "you do not care whether it takes dogs and offers parking",
            "either way",
        ),
        *(
            (
                "inform(parking=dontcare;dogs=no)",
                f"you do not care whether it has parking {joint} does not allow dogs",
                "part of what does not matter",
            )
            for joint in ("and", ",")
        ),
        (ANYTHING, "there are <count> at any price with dogs", "adds dogs=yes"),
        (OFFER, "do you want one that allows dogs", "leaves out dogs=no"),
        ("select(area=a;area=b)", "would you like <area> and <area>", "lacks the choice"),
        ("request(area)", "what price would you like", "a question about area"),
        ("request(area)", "would you like the north area", "adds area=north"),
        ("nomatch(area=a)", "there are places in <area>", "lacks the denial"),
        ("nomatch(dogs=yes)", "there are places that do not allow dogs", "adds dogs=no"),
        ("nomatch(dogs=yes;area=a)", "there is none in <area> . there are no dogs", "outside"),
        ("nomatch(dogs=no;parking=no)", "there is no place with no dogs or no parking", "choice"),
        ("onlymatch(name=x;area=a)", "<name> is in <area>", "lacks the exclusion"),
        ("inform(name=x;area=a)", "<name> is the only place in <area>", "adds the exclusion"),
        ("inform(name=x;area=a)", "<name> is not in <area>", "takes back the area"),
        ("inform(name=x;area=a)", "<name> is in <area> and in <area>", "adds the area"),
        ("inform(name=x;area=a)", "<name> is a cheap place in <area>", "adds price=cheap"),
        ("inform(name=x;area=a)", "<name> in <area> has a fair price", "adds price=fair"),
        ("inform(name=x;area=a)", "<name> in <area> has 12 rooms", "a number"),
        (
            "inform(name=x;area=a;price=b)",
            "<name> has a <area> price in the <price> area",
            "as the",
        ),
        ("inform(name=x;stars=5)", "<name> has one star", "adds stars=1"),
        ("hello()", "what price would you like", "a question about price"),
        ("inform(price=dontcare;area=dontcare)", "at any price , area", "leaves out area"),
        ("request()", "you do not care about the price", "a question about price"),
        (ANY_PRICE, "there are <count> if you do not care about the price with dogs", "either way"),
        ("inform(area=a;dogs=dontcare)", "in <area> does not matter if dogs come", "no subject"),
        ("inform(area=a;price=b)", "it is in <area> price <price>", "the area as the price"),
        ("goodbye()", "come back to <name>", "invents the name"),
    ],
)
def test_a_wrong_or_doubtful_wording_fails_for_its_reason(act, wording, fault):
    assert fault in "; ".join(disagreements(act, wording))


@pytest.mark.parametrize(
    ("wording", "faults"),
    [
        ("it is in the <area> area", []),
        ("it is in the <area> area with kennels", ['"kennels" speaks of dogs']),
        ("it serves <area> area", ['the area never follows "serves"']),
        ("it is the <area>", ["it does not say that the value is the area"]),
    ],
)
def test_words_and_placeholders_keep_to_their_habits(wording, faults):
    area = Slot(names=("area",), beside=("area",), follows=("the",), values=("north",))
    domain = GUEST_HOUSES.model_copy(
        update={"slots": {"area": area}, "words": {"kennels": ("dogs",)}}
    )
    meaning, _ = domain.delexicalise(parse_acts("inform(area=a)"))
    assert Check(domain).faults(tuple(wording.split()), meaning) == faults
