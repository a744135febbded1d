import pytest

from sayline.nlg.knowledge.vocabulary import Vocabulary
from sayline.nlg.surface.blanks import blank_out
from sayline.nlg.surface.realise import distinct_frames, raw_text, spoken_text, tokenised

VOCABULARY = Vocabulary(
    words=("food", "port", "ports"),
    features=(),
    written={"usb": "USB"},
    raw={"ports": "port -s"},
    hyphenated=("wi-fi",),
)


@pytest.mark.parametrize(
    ("wording", "value", "text"),
    [
        ("yes , i know <x> 's wi fi . it has usb", "Elm", "Yes, I know Elm's wi-fi. It has USB."),
        ("<x> is open", "eBay", "eBay is open."),
        ("it is a <x> place", "average", "It is an average place."),
        ("it is in the <x>", "the Marina", "It is in the Marina."),
        ("it serves <x> food", "fast food", "It serves fast food."),
        ("it has <x> usb ports", "1", "It has 1 USB port."),
        ("it has <x> usb ports", "2", "It has 2 USB ports."),
        ("call <x> . ask for <x>", "Acme Inc.", "Call Acme Inc. Ask for Acme Inc."),
        ("it has {0} and <x>", "{1}", "It has {0} and {1}."),
        ("it is <x> . would you like it", "a . b", "It is a . b. Would you like it?"),
    ],
)
def test_a_text_is_ready_to_speak(wording, value, text):
    assert spoken_text(tuple(wording.split()), {"x": [value] * 2}, VOCABULARY, asks=False) == text


def test_an_act_that_asks_makes_a_question_of_a_statement():
    assert spoken_text(("you", "want", "it"), {}, VOCABULARY, asks=True) == "You want it?"


def test_raw_text_has_the_corpus_form_and_the_values_as_given():
    assert raw_text(("<x>", "has", "ports"), {"x": ["ports"]}, VOCABULARY) == "ports has port -s"
    assert tokenised("For A.B, it is open.", {"x": ["A.B"]}) == "for A.B , it is open"


@pytest.mark.parametrize(("value", "count"), [("Elm", 2), ("The Elm", 1)])
def test_wordings_that_come_out_alike_count_once(value, count):
    blanks, _ = blank_out({"x": [value]}, VOCABULARY)
    wordings = [("try", "<x>"), ("try", "the", "<x>")]
    assert len([*distinct_frames(wordings, blanks, VOCABULARY, asks=False)]) == count
