"""Reranking: the costs of the three networks and the slot error, summed."""

from typing import NamedTuple

import numpy as np

from sayline.nlg import texts
from sayline.nlg.gate import Gate
from sayline.nlg.networks import RecurrentGenerator, SentenceModel
from sayline.nlg.search import Candidates
from sayline.nlg.vocabulary import Floats, Ints

SLOT_ERROR_WEIGHT = 100


class Costs(NamedTuple):
    """What each judge holds against each candidate."""

    forward: Floats
    backward: Floats
    hamming: Floats
    slot_errors: Floats
    length: Floats

    def total(self, per_word: bool) -> Floats:
        """The paper sums the generators' costs over the words, which favours short texts."""
        fluency = (self.forward + self.backward) / (self.length + 1 if per_word else 1)
        return fluency + self.hamming + SLOT_ERROR_WEIGHT * self.slot_errors


def judge(
    candidates: Candidates, features: Floats, backward: RecurrentGenerator, reader: SentenceModel
) -> Costs:
    words = candidates.words
    return Costs(
        forward=candidates.cost,
        backward=backward.cost(texts.reverse(words), features),
        hamming=reader.hamming_loss(words, features),
        slot_errors=slot_errors(words, features, backward.gate),
        length=texts.lengths(words).astype(np.float32),
    )


def slot_errors(words: Ints, features: Floats, gate: Gate) -> Floats:
    """The number of missing and surplus placeholders in each text."""
    copied = gate.says.any(axis=0)
    errors: Floats = np.abs(gate.says[words].sum(axis=0) - features)[:, copied].sum(axis=1)
    return errors
