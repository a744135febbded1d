"""Plain sentences, in a small domain of guest houses and with no examples at all."""

import json

import pytest

from sayline import Generator, InputError
from sayline.nlg.domain import Domain, Slot

GUEST_HOUSES = Domain(
    subject="name",
    counter="count",
    slots={"dogs": Slot(worded=("yes", "no")), "type": Slot(constant=True, worded=("inn",))},
    templates={
        "area={value}": "it is in the {value} area",
        "price={value}": "it has a {value} price",
        "dogs=yes": "it allows dogs",
        "dogs=no": "it does not allow dogs",
        "goodbye()": "Sleep well.",
    },
)


def say(act, templates=None):
    return Generator("inns@0", GUEST_HOUSES, templates=templates).generate(act).text


SAID = {
    "inform(name=eHut;price=average;dogs=no)": (
        "eHut has an average price. It does not allow dogs."
    ),
    "inform(name=A;roofColour=red)": "For A, the roof colour is red.",
    "inform(name=A;area!=north;dogs!=yes)": (
        "For A, the area is not north. It does not allow dogs."
    ),
    "inform(has_garden=no;is_open=yes)": "It has no garden. It is open.",
    "inform(price=none;area=none)": "I do not know the price or the area.",
    "inform(count=3;dogs=dontcare)": (
        "There are 3 inns. It does not matter whether they allow dogs."
    ),
    "inform_all(stars=4)": "Each inn has 4 stars.",
    "inform_all(view=sea)": "For each inn, the view is sea.",
    "inform(price=none;area=dontcare)": "I do not know the price. The area does not matter.",
    "inform(dogs=dontcare)": "It does not matter whether it allows dogs.",
    "inform(count=1;dogs=yes)": "There is 1 inn that allows dogs.",
    "inform(count=7;dogs=yes)": "There are 7 inns that allow dogs.",
    "inform(name=none;area=north)": "Sorry, there is no inn that is in the north area.",
    "compare(name=A;dogs=yes;name=B;dogs=no)": "A allows dogs. B does not allow dogs.",
    "no_match(area!=north)": "Sorry, there is no inn where the area is not north.",
    "only_match(name=A;dogs=yes)": "Except for A, there is no inn that allows dogs.",
    "canthelp(dogs=no)|canthelp.exception(name=A)": (
        "Except for A, there is no inn that does not allow dogs."
    ),
    "?confirm(dogs=yes)": "Just to confirm, it allows dogs. Is that right?",
    "select(dogs=yes)|select(dogs=no)": (
        "Do you want one that allows dogs, or one that does not allow dogs?"
    ),
    "select(name=A;price=low;price=fair)": "There is A. For the price, do you want low or fair?",
    "offer(name=A)|inform(dogs=yes)|request(bed_size)": (
        "There is A. It allows dogs. Could you tell me the bed size?"
    ),
    "inform(name=none;area=north)|inform(name=A;dogs=yes)": (
        "Sorry, there is no inn that is in the north area. A allows dogs."
    ),
    "inform(count=7;dogs=yes)|inform(name=A;area=north)": (
        "There are 7 inns that allow dogs. A is in the north area."
    ),
    "inform(dogs=yes)|inform(name=A;dogs=no)": "It allows dogs. A does not allow dogs.",
    "inform(name=A;count=7;dogs=yes)": "There are 7 inns. A allows dogs.",
    "inform(count=one;dogs=dontcare;area=north)": (
        "There is one inn that is in the north area. It does not matter whether it allows dogs."
    ),
    "no_match(area=dontcare;dogs=yes)": (
        "Sorry, there is no inn that allows dogs. The area does not matter."
    ),
    "no_match()": "Sorry, there is no match.",
    "no_match(dogs=no)|exception(area=north)": (
        "There is only one inn that does not allow dogs and is in the north area."
    ),
    "only_match(name=A;dogs=yes;name=B;area=north)": (
        "Except for A, there is no inn that allows dogs. Except for B, there is no inn that "
        "is in the north area."
    ),
    "confirm(dogs=dontcare;area=north)": (
        "Just to confirm, it does not matter whether it allows dogs, and it is in the north area."
        " Is that right?"
    ),
    "select(dogs=yes)|select(area=north)": (
        "Do you want one that allows dogs? Do you want one that is in the north area?"
    ),
    "inform(has_no_wifi=no;no_cats_allowed=no)": "It has wifi. Cats are allowed.",
    "request(is_open)": "Do you want one that is open?",
    "deny(area=north)": (
        "There is a message about this: deny, in the case where it is in the north area."
    ),
    "thank_you()|goodbye()": "Thank you. Sleep well.",
    "inform(name=A;motto='{value} {facts}!')": "For A, the motto is {value} {facts}!",
    "inform(cats_allowed=false;wifi=true)": "Cats are not allowed. It has wifi.",
    "inform_count(type=inn;count=4;area=north;dogs=no)": (
        "There are 4 inns that are in the north area and do not allow dogs."
    ),
    "no_match(type=inn;dogs=yes)": "Sorry, there is no inn that allows dogs.",
    "book(name=Zuni;people=4;time=19:30)": (
        "Your booking is confirmed. The name is Zuni. It is for 4 people. The time is 19:30."
    ),
    "request(date_of_birth)": "Could you tell me the date of birth?",
    "inform(name=A;stars=4;nut_free=no)": "A has 4 stars. It is not nut free.",
    "offer_intent(intent=BuyBusTicket)": "Would you like to buy a bus ticket?",
    "request(travelers)": "How many travelers will that be?",
    "req_more()|notify_failure()": (
        "Sorry, I could not do that. Can I help you with anything else?"
    ),
    "nobook(day=Monday)": "Sorry, I could not make a booking where the day is Monday.",
    "impl-conf(food=thai)|request(area)": "The food is thai. Could you tell me the area?",
    "Hotel-Inform(choice=3;area=north)": "There are 3 inns that are in the north area.",
    "Booking-Book(ref=X1)": "Your booking is confirmed. The reference is X1.",
    "Booking-Inform()": "Shall I book it for you?",
    "request(from)": "Could you tell me the starting point?",
    "inform(near=dontcare)": "It does not matter what it is near.",
    "goodbye(area=north)": "Goodbye. It is in the north area.",
}
ACT_TYPES = """
NOTIFY_SUCCESS NOTIFY_FAILURE REQ_MORE GOODBYE OFFER_INTENT INFORM_COUNT OFFER CONFIRM REQUEST
general-bye general-greet general-welcome general-reqmore Booking-Book Booking-NoBook Hotel-NoOffer
Train-OfferBook Train-OfferBooked Hotel-Recommend Hotel-Select affirm negate repeat canthear
canthelp canthelp.missing_slot_value confirm-domain expl-conf impl-conf welcomemsg
"""


