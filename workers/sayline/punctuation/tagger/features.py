"""Words as rows of the tagger's embedding table, alike in training and in use."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np

from sayline.punctuation.model import Ids

UNKNOWN, EDGE = 0, 1
"""The rows for a word that has none of its own, and for the start or the end of speech."""

WIDTH = 3
"""The rows that each word has."""

_BUCKETS = 3_000
_FIRST_BUCKET = 2
_FIRST_WORD = _FIRST_BUCKET + _BUCKETS
_DIGIT = re.compile(r"\d")


class Features:
    """A word is itself, its beginning and its ending. The last two tell of rare words too."""

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._rows = {word: row for row, word in enumerate(vocabulary, _FIRST_WORD)}
        self.rows = _FIRST_WORD + len(vocabulary)

    def __call__(self, words: Iterable[str | None]) -> Ids:
        """[word, WIDTH]. None is an edge of the speech."""
        rows: list[int] = []
        for spoken in words:
            if spoken is None:
                rows += (EDGE,) * WIDTH
            else:
                word, beginning, ending = _parts(spoken)
                rows += self._rows.get(word, UNKNOWN), beginning, ending
        return np.array(rows, np.int64).reshape(-1, WIDTH)


def form(word: str) -> str:
    """A word as the vocabulary has it. The shape of a number bears on marks; its value does not."""
    return word if word.isalpha() else _DIGIT.sub("0", word)


@lru_cache(maxsize=4_096)  # a stream reads each word again with every chunk
def _parts(spoken: str) -> tuple[str, int, int]:
    word = form(spoken)
    return word, _bucket(f"{word[:3]} "), _bucket(f" {word[-3:]}")


def _bucket(letters: str) -> int:
    return _FIRST_BUCKET + crc32(letters.encode(errors="replace")) % _BUCKETS
