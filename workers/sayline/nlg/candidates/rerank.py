"""Reranking: the three networks, the slot error and common usage, weighed and summed."""

from collections.abc import Iterator, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

from sayline.nlg.knowledge.vocabulary import Floats
from sayline.nlg.meaning import Words

Cost = TypeVar("Cost", float, Floats)


class Weights(BaseModel):
    """The defaults are the paper's, which sums the generators' costs over the words.

    That favours short texts, so `per_word` takes their mean, and `brevity` rewards length.
    """

    model_config = ConfigDict(frozen=True)

    backward: float = 1
    hamming: float = 1
    slot_errors: float = 100
    unusual: float = 0
    unseen: float = 0
    brevity: float = 0
    per_word: bool = False


class Costs(NamedTuple, Generic[Cost]):
    """What each judge holds against a candidate, or against each of many."""

    forward: Cost
    backward: Cost
    hamming: Cost
    slot_errors: Cost
    unusual: Cost
    unseen: Cost
    length: Cost


class Candidate(NamedTuple):
    words: Words
    total: float
    costs: Costs[float]


def rank(wordings: Sequence[Words], costs: Costs[Floats], weights: Weights) -> Iterator[Candidate]:
    """From best to worst."""
    fluency = costs.forward + weights.backward * costs.backward
    total = (
        (fluency / costs.length if weights.per_word else fluency)
        + weights.hamming * costs.hamming
        + weights.slot_errors * costs.slot_errors
        + weights.unusual * costs.unusual
        + weights.unseen * costs.unseen
        - weights.brevity * np.log(costs.length)
    )
    totals, rows = total.tolist(), np.transpose(costs).tolist()
    for index in total.argsort(kind="stable").tolist():
        yield Candidate(wordings[index], totals[index], Costs(*rows[index]))
