from dataclasses import replace
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sayline import InputError, Punctuator, Stream
from sayline.formats.text import columns_of
from sayline.punctuation.consensus import best_entry, consensus
from sayline.punctuation.limits import MAX_SILENCE
from sayline.punctuation.stream import SentenceFinder
from sayline_schemas.networks import Column
from sayline_schemas.streams import Held
from tests.punctuation.scripted import COMMA, STOP, scripted

SILENCE = Column(arcs=(("", 0.9), ("uh", 0.1)))
PHRASES = ["thank you", "are there any comments", "i think so", "and the", "42.", ",", "NASA"]
MORE_PHRASES = ["Ask Maria,", "Yes.", "twenty three", "point five", "[applause]", "-"]


@st.composite
def speeches(draw):
    """Columns, some with times and speakers, and the pauses reported before some of them."""
    columns, pauses, now = [], {}, 0.0
    is_timed, phrases = (
        draw(st.booleans()),
        draw(st.sampled_from([PHRASES[:4], PHRASES + MORE_PHRASES])),
    )
    for _ in range(draw(st.integers(4, 12))):
        speaker = draw(st.sampled_from([None, None, "A", "A", "B"]))
        for word in draw(st.sampled_from(phrases)).split():
            times = {"start": now, "end": (now := now + len(word) / 10)} if is_timed else {}
            columns.append(Column(arcs=((word, 0.7), ("", 0.3)), speaker=speaker, **times))
        columns += [SILENCE] * draw(st.sampled_from([0] * 9 + [1, MAX_SILENCE - 1, MAX_SILENCE]))
        silence = draw(st.sampled_from([0, 0, 0.2, 0.6, 2.5]))
        now += silence
        if silence and draw(st.booleans()):
            pauses[len(columns)] = silence
    return columns, pauses


def texts(sentences):
    return [sentence.text for sentence in sentences]


def published(stream, speech, pauses, cuts=()):
    """Feed the speech in chunks, and give each sentence its column in the whole."""
    borders, fed = [0, *sorted([*cuts, *pauses]), len(speech)], []
    for start, end in pairwise(borders):
        fed += stream.feed(speech[start:end], pause=pauses.get(end))
    sentences = fed + stream.flush()
    return [replace(each, seq=0, column=borders[each.seq] + each.column) for each in sentences]


@settings(max_examples=60)
@given(speeches(), st.integers(0, 5), st.sampled_from([1, 3, 60]), st.booleans(), st.data())
def test_the_cuts_change_nothing(shipped, speech, lookahead, most, repunctuate, data):
    punctuator = replace(shipped, repunctuate=repunctuate)
    cuts = data.draw(st.lists(st.integers(0, len(speech[0])), max_size=20))
    whole = published(Stream(punctuator, lookahead, most), *speech)
    assert published(Stream(punctuator, lookahead, most), *speech, cuts) == whole


@settings(max_examples=60)
@given(speeches(), st.integers(0, 5), st.sampled_from([1, 3, 60]))
def test_no_column_is_lost_and_no_sentence_has_two_speakers(shipped, speech, lookahead, most):
    rebuilt = []
    for sentence in published(Stream(shipped, lookahead, most), *speech):
        assert sentence.column == len(rebuilt)
        own = [column for column in sentence.columns if not column.punctuation]
        assert letters(sentence.text) == letters("".join(map(best_entry, own)))
        assert len({word.speaker for word in consensus(own).words} - {None}) <= 1
        assert len(consensus(own).words) <= most
        rebuilt += own
    assert rebuilt == speech[0]


def letters(text):
    return [each for each in text.lower() if each.isalnum()]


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
    stream = Stream(scripted(), lookahead=1)
    assert texts(stream.feed("the u.s. won. really ? yes")) == ["the u.s. won.", "really ?"]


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
        ("Thank you. \N{EM DASH} Hello.", ["Thank you.", "\N{EM DASH} Hello."]),
        ("Thank you. \N{EIGHTH NOTE}", ["Thank you. \N{EIGHTH NOTE}"]),
        ("on main st [applause] hello", ["On main st. [applause]", "Hello."]),
        ("on main st hello", ["On main st.", "Hello."]),
        ("on main st $ 5", ["On main st.", "$ 5."]),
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
