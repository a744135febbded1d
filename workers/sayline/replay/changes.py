"""The ways in which a turn can differ between two recordings.

They are apart from `compare`, so that `sayline --help` can list them without slow imports.
"""

from enum import StrEnum

DEFAULT_MAX_SHIFT = 0.0001
"""How far a mark's probability may move: more than rounding on another CPU moves it."""


class Change(StrEnum):
    """How a turn differs. One that is `missing` or has another `error` has no other change."""

    MISSING = "missing"
    ERROR = "error"
    WORDS = "words"
    WORDING = "wording"
    SOURCE = "source"
    MARKS = "marks"
    PROBABILITY = "probability"
