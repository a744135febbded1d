"""Step 4: each gap's distribution becomes a new column of the network."""

from collections.abc import Mapping, Sequence
from operator import itemgetter

from sayline.punctuation.consensus import Word
from sayline_schemas.networks import EMPTY, Column

Gap = Mapping[str, float]
"""The probability of each mark after a word, and of the empty word."""


def merge(
    columns: Sequence[Column], words: Sequence[Word], gaps: Sequence[Gap], min_probability: float
) -> tuple[Column, ...]:
    """Insert each gap just before the next word's column, or last. No column is altered."""
    bounds = [*(word.column for word in words), len(columns)]
    merged = list(columns[: bounds[0]])
    for word, gap, end in zip(words, gaps, bounds[1:], strict=True):
        merged += columns[word.column : end]
        if not word.marked and (column := _punctuation_column(gap, min_probability)):
            merged.append(column)
    return tuple(merged)


def _punctuation_column(gap: Gap, min_probability: float) -> Column | None:
    """Fold the unlikely marks into the empty word. With no mark left, there is no column."""
    marks = {mark: p for mark, p in gap.items() if mark != EMPTY and p >= min_probability}
    if not marks:
        return None
    empty = sum(p for event, p in gap.items() if event not in marks)
    arcs = sorted([(EMPTY, empty), *marks.items()], key=itemgetter(1), reverse=True)
    return Column(arcs=tuple(arcs), punctuation=True)
