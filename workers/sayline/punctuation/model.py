"""What the method asks of a model: words in, a distribution for each gap out."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple, Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Ids: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool]

LONG_PAUSES = (0.5, 1.0, 2.0)
"""The seconds of silence after which a stream asks its model whether a sentence has ended."""


class Token(NamedTuple):
    """A word as a model reads it, and what a listener notices after it. None means not known."""

    text: str
    pause: float | None = None
    ends_turn: bool | None = None
    pause_goes_on: bool = False  # so `pause` is only the silence so far


class Case(IntEnum):
    """How a word is written in readable text."""

    AS_GIVEN = 0
    CAPITALISED = 1
    UPPER = 2


@dataclass(frozen=True, slots=True, eq=False)
class Scores:
    """A row for each word.

    `marks`, [word, event], is what fills the gap after it: event 0 is no mark, and the model's
    marks follow. `cases`, [word], is its `Case`.
    """

    marks: Floats
    cases: Ids


class GapModel(Protocol):
    """Scores the gaps between words."""

    @property
    def marks(self) -> tuple[str, ...]:
        """The marks that the model can put in a gap."""

    @property
    def as_written(self) -> Collection[str]:
        """The words that the model knows with their signs, such as `mr.`, in lower case."""

    @property
    def context(self) -> int:
        """How many words, up to and including a gap's own, `score_stream` reads."""

    def score(self, segments: Sequence[Sequence[Token]]) -> list[Scores]:
        """Score each segment as a whole text. No bit of a result depends on the other segments."""

    def score_stream(
        self, words: Sequence[Token], gaps: range, lookahead: int, opens: bool
    ) -> Scores:
        """Score the gaps after `words[i]`, for each i of `gaps`, in a stretch of longer speech.

        `opens` says that the first of `words` is that of the speech. A row depends, to the byte,
        only on its window: the `context` words up to word i, or those since the speech opened, and
        the `lookahead` words after it. What follows the last of those is not read: a stream has
        yet to hear it.
        """

    def score_stretch(
        self, words: Sequence[Token], first: int, opens: bool, closes: bool
    ) -> Scores:
        """Score the gaps from `words[first]` on, each in the light of all the words.

        `opens` and `closes` say that the first and the last of them are those of the speech.
        """
