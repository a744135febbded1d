"""Taking a merged network apart, into its words and its marks."""

from collections import defaultdict
from collections.abc import Sequence

from sayline_schemas.networks import Column


def word_columns(columns: Sequence[Column]) -> list[Column]:
    return [column for column in columns if not column.punctuation]


def gaps_of(columns: Sequence[Column]) -> defaultdict[int, list[Column]]:
    """The punctuation columns, by the count of word columns before them."""
    gaps, words = defaultdict(list), 0
    for column in columns:
        if column.punctuation:
            gaps[words].append(column)
        else:
            words += 1
    return gaps
