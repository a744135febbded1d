"""What users of other punctuators report, on each shipped model, whole and as a stream."""

import math
import re

import pytest

from sayline import Stream
from sayline.formats.nbest import align
from sayline.formats.text import columns_of
from sayline.punctuation.consensus import best_entry
from sayline.punctuation.punctuator import Punctuated
from sayline_schemas.messages import Hypothesis
from sayline_schemas.networks import Column

SPEECH = "good morning everybody thank you for coming i want to talk about the economy"


def streamed(punctuator, *chunks):
    stream = Stream(punctuator)
    return [*(each for chunk in chunks for each in stream.feed(chunk)), *stream.flush()]


def joined(sentences):
    columns = tuple(column for each in sentences for column in each.columns)
    return Punctuated(" ".join(each.text for each in sentences), columns)


def timed(words, starts):
    pairs = zip(words, starts, strict=True)
    return [Column(arcs=((word, 1.0),), start=at, end=at + 0.5) for word, at in pairs]


@pytest.fixture(params=["whole", "streamed"])
def punctuate(request, shipped):
    if request.param == "whole":
        return shipped.punctuate
    return lambda speech: joined(streamed(shipped, speech))


@pytest.mark.parametrize("word", ["gonna", "let's", "e-mail", "3.5", "u.s.", "iPhone", "NASA"])
def test_a_word_stays_one_word_spelled_and_cased_as_given(punctuate, word):
    result = punctuate(f"we said the {word} thing")
    assert result.text.split()[3].rstrip(",") == word
    assert Column(arcs=((word, 1.0),)) in result.columns


@pytest.mark.parametrize(
    "speech", ["the answer is 42.", "Well, thank you. Are there any comments?", "yes , thanks ."]
)
def test_no_mark_is_doubled(punctuate, speech):
    result = punctuate(speech)
    for written in (result.text, "".join(map(best_entry, result.columns))):
        assert not re.search(r"[,.?]\s*[,.?]", written)
        assert written.endswith(speech[-1])


@pytest.mark.parametrize("speech", ["", " \t", [], [Column(arcs=(("", 0.9), ("uh", 0.1)))]])
def test_speech_with_no_word_comes_back_as_it_was(punctuate, speech):
    assert punctuate(speech) == Punctuated("", () if isinstance(speech, str) else tuple(speech))


@pytest.mark.parametrize("speech", ["+", "% &", "\N{EURO SIGN} \N{EIGHTH NOTE}", "?", "- $."])
def test_speech_of_signs_alone_is_written_as_it_came(punctuate, speech):
    assert punctuate(speech) == Punctuated(speech, columns_of(speech))


def test_thousands_of_rare_words_are_all_kept(punctuate):
    rare = [f"zq{number}" for number in range(2_000)]
    assert re.findall(r"\w+", punctuate(" ".join(rare)).text.lower()) == rare


def test_words_after_the_last_mark_are_kept_and_closed(punctuate):
    assert re.search(r"and then the[.?]$", punctuate(f"{SPEECH} and then the").text.lower())


def test_a_pause_in_mid_sentence_forces_no_full_stop_or_capital(shipped):
    network = timed(["we", "want", "to", "thank", "the", "people"], [0, 1, 2, 3, 9, 10])
    assert shipped.punctuate(network).text == "We want to thank the people."
    [sentence] = streamed(shipped, network[:4], network[4:])
    assert sentence.text == "We want to thank the people."


def test_neither_spaces_around_words_nor_chunk_borders_glue_words(shipped):
    network = timed([" thank", " you ", "very", " much"], range(4))
    assert shipped.punctuate(network).text == "Thank you very much."
    assert joined(streamed(shipped, network[:2], network[2:])).text == "Thank you very much."
    assert (
        joined(streamed(shipped, "thank", "you ", " very", "much")).text == "Thank you very much."
    )


@pytest.mark.parametrize("scores", [(900.0, 899.0), (-750.0, -752.0), (None, None), (-3.0, None)])
def test_nbest_scores_that_are_huge_or_missing_give_a_valid_network(punctuate, scores):
    pairs = zip(["thank you", "tank you all"], scores, strict=True)
    result = punctuate(align([Hypothesis(text=text, log_score=score) for text, score in pairs]))
    assert result.text == "Thank you."
    assert all(math.isclose(sum(p for _, p in column.arcs), 1) for column in result.columns)


def test_timed_sentences_and_the_full_text_have_the_same_marks(shipped):
    words = SPEECH.split()
    sentences = streamed(shipped, *([each] for each in timed(words, range(len(words)))))
    full = joined(streamed(shipped, columns_of(SPEECH)))
    assert len(sentences) > 1
    assert joined(sentences).text == full.text
    for each in sentences:
        path = "".join(map(best_entry, each.columns))
        assert path == each.text.lower().replace(" ", "")
