"""What the method asks of a model: words in, a distribution for each gap out."""

from collections.abc import Sequence
from typing import Protocol, TypeAlias

import numpy as np
from numpy.typing import NDArray

Posteriors: TypeAlias = NDArray[np.float64]
"""[word, event]: what fills the gap after each word. Event 0 is no mark; the marks follow."""


class GapModel(Protocol):
    """Scores the gaps between words."""

    @property
    def marks(self) -> tuple[str, ...]:
        """The marks that the model can put in a gap."""

    def posteriors(self, segments: Sequence[Sequence[str]]) -> list[Posteriors]:
        """Score each segment as a whole text. No bit of a result depends on the other segments."""
