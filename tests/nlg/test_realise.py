import pytest

from sayline.nlg.english import article
from sayline.nlg.networks import Vocabulary
from sayline.nlg.realise import Draft, detokenise, fill, fill_raw, join
from sayline_schemas.acts import Item

VOCABULARY = Vocabulary(
    words=(), features=(), written={"usb": "USB"}, raw={"ports": "port -s"}, hyphenated=("wi-fi",)
)


def draft(wording, value):
    copied = {f"<{slot}>": [Item(slot=slot, value=value)] * 2 for slot in ("x", "name")}
    return detokenise(tuple(wording.split()), ".", VOCABULARY).draft(copied)


@pytest.mark.parametrize(
    ("wording", "value", "text"),
    [
        ("yes , i know <x> 's wi fi . it has usb", "Elm", "Yes, I know Elm's wi-fi. It has USB."),
        ("<x> is open", "eBay", "eBay is open."),
        ("it is a <x> place", "average", "It is an average place."),
        ("it is in the <x>", "the Marina", "It is in the Marina."),
        ("the <name> is open", "A Taste of Rome", "A Taste of Rome is open."),
        ("the <name> 's door is red", "Joe's", "Joe's door is red."),
        ("it comes with a <x>", "glasses and cable", "It comes with glasses and cable."),
        ("it serves <x> food", "fast food", "It serves fast food."),
        ("it has <x> usb ports", "1", "It has 1 USB port."),
        ("it has <x> usb ports", "2", "It has 2 USB ports."),
        ("there are <x> buses", "1", "There is 1 bus."),
        ("that 's <x> tickets", "1", "That's 1 ticket."),
        ("platform <x> closes", "1", "Platform 1 closes."),
        ("it lasts <x> -s", "4 hour", "It lasts 4 hours."),
        ("it leaves on <x>", "tomorrow", "It leaves tomorrow."),
        ("it leaves on <x>", "next Friday", "It leaves next Friday."),
        ("it leaves on <x>", "Friday", "It leaves on Friday."),
        ("call <x> . ask for <x>", "Acme Inc.", "Call Acme Inc. Ask for Acme Inc."),
        ("it has {0} and <x>", "{1}", "It has {0} and {1}."),
    ],
)
def test_a_text_is_ready_to_speak(wording, value, text):
    said, spans = join([fill(draft(wording, value))])
    assert said == text
    assert {text[start:end] for _, start, end in spans} == {value}


def test_raw_text_has_the_corpus_form_and_the_values_as_given():
    assert fill_raw(draft("<x> has ports", "ports")) == "ports has port -s"
    written = Draft(["For ", ", it is open."], [Item(slot="x", value="A.B")])
    assert fill_raw(written) == "for A.B , it is open"


def test_values_keep_their_places_when_sentences_are_joined():
    text, spans = join(fill(draft("try the <x>", value)) for value in ("The Elm", "Oak"))
    assert [text[start:end] for _, start, end in spans] == ["The Elm", "Oak"]


@pytest.mark.parametrize(
    ("expected", "words"),
    [
        ("an", "apple Émile hour 8 80 11 18.5 18,000 a+ l2 hdmi HD ultrabook umbrella s"),
        ("a", "pear european ukrainian usb unit one-off 1 110 1800p b c d1 house matt thai"),
    ],
)
def test_the_article_follows_the_sound(expected, words):
    assert [word for word in words.split() if article(word) != expected] == []
