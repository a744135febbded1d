"""Tokens as rows of the tagger's embedding table, alike in training and in use."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

import numpy as np

from sayline.punctuation.model import LONG_PAUSES, Ids, Token

UNKNOWN, EDGE = 0, 1
"""The rows for a word that has none of its own, and for the start or the end of speech."""

_BUCKETS = 3_000
_FIRST_BUCKET = 2
FIRST_WORD = _FIRST_BUCKET + _BUCKETS
"""The row of the vocabulary's first entry."""

PAUSE_BINS = (0, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.4, 2.0)
"""The least seconds of each bin."""

NO_CUE, SAME_SPEAKER, NEW_SPEAKER = "<no-cue>", "<same-speaker>", "<new-speaker>"
PAUSES = tuple(f"<pause={seconds}>" for seconds in PAUSE_BINS)
OPEN_PAUSES = tuple(f"<pause>={seconds}>" for seconds in LONG_PAUSES)
CUES = (NO_CUE, SAME_SPEAKER, NEW_SPEAKER, *PAUSES, *OPEN_PAUSES)
"""The entries of a vocabulary that stand for what follows a word. No word is spelled so."""

_SPELLING = 3  # the rows of a token that are not cues
_DIGIT = re.compile(r"\d")


class Features:
    """A token is its word, the word's beginning and ending, and the cues that follow it.

    The beginning and the ending tell of rare words too. A model whose vocabulary has no cues
    reads the words alone.
    """

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.row_of = {entry: row for row, entry in enumerate(vocabulary, FIRST_WORD)}
        self.rows = FIRST_WORD + len(vocabulary)
        self._reads_cues = NO_CUE in self.row_of
        self.width = 5 if self._reads_cues else _SPELLING

    def __call__(self, tokens: Iterable[Token | None]) -> Ids:
        """Return the rows of each token, [token, width]. None is an edge of the speech."""
        rows: list[int] = []
        for token in tokens:
            if token is None:
                rows += (EDGE,) * _SPELLING
            else:
                word, beginning, ending = _parts(token.text)
                rows += self.row_of.get(word, UNKNOWN), beginning, ending
            if self._reads_cues:
                rows += self.row_of[_pause_cue(token)], self.row_of[_speaker_cue(token)]
        return np.array(rows, np.int64).reshape(-1, self.width)

    def cut_off(self, windows: Ids) -> None:
        """Hide what follows the last token of each of the windows, [token, window, width]."""
        windows[-1, :, _SPELLING:] = self.row_of.get(NO_CUE, UNKNOWN)


def form(word: str) -> str:
    """A word as the vocabulary has it. The shape of a number bears on marks; its value does not."""
    return word if word.isalpha() else _DIGIT.sub("0", word)


def _pause_cue(token: Token | None) -> str:
    if token is None or token.pause is None:
        return NO_CUE
    bins, cues = (LONG_PAUSES, OPEN_PAUSES) if token.pause_goes_on else (PAUSE_BINS, PAUSES)
    reached = bisect_right(bins, token.pause)
    return cues[reached - 1] if reached else NO_CUE


def _speaker_cue(token: Token | None) -> str:
    if token is None or token.ends_turn is None:
        return NO_CUE
    return NEW_SPEAKER if token.ends_turn else SAME_SPEAKER


@lru_cache(maxsize=4_096)  # a stream reads each word again with every chunk
def _parts(spoken: str) -> tuple[str, int, int]:
    word = form(spoken)
    return word, _bucket(f"{word[:3]} "), _bucket(f" {word[-3:]}")


def _bucket(letters: str) -> int:
    return _FIRST_BUCKET + crc32(letters.encode(errors="replace")) % _BUCKETS