@pytest.mark.parametrize(("act", "text"), SAID.items())
def test_any_turn_gets_a_plain_correct_text(act, text):
    assert say(act) == text


@pytest.mark.parametrize("name", ACT_TYPES.split())
def test_the_usual_act_types_have_stock_wordings_that_name_no_domain(name):
    text = Generator.load("plain").generate(f"{name}()").text.lower()
    assert not any(word in text for word in ("restaurant", "hotel", "message about", "notify"))


def test_a_users_wordings_go_before_the_learned_ones(tmp_path):
    file = tmp_path / "own.json"
    wordings = {
        " Dogs=false ": " it is no place\nfor dogs ",
        "Bed size={value}": "it has {value} beds",
        "area=?": "Which part of town",
        "warn()": "Mind you, {facts}",
    }
    file.write_text(json.dumps(wordings, indent=1), encoding="utf-8-sig", newline="\r\n")
    assert say("inform(name=A;bed_size=king)|warn(dogs=no)|request(area)", file) == (
        "A has king beds. Mind you, it is no place for dogs. Which part of town?"
    )


@pytest.mark.parametrize(
    ("templates", "cause"),
    [
        ({"area": "it is here"}, "area is not like"),
        ({"area={value}": "it is here"}, "must hold {value} once"),
        ({"dogs=no": "no dogs", "Dogs=false": "none"}, "are the same key"),
    ],
)
def test_a_bad_template_is_refused(tmp_path, templates, cause):
    (tmp_path / "own.json").write_text(json.dumps(templates))
    with pytest.raises(InputError, match=cause):
        say("bye()", tmp_path / "own.json")
