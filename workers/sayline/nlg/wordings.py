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

_KEPT = 2 * VARIETY
"""Two wordings can come out alike once their values are in: "the <name>" and "<name>"."""
_EFFORTS = (1, 4)
_MOST_UNSEEN = 0.5
_MARGIN = 7.0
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
        best = max(best, [verdict.words for verdict in islice(passed, _KEPT)], key=len)
        if len(best) >= VARIETY:
            break
    return best


def all_verdicts(meaning: Meaning, model: Model, check: Check) -> list[Verdict]:
    """Every candidate of the search that `best_wordings` took its wordings from."""
    best = best_wordings(meaning, model, check)
    for effort in _EFFORTS:
        found = list(verdicts(meaning, model, check, effort))
        if best and [v.words for v in found if not v.faults][:_KEPT] == best:
            break
    return found


def verdicts(meaning: Meaning, model: Model, check: Check, effort: int) -> Iterator[Verdict]:
    """Candidates from best to worst. Each is checked only when it is asked for."""
    candidates = model.over_generate(meaning, effort * model.decoding.candidates)
    if not len(candidates.cost):
        return
    costs = model.judge(meaning, candidates)
    total = costs.total(model.decoding.weights)
    most_unseen, most_cost = _MOST_UNSEEN, math.inf
    for index in total.argsort(kind="stable"):
        words = model.vocabulary.decode(candidates.words[:, index])
        faults = check.faults(words, meaning)
        if costs.unseen[index] > most_unseen:
            faults.append("it joins words as no training text does")
        if costs.forward[index] > most_cost:
            faults.append("it is far less likely than the best")
        if not faults and most_cost == math.inf:  # variety must not cost the best one's fluency
            most_unseen, most_cost = costs.unseen[index], costs.forward[index] + _MARGIN
        own_costs = {name: float(cost[index]) for name, cost in costs._asdict().items()}
        yield Verdict(words, float(total[index]), own_costs, tuple(faults))
