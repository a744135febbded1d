"""Reranking: the three networks, the slot error and common usage, weighed and summed."""

from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from sayline.nlg.meaning import Words
from sayline.nlg.vocabulary import Floats, Ints

Cost = TypeVar("Cost", float, Floats)

_LEAST_USAGE = 0.01


class Weights(BaseModel):
    """The defaults are the paper's, which sums the generators' costs over the words.

    That favours short texts, so `per_word` takes their mean, and `brevity` rewards length.
    """

    model_config = ConfigDict(frozen=True)

    backward: float = 1
    hamming: float = 1
    slot_errors: float = 100
    unusual: float = 0
    brevity: float = 0
    per_word: bool = False


class Costs(NamedTuple, Generic[Cost]):
    """What each judge holds against a candidate, or against each of many."""

    forward: Cost
    backward: Cost
    hamming: Cost
    slot_errors: Cost
    unusual: Cost
    length: Cost


class Candidate(NamedTuple):
    words: Words
    total: float
    costs: Costs[float]


def unusualness(usage: Floats, phrases: Ints) -> Floats:
    """How unusual each text's phrases are in such acts, as a negative log.

    The likeliest text under a generator is often a terse one that few people would write. Of two
    right texts, the one made of commoner phrases sounds more natural. `phrases` is (steps, texts,
    sizes): the row in `usage` of the phrase of each size that ends on each step, or 0 for none.
    """
    ordered = np.sort(phrases, axis=0)
    is_new = np.diff(ordered, axis=0, prepend=0) != 0  # saying a thing twice earns nothing
    expected = (usage.take(ordered) * is_new).sum(axis=0) + _LEAST_USAGE
    costs: Floats = -np.log(expected / np.maximum((phrases > 0).sum(axis=0), 1)).mean(axis=1)
    return costs.astype(np.float32)


def rank(wordings: Sequence[Words], costs: Costs[Floats], weights: Weights) -> Iterator[Candidate]:
    """From best to worst."""
    fluency = costs.forward + weights.backward * costs.backward
    total = (
        (fluency / costs.length if weights.per_word else fluency)
        + weights.hamming * costs.hamming
        + weights.slot_errors * costs.slot_errors
        + weights.unusual * costs.unusual
        - weights.brevity * np.log(costs.length)
    )
    totals, rows = total.tolist(), np.transpose(costs).tolist()
    for index in total.argsort(kind="stable").tolist():
        yield Candidate(wordings[index], totals[index], Costs(*rows[index]))
