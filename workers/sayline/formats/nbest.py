"""A confusion network from an n-best list: each hypothesis is aligned to those before it."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from sayline.formats.reading import normalised, weights_of
from sayline.formats.text import words_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Hypothesis
from sayline_schemas.networks import EMPTY, Column

MAX_HYPOTHESIS_WORDS = 1_000
MAX_LIST_WORDS = 50_000
MAX_CELLS = 100_000
"""The limit on hypotheses times columns, which is the cost of aligning."""

# With these costs, a word joins the same word in a nearby column, not another word in its own.
_GAP, _SUBSTITUTION = 3, 4

_Votes = dict[str, float]
"""A column that is being built: for each word, the weight of the hypotheses that have it."""


def align(hypotheses: Sequence[Hypothesis]) -> tuple[Column, ...]:
    """Make a network in which every hypothesis is a path."""
    texts = [words_of(hypothesis.text) for hypothesis in hypotheses]
    _check_size(texts)
    ranked = sorted(zip(_weights(hypotheses), texts, strict=True), key=lambda pair: -pair[0])
    columns: list[_Votes] = []
    aligned = 0.0
    for weight, words in ranked:
        if len(ranked) * len(columns) > MAX_CELLS:
            raise InputError(
                f"nbest: hypotheses times columns come to over {MAX_CELLS:,}; "
                "send shorter segments or fewer hypotheses"
            )
        pairs = reversed(list(_pairs_from_the_end(columns, words)))
        columns = []
        for column, word in pairs:
            votes = column or ({EMPTY: aligned} if aligned else {})
            votes[word] = votes.get(word, 0) + weight
            columns.append(votes)
        aligned += weight
    return tuple(Column(arcs=normalised(votes.items())) for votes in columns)


def _check_size(texts: Sequence[Sequence[str]]) -> None:
    lengths = [len(words) for words in texts]
    if max(lengths, default=0) > MAX_HYPOTHESIS_WORDS or sum(lengths) > MAX_LIST_WORDS:
        raise InputError(
            f"nbest: over {MAX_HYPOTHESIS_WORDS:,} words in a hypothesis or {MAX_LIST_WORDS:,} in "
            "all; send shorter segments or fewer hypotheses"
        )


def _weights(hypotheses: Sequence[Hypothesis]) -> list[float]:
    """Weigh the hypotheses by a kind of score that they all have, or else by their rank."""
    probabilities = [each.probability for each in hypotheses if each.probability is not None]
    if len(probabilities) == len(hypotheses) and any(probabilities):
        return probabilities
    log_scores = [each.log_score for each in hypotheses if each.log_score is not None]
    if log_scores and len(log_scores) == len(hypotheses):
        return weights_of(log_scores)
    return [1 / rank for rank in range(1, len(hypotheses) + 1)]


def _pairs_from_the_end(
    columns: Sequence[_Votes], words: Sequence[str]
) -> Iterator[tuple[_Votes | None, str]]:
    """Walk back along a cheapest alignment. A word that needs a new column is paired with None."""
    costs = _costs(columns, words)
    i, j = len(words), len(columns)
    while i or j:
        here = costs[i, j]
        if i and j and here == costs[i - 1, j - 1] + _cost(words[i - 1], columns[j - 1]) - _GAP:
            i, j = i - 1, j - 1
            yield columns[j], words[i]
        elif j and here == costs[i, j - 1]:
            j -= 1
            yield columns[j], EMPTY
        else:
            i -= 1
            yield None, words[i]


def _cost(word: str, column: _Votes) -> int:
    return 0 if word in column else _SUBSTITUTION


def _costs(columns: Sequence[_Votes], words: Sequence[str]) -> NDArray[np.int16]:
    """Return, at [i, j], the cost of aligning the first i words to the first j columns.

    The cost of j gaps is subtracted. Skipping a column is then free, and no cost is further than i
    gaps from 0, so 16 bits are enough.
    """
    indices: dict[str, list[int]] = {word: [] for word in words}
    for index, column in enumerate(columns):
        for word in column.keys() & indices.keys():
            indices[word].append(index)
    costs = np.zeros((len(words) + 1, len(columns) + 1), np.int16)
    for i, word in enumerate(words):
        paired = costs[i, :-1] + (_SUBSTITUTION - _GAP)
        paired[indices[word]] -= _SUBSTITUTION
        row = costs[i] + _GAP
        row[1:] = np.minimum(row[1:], paired)
        costs[i + 1] = np.minimum.accumulate(row)
    return costs
