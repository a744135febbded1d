"""How usual a candidate's runs of words are in the training texts of such acts.

The likeliest text under a generator is often a terse one that few people would write. Of two
correct texts, the one made of commoner phrases sounds more natural.
"""

import io
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sayline.nlg.candidates import texts
from sayline.nlg.knowledge.vocabulary import Floats, Ints, Vocabulary
from sayline.nlg.meaning import Meaning

LONGEST_RUN = 4
JUNCTION = 3
"""A run of this many words that no training text has is a place where the grammar may break."""

_BITS = 15
MAX_WORDS = 2**_BITS - 1
_NO_RUN = -1
_FLOOR = 0.01


def runs(words: Ints) -> Ints:
    """Each run of 1 to 4 words as one number: (size, the step that it ends on, text)."""
    digits = np.concatenate([words[-1:], words]) + 1  # the edges count as words
    codes = np.full((LONGEST_RUN, *digits.shape), _NO_RUN)
    codes[0] = digits
    for size in range(1, LONGEST_RUN):
        codes[size, size:] = (codes[size - 1, size - 1 : -1] << _BITS) + digits[size:]
    ends = np.arange(len(digits))[:, None]
    return np.where(ends <= texts.lengths(words) + 1, codes, _NO_RUN)


@dataclass(frozen=True)
class Usage:
    """For each run, in order: the topics that it comes with, and its rate in texts on them."""

    codes: Ints
    rates: NDArray[np.float16]
    needs: NDArray[np.uint8]  # a bit for each topic
    topics: NDArray[np.str_]

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        return cls(**np.load(io.BytesIO(content)))

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        np.savez_compressed(buffer, **{f.name: getattr(self, f.name) for f in fields(self)})
        return buffer.getvalue()

    def costs(self, words: Ints, meaning: Meaning, vocabulary: Vocabulary) -> tuple[Floats, Floats]:
        """For each text, how unusual it is (a negative log), and its unseen junctions."""
        codes = np.sort(runs(words), axis=1)
        rows = self.codes[:-1].searchsorted(codes)  # so that a code past the last has a row too
        is_run, is_known = codes != _NO_RUN, self.codes.take(rows) == codes
        counts = is_known & self._suits(rows, meaning)
        counts[:, 1:] &= codes[:, 1:] != codes[:, :-1]  # saying a thing twice earns nothing
        expected = (self.rates.take(rows) * counts).sum(axis=1, dtype=np.float32)
        unusual = -np.log((expected + _FLOOR) / np.maximum(is_run.sum(axis=1), 1)).mean(axis=0)
        is_unseen = (is_run & ~is_known)[JUNCTION - 1]
        unseen = (is_unseen * _risks(codes[JUNCTION - 1] * is_unseen, vocabulary)).sum(axis=0)
        return unusual.astype(np.float32), unseen.astype(np.float32)

    def _suits(self, rows: Ints, meaning: Meaning) -> NDArray[np.bool_]:
        """Whether the meaning has every topic that each run needs."""
        present = meaning.topics
        absent = np.packbits([topic not in present for topic in self.topics.tolist()])
        lacking = np.zeros(rows.shape, np.uint8)
        for needs, byte in zip(self.needs.take(rows.T, axis=0).T, absent, strict=True):
            lacking |= needs & byte
        return np.logical_not(lacking)


def _risks(junctions: Ints, vocabulary: Vocabulary) -> NDArray[np.float64]:
    """A junction that holds a comma or an "and" joins two clauses, which is safer: it is a half."""
    digits = np.array([(junctions >> place * _BITS) & MAX_WORDS for place in range(JUNCTION)])
    return np.where(vocabulary.joints.take(digits - 1).any(axis=0), 0.5, 1)
