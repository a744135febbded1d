"""Step 4: each gap's distribution becomes a new column of the network."""

from collections.abc import Iterable, Mapping, Sequence
from operator import itemgetter
from typing import TypeVar

from sayline.punctuation.consensus import Word
from sayline_schemas.networks import EMPTY, Column

T = TypeVar("T")

Gap = Mapping[str, float]
"""The probability of each mark after a word, and of the empty word."""


def gap_column(gap: Gap, min_probability: float) -> Column | None:
    """The likeliest first, with the unlikely marks folded into the empty word. None if all are."""
    empty, marks = 0.0, []
    for event, probability in gap.items():
        if event == EMPTY or probability < min_probability:
            empty += probability
        else:
            marks.append((event, probability))
    if not marks:
        return None
    arcs = sorted([(EMPTY, empty), *marks], key=itemgetter(1), reverse=True)
    return Column(arcs=tuple(arcs), punctuation=True)


def merge(network: Sequence[T], words: Sequence[Word], gaps: Iterable[T | None]) -> list[T]:
    """Insert what fills each word's gap just before the next word, or last. Nothing is altered.

    It serves a network's columns and their best entries alike.
    """
    merged: list[T] = []
    copied = 0
    for after, (word, gap) in enumerate(zip(words, gaps, strict=True), 1):
        if gap and not word.marked:
            end = words[after].column if after < len(words) else len(network)
            merged += (*network[copied:end], gap)
            copied = end
    return [*merged, *network[copied:]]
