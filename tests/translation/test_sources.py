import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline import Punctuator
from sayline.formats.text import columns_of
from sayline.translation.sources import MAX_WORDS, consensus_text, sources_of
from sayline_schemas.networks import Column

PUNCTUATOR = Punctuator.load("english-ngram")


def words(**arcs):
    return Column(arcs=tuple((word.strip("_"), p) for word, p in arcs.items()))


def marks(arcs):
    return Column(arcs=tuple(arcs.items()), punctuation=True)


def texts(columns, text, k=8):
    return [[each.text for each in piece] for piece in sources_of(columns, text, k)]


def test_paths_are_cased_as_the_consensus_and_closed_like_it():
    columns = [words(paris=0.8, parrots=0.2), words(now=1.0), marks({"": 0.5, ".": 0.3, "?": 0.2})]
    [sources] = sources_of(columns, "Paris now.", 3)
    assert [(each.text, round(math.exp(each.log_posterior), 2)) for each in sources] == [
        ("Paris now.", 0.48),
        ("Paris now?", 0.32),
        ("Parrots now.", 0.12),
    ]


@pytest.mark.parametrize(("word", "inside"), [("Then", "then"), ("I", "I"), ("NATO", "NATO")])
def test_a_capital_that_only_began_the_consensus_is_not_kept_further_in(word, inside):
    columns = [words(_=0.6, go=0.4), words(**{word.lower(): 1.0})]
    assert texts(columns, word) == [[word, f"Go {inside}"]]


def test_paths_that_spell_alike_are_one_and_none_is_empty():
    columns = [words(so=0.6, _=0.4), words(_=0.7, so=0.3)]
    [sources] = sources_of(columns, "So", 8)
    assert [(each.text, round(math.exp(each.log_posterior), 2)) for each in sources] == [
        ("So", 0.54),
        ("So so", 0.18),
    ]


def test_the_consensus_parts_the_sentences():
    def network(stop):
        return [words(yes=1.0), marks({".": stop, "": 1 - stop}), words(no=1.0)]

    assert texts(network(0.7), "Yes. No.") == [["Yes."], ["No."]]
    assert texts(network(0.3), "Yes no.") == [["Yes no.", "Yes. No."]]
    text = "Mr. Li left today. Why? No idea."
    assert texts(columns_of(text), text) == [["Mr. Li left today."], ["Why?"], ["No idea."]]


def test_the_rest_of_an_unfinished_sentence_gets_no_capital_and_no_stop():
    assert texts([words(and_=1.0), words(so=1.0), marks({"": 0.9, ".": 0.1})], "and so", 1) == [
        ["and so"]
    ]


@pytest.mark.parametrize(
    "text", ["Well, Mr. Li left the U.S. in May. Why?", "lower case", "“Yes” — 3.5% (ok) , fine ."]
)
def test_a_text_is_translated_as_it_was_written(text):
    source = "".join(source for [source] in texts(columns_of(text), text))
    assert source.replace(" ", "") == text.replace(" ", "")


def test_a_text_is_cut_after_a_short_word_but_not_after_a_title():
    sentences = ["Thank you.", "I don't.", "Ask Prof. Li or Gov. Wu, or mr. ng at 5 p.m. today."]
    text = " ".join(sentences)
    assert texts(columns_of(text), text) == [[each] for each in sentences]


def test_a_name_keeps_its_capital_after_an_abbreviation():
    text = "Ask Mr. Li of the U.S. Navy."
    assert texts(columns_of("ask mr. li of the u.s. navy ."), text) == [[text]]


@pytest.mark.parametrize(
    ("text", "sentences"),
    [("? hello", ["hello"]), ("Yes . No . maybe so", ["Yes.", "No.", "maybe so"]), ("...", [])],
)
def test_a_mark_that_stands_alone_is_not_moved_to_a_later_word(text, sentences):
    assert texts(columns_of(text), text) == [[each] for each in sentences]


@pytest.mark.parametrize(
    ("columns", "text"),
    [
        (columns_of("thank you ."), ""),
        ((), "Thank you."),
        (columns_of("thank you ."), "Something else."),
        ([marks({"thank you": 1.0})], "Thank you."),
        ([words(thank=1.0), marks({"you": 1.0})], "Thank you."),
    ],
)
def test_no_word_of_a_hand_written_network_is_lost(columns, text):
    assert texts(columns, text) == [["Thank you."]]


@pytest.mark.parametrize("column", [words(_=0.6, so=0.4), Column(arcs=(("-", 1.0),))])
def test_a_network_without_a_word_has_nothing_to_translate(column):
    assert texts([column], "") == []


def test_columns_without_a_text_are_written_out():
    assert consensus_text(columns_of("yes . no , thanks ?")) == "Yes. No, thanks?"


arcs = st.dictionaries(
    st.sampled_from(["thank", "you", "i", "paris", "new york", "u.s.", "-", ""]),
    st.floats(0.01, 1),
    min_size=1,
    max_size=3,
)


@given(st.lists(arcs, max_size=30), st.integers(1, 6))
def test_no_word_of_a_certain_network_is_lost_however_long(choices, times):
    network = [Column(arcs=((max(each, key=each.get), 1.0),)) for each in choices] * times
    merged = PUNCTUATOR.punctuate(network)
    pieces = texts(merged.columns, merged.text, 3)
    spoken = [word.strip(",.?").lower() for word in merged.text.split()]
    for rank in (0, -1):
        found = [word.strip(",.?").lower() for piece in pieces for word in piece[rank].split()]
        assert found == spoken
    assert all(len(piece[0].split()) <= MAX_WORDS + 1 for piece in pieces)
