"""Tuning the log-linear weights on a development set."""

from collections.abc import Sequence
from functools import cache
from itertools import product

from sacrebleu.metrics import CHRF

from sayline.translation.translator import Candidate, Weights, choose

# Ties go to the first: to the weights that most trust the recogniser and the punctuator.
PATH_WEIGHTS = (1_000, 32, 16, 8, 4, 2, 1, 0.5)
LENGTH_WEIGHTS = (0, 0.5, 1, 2, 4, -0.5)


def tune(
    networks: Sequence[Sequence[Sequence[Candidate]]], references: Sequence[str]
) -> tuple[Weights, float]:
    """The weights with the best chrF, and that score. On a small set BLEU is too noisy a guide."""
    metric = CHRF(references=[references])

    @cache
    def chrf(*texts: str) -> float:
        return float(metric.corpus_score(texts, None).score)

    def score(weights: Weights) -> float:
        return chrf(*(choose(network, weights).text for network in networks))

    grid = (
        Weights(path=path, length=length) for path, length in product(PATH_WEIGHTS, LENGTH_WEIGHTS)
    )
    best = max(grid, key=score)
    return best, score(best)
