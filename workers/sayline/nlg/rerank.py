"""Reranking: the three networks, the slot error and common usage, weighed and summed."""

from typing import NamedTuple

import numpy as np
from pydantic import BaseModel, ConfigDict

from sayline.nlg.vocabulary import Floats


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


class Costs(NamedTuple):
    """What each judge holds against each candidate."""

    forward: Floats
    backward: Floats
    hamming: Floats
    slot_errors: Floats
    unusual: Floats
    unseen: Floats
    length: Floats

    def total(self, weights: Weights) -> Floats:
        fluency = self.forward + weights.backward * self.backward
        total: Floats = (
            (fluency / self.length if weights.per_word else fluency)
            + weights.hamming * self.hamming
            + weights.slot_errors * self.slot_errors
            + weights.unusual * self.unusual
            + weights.unseen * self.unseen
            - weights.brevity * np.log(self.length)
        )
        return total
