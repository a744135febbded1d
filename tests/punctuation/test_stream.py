from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayline import InputError, Punctuator, Stream
from sayline.formats.text import columns_of
from sayline.punctuation.limits import MAX_SILENCE
from sayline.punctuation.stream import SentenceFinder
from sayline_schemas.networks import Column
from sayline_schemas.streams import Held
from tests.punctuation.scripted import COMMA, STOP, scripted

SILENCE = Column(arcs=(("", 0.9), ("uh", 0.1)))
PHRASES = ["thank you", "are there any comments", "i think so", "and the", "42.", ",", "NASA"]

phrases = st.sampled_from(PHRASES).map(
    lambda text: [Column(arcs=((word, 0.7), ("", 0.3))) for word in text.split()]
)
silences = st.sampled_from([1, 2, MAX_SILENCE - 1, MAX_SILENCE]).map(lambda n: [SILENCE] * n)
speeches = st.lists(phrases | silences, min_size=4, max_size=16).map(
    lambda parts: [column for part in parts for column in part]
)


def texts(sentences):
    return [sentence.text for sentence in sentences]


@settings(max_examples=60)
@given(speeches, st.integers(0, 5), st.sampled_from([1, 3, 60]), st.data())
def test_the_cuts_change_nothing_and_no_column_is_lost(shipped, speech, lookahead, most, data):
    def published(cuts):
        stream, borders = Stream(shipped, lookahead, most), [0, *sorted(cuts), len(speech)]
        fed = [each for start, end in pairwise(borders) for each in stream.feed(speech[start:end])]
        return [
            replace(each, seq=0, column=borders[each.seq] + each.column)
            for each in fed + stream.flush()
        ]

    whole = published([])
    assert published(data.draw(st.lists(st.integers(0, len(speech)), max_size=12))) == whole
    rebuilt = []
    for sentence in whole:
        assert sentence.column == len(rebuilt)
        rebuilt += [column for column in sentence.columns if not column.punctuation]
    assert rebuilt == speech


@pytest.mark.parametrize("model", ["english", "english-ngram"])
def test_word_by_word_gives_what_one_chunk_gives(model):
    words = " ".join(PHRASES * 6).split()
    one, many = (Stream(Punctuator.load(model)) for _ in range(2))  # with no memory in common
    expected = one.feed(" ".join(words)) + one.flush()
    found = [each for word in words for each in many.feed(word)] + many.flush()
    assert [(s.text, s.columns) for s in found] == [(s.text, s.columns) for s in expected]


@pytest.mark.parametrize(("lookahead", "needed"), [(0, 1), (1, 1), (4, 4)])
def test_a_sentence_leaves_when_its_lookahead_is_there_and_no_sooner(lookahead, needed):
    stream = Stream(scripted(you=STOP, well=COMMA), lookahead)
    assert stream.feed("well thank you") == []
    found = [texts(stream.feed("word")) for _ in range(needed)]
    assert found == [*[[]] * (needed - 1), ["Well, thank you."]]


def test_a_sentence_that_is_too_long_leaves_in_parts_with_no_mark_or_capital_forced():
    stream = Stream(scripted(e=STOP), lookahead=1, max_words=2)
    assert texts(stream.feed("a b c d e f g h")) == ["A b", "c d", "e.", "F g"]
    assert texts(stream.flush()) == ["h."]


def test_a_mark_in_the_input_ends_a_sentence_but_an_abbreviation_does_not():
    stream = Stream(scripted(**{"u.s.": STOP}), lookahead=1)
    assert texts(stream.feed("the u.s. won. really ? yes")) == ["The u.s. won.", "Really?"]


def test_a_long_run_of_columns_with_no_word_ends_the_speech():
    stream = Stream(scripted())
    assert stream.feed("hello") + stream.feed([SILENCE] * (MAX_SILENCE - 1)) == []
    assert texts(stream.feed([SILENCE] * (MAX_SILENCE + 1))) == ["Hello.", ""]
    assert stream.flush() == []


def test_a_preview_is_left_open_and_changes_nothing():
    stream = Stream(scripted(you=STOP))
    assert stream.preview().text == ""
    stream.feed("thank you and")
    assert stream.preview("good nigh").text == "Thank you. And good nigh"
    assert texts(stream.feed("goodbye") + stream.flush()) == ["Thank you.", "And goodbye."]


@pytest.mark.parametrize("setting", [{"lookahead": -1}, {"lookahead": 101}, {"max_words": 0}])
def test_a_setting_out_of_range_is_refused(setting):
    with pytest.raises(InputError, match=r"give (0 to 100|1 or more)"):
        Stream(scripted(), **setting)


@pytest.mark.parametrize(
    ("speech", "sentences"),
    [
        ("- hello there", ["- Hello there."]),
        ("thank you. \N{EM DASH} hello", ["Thank you. \N{EM DASH}", "Hello."]),
        ("thank you. \N{EIGHTH NOTE}", ["Thank you. \N{EIGHTH NOTE}"]),
        ("on main st hello", ["On main st.", "Hello."]),
        ("u.s., too", ["U.S., too."]),
    ],
)
def test_signs_neither_hide_nor_double_the_end_of_a_sentence(speech, sentences):
    punctuator = scripted(st=STOP)
    stream = Stream(punctuator)
    assert texts(stream.feed(speech) + stream.flush()) == sentences
    assert punctuator.punctuate(speech).text == " ".join(sentences)


def test_a_model_that_takes_a_stream_over_has_all_its_context():
    successor = SentenceFinder(Punctuator.load("english-ngram"))
    speech = columns_of("thank you. " * 20 + "are there any comments")
    _, inherited = SentenceFinder(scripted()).advance(Held(), 0, speech)
    _, own = successor.advance(Held(), 0, speech)
    assert inherited == own
    assert inherited.last_words == ("thank", "you") * 10
