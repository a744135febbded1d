"""What came right leaves as it came, whole and as a stream."""

from dataclasses import replace

import pytest

from sayline import InputError, Punctuator, Stream
from sayline.punctuation.limits import MAX_UNMARKED
from sayline.punctuation.model import Case
from sayline.punctuation.text import Spellings
from tests.punctuation.scripted import COMMA, STOP, scripted


@pytest.fixture(params=["whole", "word by word"])
def written(request):
    def streamed(punctuator, text):
        stream = Stream(punctuator)
        sentences = [each for word in text.split() for each in stream.feed(word)]
        return " ".join(each.text for each in sentences + stream.flush())

    if request.param == "whole":
        return lambda punctuator, text: punctuator.punctuate(text).text
    return streamed


def meddling(text, gap=STOP):
    """A model that wants a mark after every word of the text, and capitals for all."""
    words = [word.strip(",.?") for word in text.lower().split()]
    return scripted(cases=dict.fromkeys(words, Case.UPPER), **dict.fromkeys(words, gap))


@pytest.mark.parametrize(
    "text",
    [
        "We are not going to raise prices this year. Have a good day.",
        "Take 400 mg. of it twice a day.",
        "We can all meet there at 5 p.m.",
        "2020 was a good year for all of us and for you.",
        'She said that we should all just go home, "and stay there." So we did',
        "Wir treffen uns am 3. und 4. Mai in der Stadt.",
        "Bonjour, est-ce que vous allez bien ?",
        "मैं आज शाम को अपने घर जा रहा हूँ।",
        "有问题吗？",
        "WE ARE ON THE AIR IN ONE MINUTE. STAND BY.",
    ],
)
def test_text_with_its_sentence_marks_is_unchanged(written, text):
    assert written(meddling(text), text) == text


@pytest.mark.parametrize("word", ["p.m.", "mr.", "mg.", "etc.", "j. k.", "no. 5", "jan. 5"])
def test_an_abbreviations_dot_is_no_sentence_mark(written, word):
    assert written(scripted(so=COMMA), f"so the {word} one") == f"So, the {word} one."


def test_a_question_mark_follows_an_abbreviation(written):
    assert written(scripted(**{"p.m.": (0, 0, 0, 1)}), "at 5 p.m.") == "At 5 p.m.?"


def test_the_model_takes_over_where_the_input_stops_writing_marks(written):
    text = written(scripted(you=STOP), "Hello. " + "thank you " * MAX_UNMARKED)
    assert text.startswith("Hello. ")
    assert text.endswith("Thank you. Thank you.")


def test_repunctuating_replaces_the_marks_and_keeps_the_names(written):
    punctuator = replace(scripted(well=COMMA, prices=STOP), repunctuate=True)
    text = written(punctuator, "Well we are not going to. Raise, prices Maria said so in the U.S.")
    assert text == "Well, we are not going to raise prices. Maria said so in the U.S."


def test_repunctuating_keeps_a_name_that_the_cuts_put_first():
    punctuator = replace(scripted(you=STOP), repunctuate=True)
    stream = Stream(punctuator, lookahead=1)
    stream.feed("Thank you Maria")
    assert stream.flush()[0].columns[0].arcs == (("Maria", 1.0),)


def test_input_in_capitals_is_recased(written):
    punctuator = scripted(cases={"ann": Case.CAPITALISED}, morning=STOP)
    text = written(punctuator, "GOOD MORNING [music] ASK ANN OR [PII] FOR U.S. CODE XK7PQ2")
    assert text == "Good morning. [music] Ask Ann or [PII] for U.S. code XK7PQ2."


@pytest.mark.parametrize(
    "code",
    ["ann@example.com", "xk7pq2", "https://example.com/a", "report.pdf", "my_file", "c:\\tmp"],
)
def test_addresses_codes_and_file_names_keep_their_letters(written, code):
    assert written(meddling(code), f"{code} and {code}") == f"{code}. And {code}."


@pytest.mark.parametrize(
    "number",
    [
        "twenty three point five million",
        "one hundred and five thousand",
        "nineteen eighty-four",
        "four one five five oh two",
        "3.5 billion",
    ],
)
def test_no_mark_falls_inside_a_number(written, number):
    punctuator = scripted(**dict.fromkeys(number.split(), STOP))
    assert written(punctuator, f"say {number} now") == f"Say {number}. Now."


def test_a_unit_gets_no_capital(written):
    assert written(scripted(cases={"mg": Case.CAPITALISED}), "take 5 mg") == "Take 5 mg."


def test_a_count_is_no_number(written):
    assert written(scripted(one=COMMA, two=COMMA), "one two three") == "One, two, three."


def test_a_sound_label_is_no_word_and_its_own_marks_do_not_count(written):
    assert written(scripted(you=STOP), "thank you [Applause.] so") == "Thank you. [Applause.] So."


def test_names_have_their_own_spelling(written):
    text = written(
        Punctuator.load("english"), "iphone sales lifted ebitda said senator mccain's aide"
    )
    assert {"iPhone", "EBITDA", "McCain's"} <= set(text.replace(",", "").split())


def test_listed_words_are_written_as_listed(written):
    punctuator = replace(
        meddling("kubectl", COMMA), user_spellings=Spellings(["kubectl", "Acme uPVC", ""])
    )
    assert written(punctuator, "ask acme upvc's kubectl team") == "Ask Acme uPVC's kubectl, team."


def test_the_list_must_be_a_list():
    with pytest.raises(InputError, match="give a list of words"):
        Punctuator.load("english-ngram", spellings="names.txt")


@pytest.mark.parametrize(
    ("language", "text"), [("de", "danke"), ("en-GB", "Danke."), (None, "Danke.")]
)
def test_speech_in_another_language_is_left_alone(written, shipped, language, text):
    assert written(shipped.for_language(language), "danke") == text
