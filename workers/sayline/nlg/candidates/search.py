"""Over-generation. All candidates advance as one batch, and finished ones drop out of it."""

import numpy as np

from sayline.nlg.candidates.constraints import Rule
from sayline.nlg.candidates.networks import Prefixes
from sayline.nlg.knowledge.vocabulary import EDGE, Floats, Ints

Text = tuple[int, ...]
Found = dict[Text, float]
"""Finished texts, and the forward generator's cost of each."""

_NEAR = 10.0
"""A beam mostly lies within this many nats of its best, so only those costs need be sorted."""


def beam_search(prefixes: Prefixes, rule_out: Rule, width: int, max_length: int) -> Found:
    """The likeliest texts that say each pending slot once: `width` or more, if they exist."""
    found: Found = {}
    texts: list[Text] = [()]
    cost = np.zeros(1, np.float32)
    for _ in range(max_length + 1):
        costs = cost[:, None] - prefixes.scores
        rule_out(costs, prefixes.last, prefixes.progress.pending)
        parents, words, cost = _cheapest(costs, width)
        if len(ends := (words == EDGE).nonzero()[0]):
            found |= {texts[parents[end]]: cost[end] for end in ends}
            going = words != EDGE
            parents, words, cost = parents[going], words[going], cost[going]
        if len(found) >= width or not len(words):
            break
        texts = _extended(texts, parents, words)
        prefixes.grow(parents, words)
    return found


def _cheapest(costs: Floats, count: int) -> tuple[Ints, Ints, Floats]:
    """The rows, the columns and the values of the lowest finite costs."""
    flat = costs.ravel()
    (near,) = (flat < flat.min() + _NEAR).nonzero()
    if len(near) < count:
        (near,) = (flat < np.inf).nonzero()
    kept = near[flat[near].argsort()[:count]]
    return *np.divmod(kept, costs.shape[1]), flat[kept]


def sample(
    prefixes: Prefixes, barred: Floats, count: int, max_length: int, random: np.random.Generator
) -> Found:
    """Draw texts freely, as the paper does. `barred` is infinite for words to leave out, else 0."""
    found: Found = {}
    texts: list[Text] = [()] * count
    cost, rows = np.zeros(count, np.float32), np.zeros(count, np.int64)
    for _ in range(max_length + 1):
        cumulative = np.exp(prefixes.scores[rows] - barred).cumsum(axis=1)
        words = (cumulative <= random.random((len(rows), 1)) * cumulative[:, -1:]).sum(axis=1)
        cost -= prefixes.scores[rows, words]
        found |= {texts[end]: cost[end] for end in np.flatnonzero(words == EDGE) if texts[end]}
        if not len(going := np.flatnonzero(words != EDGE)):
            break
        texts = _extended(texts, going, words[going])
        prefixes.grow(rows[going], words[going])
        cost, rows = cost[going], np.arange(len(going))
    return found


def _extended(texts: list[Text], parents: Ints, words: Ints) -> list[Text]:
    pairs = zip(parents.tolist(), words.tolist(), strict=True)
    return [(*texts[parent], word) for parent, word in pairs]
