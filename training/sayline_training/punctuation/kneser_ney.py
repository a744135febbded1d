"""Interpolated modified Kneser-Ney smoothing (Chen and Goodman 1998), and pruning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sayline.punctuation.model import Floats, Ids, Mask
from sayline.punctuation.ngrams import Ngrams, key
from sayline.punctuation.spelling import KNOWN_MARKS
from sayline_training.punctuation.counting import Level

_FALLBACK_DISCOUNTS = (0, 0.5, 1, 1.5)
_MARK_WEIGHT = 4  # in pruning; the best of 1, 2, 4 and 8 on held-out speeches


@dataclass(frozen=True, eq=False)
class Estimate:
    """For each n-gram of a level: P(token | context), and the part that the lower order gave."""

    probabilities: Floats
    backed_off: Floats
    backoffs: Floats  # one for each context, that is, for each n-gram of the level below


def kneser_ney(vocabulary: tuple[str, ...], levels: Sequence[Level], max_ngrams: int) -> Ngrams:
    """Estimate the whole model, choose the n-grams worth keeping, and estimate it again."""
    everything = [np.ones(len(level.counts), np.bool) for level in levels]
    whole = list(interpolate(levels, everything))
    kept = prune(levels, list(worth(vocabulary, levels, whole)), max_ngrams)
    return _trie(vocabulary, levels, kept, list(interpolate(levels, kept)))


def adjusted_counts(levels: Sequence[Level], kept: Sequence[Mask]) -> list[Ids]:
    """Count an n-gram once for each longer one that it ends, and fully wherever none stands for it.

    With nothing pruned these are Kneser and Ney's counts of distinct left neighbours. A pruned
    n-gram hands its count down to its suffix, which must now predict in its place.
    """
    adjusted = [level.counts.copy() for level in levels]
    for counts, longer, keep in zip(adjusted, levels[1:], kept[1:], strict=False):
        np.subtract.at(counts, longer.suffixes[keep], longer.counts[keep] - 1)
    return adjusted


def discounts(counts: Ids) -> Floats:
    """What to take off a count of 0, 1, 2, and 3 or more."""
    n = np.bincount(counts.clip(max=5), minlength=6)[1:5]  # how many were seen 1 to 4 times
    if n.all():
        y = n[0] / (n[0] + 2 * n[1])
        estimates = np.arange(1, 4) - np.arange(2, 5) * y * n[1:] / n[:-1]
        if (estimates > 0).all():
            return np.array([0, *estimates])
    return np.array(_FALLBACK_DISCOUNTS)  # too little text to estimate them


def interpolate(levels: Sequence[Level], kept: Sequence[Mask]) -> Iterator[Estimate]:
    """Discount each order, and share what that frees as the order below would."""
    lower = np.array([1 / (len(levels[0].tokens) - 1)])  # uniform over all tokens but <s>
    for level, keep, counts in zip(levels, kept, adjusted_counts(levels, kept), strict=True):
        totals = np.bincount(level.contexts, counts, len(lower))
        discounted = keep * (counts - discounts(counts)[counts.clip(max=3)])
        own = discounted / totals[level.contexts]
        backoffs = np.ones(len(lower)) - np.bincount(level.contexts, own, len(lower))
        backed_off = backoffs[level.contexts] * lower[level.suffixes]
        lower = own + backed_off
        yield Estimate(lower, backed_off, backoffs)


def worth(
    vocabulary: Sequence[str], levels: Sequence[Level], estimates: Sequence[Estimate]
) -> Iterator[Floats]:
    """What each n-gram adds to the text's log likelihood. One that holds a mark counts for more."""
    is_mark = np.isin(vocabulary, KNOWN_MARKS)
    has_mark = np.array([False])
    for level, estimate in zip(levels, estimates, strict=True):
        has_mark = has_mark[level.contexts] | is_mark[level.tokens]
        gain = np.log(estimate.probabilities / estimate.backed_off)
        expected_count = level.counts - 0.5  # new text has a rare n-gram less often than this one
        yield np.where(has_mark, _MARK_WEIGHT, 1) * expected_count * gain


def prune(levels: Sequence[Level], worths: Sequence[Floats], max_ngrams: int) -> list[Mask]:
    """Keep the unigrams, and the longer n-grams that are worth most."""
    gains = [each.copy() for each in worths]
    for order in range(len(levels) - 1, 0, -1):  # what stays needs its context and its suffix
        np.maximum.at(gains[order - 1], levels[order].contexts, gains[order])
        np.maximum.at(gains[order - 1], levels[order].suffixes, gains[order])
    ranked = np.sort(np.concatenate(gains[1:]))[::-1]
    threshold = ranked[max_ngrams] if max_ngrams < len(ranked) else -np.inf
    return [np.ones(len(gains[0]), np.bool), *(gain > threshold for gain in gains[1:])]


def _trie(
    vocabulary: tuple[str, ...],
    levels: Sequence[Level],
    kept: Sequence[Mask],
    estimates: Sequence[Estimate],
) -> Ngrams:
    keys: list[Ids] = []
    nodes = np.array([-1])  # the node of each n-gram kept in the level below
    for level, keep in zip(levels, kept, strict=True):
        first_node = sum(map(len, keys))
        keys.append(key(nodes[level.contexts[keep]], level.tokens[keep], len(vocabulary)))
        nodes = first_node + keep.cumsum() - 1
    keep = np.concatenate(kept)
    probabilities = np.concatenate([estimate.probabilities for estimate in estimates])
    backoffs = np.concatenate([*(each.backoffs for each in estimates[1:]), np.ones(len(kept[-1]))])
    return Ngrams(
        order=len(levels),
        vocabulary=vocabulary,
        keys=np.concatenate(keys),
        log_probabilities=np.log10(probabilities[keep]),
        backoffs=np.log10(backoffs[keep]),
    )
