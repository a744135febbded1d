"""How usual a candidate's runs of words are in the training texts of such acts.

The likeliest text under a generator is often a terse one that few people would write. Of two
correct texts, the one made of commoner phrases sounds more natural.
"""

import io
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from sayline.nlg import texts
from sayline.nlg.meaning import Meaning
from sayline.nlg.vocabulary import Floats, Ints, Vocabulary

LONGEST_RUN = 4
JUNCTION = 3
"""A run of this many words that no training text has is a place where the grammar may break."""

_BITS = 15
MAX_WORDS = 2**_BITS - 1
_NO_RUN = -1
_FLOOR = 0.01


def runs(words: Ints) -> Ints:
    """Each run of 1 to 4 words as one number: (size, the step that it ends on, text)."""
    digits = np.vstack([texts.previous(words)[:1], words]) + 1  # the edges count as words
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
        """For each text, how unusual it is (a negative log), and its unseen junctions.

        One that holds a comma or an "and" joins two clauses, which is safer, and counts as half.
        """
        codes = np.sort(runs(words), axis=1)
        rows = np.searchsorted(self.codes, codes).clip(max=len(self.codes) - 1)
        is_run, is_known = codes != _NO_RUN, self.codes[rows] == codes
        absent = np.packbits(~np.isin(self.topics, list(meaning.topics)))
        counts = is_known & ~(self.needs[rows] & absent).any(axis=3)
        counts[:, 1:] &= codes[:, 1:] != codes[:, :-1]  # saying a thing twice earns nothing
        expected = (self.rates[rows] * counts).sum(axis=1, dtype=np.float32)
        unusual = -np.log((expected + _FLOOR) / np.maximum(is_run.sum(axis=1), 1)).mean(axis=0)
        junctions = codes[JUNCTION - 1]
        parts = np.stack([(junctions >> place * _BITS) & MAX_WORDS for place in range(JUNCTION)])
        joins = np.isin(parts - 1, vocabulary.joints).any(axis=0)
        unseen = ((is_run & ~is_known)[JUNCTION - 1] * np.where(joins, 0.5, 1)).sum(axis=0)
        return unusual.astype(np.float32), unseen.astype(np.float32)
