"""Punctuated text as tokens, and the counts of their n-grams."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import count

import numpy as np

from sayline.punctuation.model import Ids
from sayline.punctuation.ngrams import END, RESERVED, START, UNKNOWN, key
from sayline.punctuation.spelling import KNOWN_MARKS, MARKS, ends_sentence, split_mark
from sayline_training.punctuation.transcript import written_words


def tokenise(lines: Iterable[str], marks: Collection[str] = MARKS) -> Iterator[str]:
    """Yield words and marks, at most one mark after each word.

    The ends of lines count for nothing. A model that took a file of one sentence a line as so many
    texts would never see a word follow a full stop, and so never predict one inside a segment.
    """
    split = lru_cache(maxsize=2**18)(partial(split_mark, marks=marks))
    gap_is_open = False
    for line in lines:
        for word, mark in map(split, written_words(line)):
            if word:
                yield word
                gap_is_open = True
            if mark and gap_is_open:
                yield mark
                gap_is_open = False


SENTENCES_PER_PASSAGE = 8
"""The model must see how texts begin and end, and also what follows a full stop inside one."""

_CLOSING_MARKS = frozenset(filter(ends_sentence, KNOWN_MARKS))
_START, _UNKNOWN = RESERVED.index(START), RESERVED.index(UNKNOWN)


@dataclass(frozen=True, eq=False)
class Level:
    """The n-grams of one order, sorted. `contexts` and `suffixes` are places in the level below.

    Below the unigrams there is only the empty n-gram, at place 0.
    """

    contexts: Ids  # the n-gram without its last token
    suffixes: Ids  # the n-gram without its first token
    tokens: Ids  # its last token
    counts: Ids


def encode(tokens: Iterable[str], max_words: int) -> tuple[tuple[str, ...], Ids]:
    """Give the vocabulary, and the text as its ids. Words beyond the commonest become <unk>."""
    ids = defaultdict(count(len(RESERVED)).__next__, zip(RESERVED, count()))
    text = np.fromiter(map(ids.__getitem__, _in_passages(tokens)), np.int64)
    counts = dict(zip(ids, np.bincount(text, minlength=len(ids)).tolist(), strict=True))
    words = sorted(ids.keys() - {*RESERVED, *KNOWN_MARKS}, key=lambda word: (-counts[word], word))
    vocabulary = (*RESERVED, *(mark for mark in KNOWN_MARKS if mark in ids), *words[:max_words])
    kept = dict(zip(vocabulary, count()))
    return vocabulary, np.array([kept.get(token, _UNKNOWN) for token in ids])[text]


def _in_passages(tokens: Iterable[str]) -> Iterator[str]:
    yield START
    sentences = 0
    for token in tokens:
        if sentences == SENTENCES_PER_PASSAGE:
            yield from (END, START)
            sentences = 0
        yield token
        sentences += token in _CLOSING_MARKS
    yield END


def count_ngrams(text: Ids, vocabulary_size: int, order: int) -> Iterator[Level]:
    """Yield each order's level. No n-gram reaches back past <s>, which is never predicted."""
    predicted = np.flatnonzero(text != _START)
    empty = np.zeros(vocabulary_size, np.int64)
    counts = np.bincount(text[predicted], minlength=vocabulary_size)
    yield Level(empty, empty, np.arange(vocabulary_size), counts)

    ending_at = text  # the n-gram that ends at each token, as a place in the last level, or -1
    for _ in range(1, order):
        ends = predicted[ending_at[predicted - 1] >= 0]
        keys = key(ending_at[ends - 1], text[ends], vocabulary_size)
        _, first, places, counts = np.unique_all(keys)
        example = ends[first]
        yield Level(ending_at[example - 1], ending_at[example], text[example], counts)
        ending_at = np.full(len(text), -1)
        ending_at[ends] = places
