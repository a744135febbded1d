"""The method from top to bottom: over-generate, rerank, check, keep the best."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from sayline.nlg.check import Check
from sayline.nlg.meaning import Meaning, Words
from sayline.nlg.model import Model

VARIETY = 5
"""The most wordings that a seed picks among."""

_EFFORTS = (1, 4)
_MOST_UNSEEN = 1
_MARGIN = 8.0
"""A wording this many nats less likely than the best is the network running out of ideas."""


@dataclass(frozen=True)
class Verdict:
    """A candidate, its costs, and what the check found wrong with it."""

    words: Words
    total: float
    costs: dict[str, float]
    faults: tuple[str, ...]


def best_wordings(meaning: Meaning, model: Model, check: Check) -> list[Words]:
    """The wordings that may be served, best first. Where few pass, search harder."""
    best: list[Words] = []
    for effort in _EFFORTS:
        passed = (
            verdict for verdict in verdicts(meaning, model, check, effort) if not verdict.faults
        )
        best = max(best, [verdict.words for verdict in islice(passed, VARIETY)], key=len)
        if len(best) == VARIETY:
            break
    return best


def all_verdicts(meaning: Meaning, model: Model, check: Check) -> list[Verdict]:
    """Every candidate of the search that `best_wordings` took its wordings from."""
    best = best_wordings(meaning, model, check)
    for effort in _EFFORTS:
        found = list(verdicts(meaning, model, check, effort))
        if best and [v.words for v in found if not v.faults][:VARIETY] == best:
            break
    return found


def verdicts(meaning: Meaning, model: Model, check: Check, effort: int) -> Iterator[Verdict]:
    """Candidates from best to worst. Each is checked only when it is asked for."""
    candidates = model.over_generate(meaning, effort * model.decoding.candidates)
    if not len(candidates.cost):
        return
    costs = model.judge(meaning, candidates)
    total = costs.total(model.decoding.weights)
    least_likely = math.inf
    for index in total.argsort(kind="stable"):
        words = model.vocabulary.decode(candidates.words[:, index])
        faults = check.faults(words, meaning)
        if costs.unseen[index] > _MOST_UNSEEN:
            faults.append("it joins words as no training text does")
        if costs.forward[index] > least_likely:
            faults.append("it is far less likely than the best")
        if not faults and least_likely == math.inf:
            least_likely = costs.forward[index] + _MARGIN
        own_costs = {name: float(cost[index]) for name, cost in costs._asdict().items()}
        yield Verdict(words, float(total[index]), own_costs, tuple(faults))
