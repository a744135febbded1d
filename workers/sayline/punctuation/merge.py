"""Step 4: each gap's distribution becomes a new column of the network."""

from collections.abc import Mapping, Sequence
from operator import itemgetter

from sayline.punctuation.consensus import Word
from sayline_schemas.networks import EMPTY, Arc, Column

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
        if not word.marked and len(arcs := _arcs(gap, min_probability)) > 1:
            merged.append(Column(arcs=arcs, punctuation=True))
    return tuple(merged)


def likeliest_mark(gap: Gap, min_probability: float) -> str:
    """The consensus of the gap's column: a mark, or the empty word."""
    [(mark, _), *_] = _arcs(gap, min_probability)
    return mark


def _arcs(gap: Gap, min_probability: float) -> tuple[Arc, ...]:
    """The likeliest first, with the unlikely marks folded into the empty word."""
    empty, marks = 0.0, []
    for event, probability in gap.items():
        if event == EMPTY or probability < min_probability:
            empty += probability
        else:
            marks.append((event, probability))
    return tuple(sorted([(EMPTY, empty), *marks], key=itemgetter(1), reverse=True))
