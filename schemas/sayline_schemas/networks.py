"""Confusion networks: a row of columns, each a distribution over words and the empty word."""

from typing import Annotated

from pydantic import BeforeValidator, Field, Strict, StringConstraints
from pydantic.dataclasses import dataclass

EMPTY = ""
"""The word of an arc that says nothing."""

MAX_COLUMNS = 100_000
MAX_ARCS = 1_000
MAX_WORD_LENGTH = 1_000

Word = Annotated[str, Strict(), StringConstraints(max_length=MAX_WORD_LENGTH)]
# The limit is above 1 because recognisers round their probabilities.
Probability = Annotated[float, Strict(), Field(ge=0, le=1.001, allow_inf_nan=False)]
Seconds = Annotated[float, Strict(), Field(allow_inf_nan=False)]
Pause = Annotated[Seconds, Field(ge=0)]
Arc = tuple[Word, Probability]


def _label(speaker: object) -> object:
    """Turn a speaker's number into a label, since many recognisers number their speakers."""
    return str(speaker) if type(speaker) is int else speaker


Speaker = Annotated[
    str,
    Strict(),
    StringConstraints(max_length=MAX_WORD_LENGTH),
    BeforeValidator(_label, json_schema_input_type=str | int),
]


# A dataclass with slots is smaller than a pydantic model, and a batch holds thousands of columns.
@dataclass(frozen=True, slots=True, kw_only=True)
class Column:
    """The alternatives for one place in the speech. Their probabilities need not sum to 1."""

    arcs: Annotated[tuple[Arc, ...], Field(min_length=1, max_length=MAX_ARCS, fail_fast=True)]
    start: Seconds | None = None
    end: Seconds | None = None
    punctuation: bool = False
    speaker: Speaker | None = None


Network = Annotated[tuple[Column, ...], Field(max_length=MAX_COLUMNS, fail_fast=True)]
"""Validation stops at the first bad arc: a list of a million errors would take a gigabyte."""
