"""From recognisers' scores to a column's probabilities."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

from sayline_schemas.networks import Arc


def weights_of(log_scores: Sequence[float]) -> list[float]:
    """Weights in the ratios that natural logs give, however large the logs are."""
    best = max(log_scores)
    return [math.exp(score - best) for score in log_scores]


def log_of(probability: float) -> float:
    """The natural log, which for 0 is minus infinity."""
    return math.log(probability) if probability else -math.inf


def normalised(arcs: Iterable[Arc]) -> tuple[Arc, ...]:
    """Add up the weights of each word, and rescale them to sum to 1."""
    weights: defaultdict[str, float] = defaultdict(float)
    for word, weight in arcs:
        weights[word] += weight
    total = sum(weights.values())
    return tuple((word, weight / total) for word, weight in weights.items())
