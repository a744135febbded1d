"""Punctuated text as one run of tokens: words as recognisers write them, and the marks between."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache, partial

from sayline.punctuation.spelling import MARKS, split_mark
from sayline_training.punctuation.corpus import written_words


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
