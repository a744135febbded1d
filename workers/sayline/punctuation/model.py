"""What the punctuator asks of a model: words go in, and a distribution for each gap comes out."""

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
    """What a model predicts, with a row for each word.

    `marks`, [word, event], is the distribution of what fills the gap after the word. Event 0 is no
    mark, and the model's marks follow. `cases`, [word], is the word's `Case`.
    """

    marks: Floats
    cases: Ids


class WindowShape(NamedTuple):
    """The windows in which a stream looks for the ends of sentences."""

    context: int  # the words up to and including that of the first gap
    gaps: int  # how many gaps may share a window; the later ones have less lookahead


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
        """How many words a stretch should have, up to and including the word of its first gap."""

    @property
    def window(self) -> WindowShape:
        """The shape of the windows that `score_windows` reads."""

    def score(self, segments: Sequence[Sequence[Token]]) -> list[Scores]:
        """Score each segment as a whole text. No bit of a result depends on the other segments."""

    def score_windows(
        self, windows: Sequence[Sequence[Token]], lookahead: int, gaps: int
    ) -> Floats:
        """Score a few `gaps` of each window: [window, gap, event].

        A window has `window.context` words before its first gap, or fewer if they begin the speech,
        and `lookahead` words after it. No bit of its result depends on the other windows.
        """

    def score_stretch(
        self, words: Sequence[Token], first: int, opens: bool, closes: bool
    ) -> Scores:
        """Score the gaps from `words[first]` on, reading all the words for each.

        `opens` says that the first word begins the speech, and `closes` that the last one ends it.
        """
