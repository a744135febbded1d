import json

import pytest

from sayline.nlg.knowledge.phrasebook import read_phrasebook
from sayline.nlg.surface.templates import Templates
from sayline_schemas.acts import parse_acts
from tests.nlg.domains import GUEST_HOUSES


def say(notation, own=None):
    templates = Templates(GUEST_HOUSES, own or {})
    return " ".join(map(templates.say, templates.merge(parse_acts(notation))))


SAID = {
    "inform(name=eHut;price=average;dogs=no)": "eHut has an average price. It does not allow dogs.",
    "inform(name=A;roofColour=red)": "For A, the roof colour is red.",
    "inform(name=A;area!=north;dogs!=yes)": "For A, the area is not north. It does not allow dogs.",
    "inform(has_garden=no;is_open=yes)": "It has no garden. It is open.",
    "inform(cats_allowed=false;sauna=true)": "Cats are not allowed. The answer on sauna is yes.",
    "inform(price=none;area=dontcare)": "I do not know the price. The area does not matter.",
    "inform(dogs=dontcare)": "It does not matter whether it allows dogs.",
    "inform(count=1;dogs=yes)": "There is 1 match that allows dogs.",
    "inform(count=7;dogs=yes)": "There are 7 matches where each allows dogs.",
    "inform(name=none;area=north)": "There is no match that is in the north area.",
    "compare(name=A;dogs=yes;name=B;dogs=no)": "A allows dogs. B does not allow dogs.",
    "no_match(area!=north)": "There is no match where the area is not north.",
    "only_match(name=A;dogs=yes)": "Except for A, there is no match that allows dogs.",
    "canthelp(dogs=no)|canthelp.exception(name=A)": (
        "Except for A, there is no match that does not allow dogs."
    ),
    "?confirm(dogs=yes)": "Do you want one that allows dogs?",
    "select(dogs=yes)|select(dogs=no)": (
        "Do you want one that allows dogs, or one that does not allow dogs?"
    ),
    "select(name=A;price=low;price=fair)": (
        "There is A. Do you want one that has a low price, or one that has a fair price?"
    ),
    "offer(name=A)|inform(dogs=yes)|request(bed_size)": (
        "A allows dogs. What bed size would you like?"
    ),
    "inform(name=none;area=north)|inform(name=A;dogs=yes)": (
        "There is no match that is in the north area. A allows dogs."
    ),
    "inform(count=7;dogs=yes)|inform(name=A;area=north)": (
        "There are 7 matches where each allows dogs. A is in the north area."
    ),
    "inform(dogs=yes)|inform(name=A;dogs=no)": "It allows dogs. A does not allow dogs.",
    "inform(name=A;count=7;dogs=yes)": "There are 7 matches. A allows dogs.",
    "inform(count=one;dogs=dontcare;area=north)": (
        "There is one match that is in the north area. It does not matter whether it allows dogs."
    ),
    "no_match(area=dontcare;dogs=yes)": (
        "There is no match that allows dogs. The area does not matter."
    ),
    "no_match()": "There is no match.",
    "no_match(dogs=no)|exception(area=north)": (
        "There is no match that does not allow dogs. Exception: it is in the north area."
    ),
    "only_match(name=A;dogs=yes;name=B;area=north)": (
        "Except for A, there is no match that allows dogs. "
        "Except for B, there is no match that is in the north area."
    ),
    "confirm(name=A;name=B)": "Do you want A? Do you want B?",
    "confirm(dogs=dontcare;area=north)": (
        "Do you want one where it is in the north area, "
        "and it does not matter whether it allows dogs?"
    ),
    "select(a=1;a=2;b=3;b=4)": (
        "Do you want one where the a is 1, or one where the a is 2? "
        "Do you want one where the b is 3, or one where the b is 4?"
    ),
    "select(dogs=yes)|select(area=north)": (
        "Do you want one that allows dogs? Do you want one that is in the north area?"
    ),
    "inform(has_no_wifi=no;no_cats_allowed=no)": "It has wifi. Cats are allowed.",
    "request(is_open)": "Do you want one that is open?",
    "_()": "_.",
    "deny(area=north)": "Deny: it is in the north area.",
    "thank_you()|goodbye()": "Thank you. Sleep well.",
    "inform(name=A;motto='{value} {facts}!')": "For A, the motto is {value} {facts}!",
}


@pytest.mark.parametrize(("act", "text"), SAID.items())
def test_any_turn_gets_a_plain_correct_text(act, text):
    assert say(act) == text


def test_a_users_wordings_go_before_the_learned_ones(tmp_path):
    file = tmp_path / "own.json"
    wordings = {
        " Dogs=false ": " it is no place\nfor dogs ",
        "Bed size={value}": "it has {value} beds",
        "area=?": "Which part of town",
        "warn()": "Mind you, {facts}",
    }
    file.write_text(json.dumps(wordings, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert say(
        "inform(name=A;bed_size=king)|warn(dogs=no)|request(area)", read_phrasebook(file)
    ) == ("A has king beds. Mind you, it is no place for dogs. Which part of town?")


def test_a_slot_named_by_a_preposition_is_not_used_as_a_noun():
    own = {"near={value}": "it is near {value}"}
    assert say("inform(near=dontcare)", own) == "It does not matter what it is near."


def test_a_wording_with_no_room_for_an_acts_items_is_not_used_for_them():
    assert "north" in say("goodbye(area=north)")
