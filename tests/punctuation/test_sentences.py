import pytest

from sayline import InputError, Punctuator, Stream
from sayline.formats.requests import spoken_by
from sayline.formats.text import columns_of
from sayline.punctuation.consensus import consensus, tokens_of
from sayline_schemas.networks import Column
from tests.punctuation.scripted import STOP, scripted


@pytest.fixture(scope="module")
def english():
    return Punctuator.load("english")


def texts(sentences):
    return [sentence.text for sentence in sentences]


def timed(*words):
    return [Column(arcs=((word, 1.0),), start=start, end=end) for word, start, end in words]


def test_a_finished_sentence_leaves_at_a_pause(english):
    stream = Stream(english)
    assert stream.feed("thank you very much", pause=0.4) == []
    assert texts(stream.feed("", pause=0.5)) == ["Thank you very much."]


def test_an_unfinished_sentence_waits_through_a_pause(english):
    stream = Stream(english)
    assert stream.feed("we are not going to", pause=1.0) == []
    found = stream.feed("raise prices this year") + stream.flush()
    assert texts(found) == ["We are not going to raise prices this year."]


def test_a_pause_that_the_times_show_frees_a_sentence_at_the_next_word():
    found = Stream(scripted(you=STOP)).feed(timed(("you", 0, 0.3), ("and", 0.8, 1)))
    assert [(each.text, each.start, each.end) for each in found] == [("You.", 0, 0.3)]


def test_a_doubtful_end_waits_for_its_lookahead():
    stream = Stream(scripted(you=(0.3, 0.3, 0.4, 0)), lookahead=2)
    assert stream.feed("thank you", pause=2) + stream.feed("and") == []
    assert texts(stream.feed("so")) == ["Thank you."]


def test_a_short_pause_does_not_cut_a_number():
    stream = Stream(scripted(three=STOP, million=STOP))
    assert (
        stream.feed("twenty three", pause=0.5) + stream.feed("point five million", pause=0.5) == []
    )
    assert texts(stream.feed("", pause=1)) == ["Twenty three point five million."]


def test_two_people_do_not_run_together(english):
    turns = {"A": "did anyone object", "B": "no", "C": "one person did"}
    wanted = [("A", "Did anyone object?"), ("B", "No."), ("C", "One person did.")]
    stream = Stream(english)
    found = [each for who, text in turns.items() for each in stream.feed(text, speaker=who)]
    assert [(each.speaker, each.text) for each in found] == wanted[:2]
    network = [each for who, text in turns.items() for each in spoken_by(who, columns_of(text))]
    [parts] = english.in_parts([[network]])
    assert [(part.speaker, part.text) for _, _, part in parts] == wanted


def test_the_model_chooses_the_mark_where_the_speaker_changes():
    stream = Stream(scripted())
    assert texts(stream.feed("and the", speaker="A") + stream.feed("rest", speaker="B")) == [
        "And the"
    ]


def test_segments_are_one_speech(english):
    [parts] = english.in_parts([["we are not going to", "raise prices this year"]])
    assert [part.text for _, _, part in parts] == ["We are not going to", "raise prices this year."]


def test_words_that_share_a_segments_time_evenly_show_no_pause():
    words = consensus(timed(("a", 0, 1), ("b", 1, 2), ("c", 2.7, 3), ("d", 3, 4))).words
    assert [token.pause for token in tokens_of(words)] == [None, 0.7, 0, None]


@pytest.mark.parametrize("pause", [-1, float("nan"), float("inf")])
def test_a_pause_that_is_no_time_is_refused(pause):
    with pytest.raises(InputError, match="give 0 or more"):
        Stream(scripted()).feed("", pause=pause)
