"""Over-generation. All candidates advance as one batch, and finished ones drop out of it."""

from typing import NamedTuple

import numpy as np

from sayline.nlg.constraints import Constraints
from sayline.nlg.networks import RecurrentGenerator
from sayline.nlg.vocabulary import EDGE, Floats, Ints


class Candidates(NamedTuple):
    """Finished texts, (steps, texts), and the forward generator's cost of each."""

    words: Ints
    cost: Floats


def beam_search(
    generator: RecurrentGenerator,
    features: Floats,
    constraints: Constraints,
    width: int,
    max_length: int,
) -> Candidates:
    """The likeliest texts that say each pending slot once: `width` or more, if they exist."""
    words = np.full((max_length + 1, 1), EDGE, np.int64)
    cost = np.zeros(1, np.float32)
    state = generator.start(1)
    progress = generator.gate.start(features[None])
    finished, finished_cost = words[:, :0], cost[:0]
    for step in range(max_length + 1):
        scores, state = generator.step(words[step - 1], features, progress.gated, state)
        extended = cost[:, None] - constraints.apply(scores, words[step - 1], progress.pending)
        parents, chosen = _cheapest(extended, width)
        words, cost = words[:, parents], extended[parents, chosen]
        words[step] = chosen
        if not (going := chosen != EDGE).all():
            finished = np.hstack([finished, words[:, ~going]])
            finished_cost = np.hstack([finished_cost, cost[~going]])
            words, cost, parents = words[:, going], cost[going], parents[going]
        if len(finished_cost) >= width or not len(cost):
            break
        state = state[parents]
        progress = generator.gate.advance(progress.of(parents), words[step])
    return Candidates(finished[: step + 1], finished_cost)


def _cheapest(costs: Floats, count: int) -> tuple[Ints, Ints]:
    """The rows and columns of the lowest finite costs."""
    flat = costs.ravel()
    # The lowest of each column bound the answer, which spares sorting nearly everything.
    bound = np.sort(costs.min(axis=0))[count - 1] if costs.shape[1] >= count else np.inf
    kept = np.flatnonzero((flat <= bound) & (flat < np.inf))
    return np.divmod(kept[flat[kept].argsort(kind="stable")[:count]], costs.shape[1])


def sample(
    generator: RecurrentGenerator,
    features: Floats,
    barred: Floats,
    count: int,
    max_length: int,
    random: np.random.Generator,
) -> Candidates:
    """Draw texts freely, as the paper does. `barred` is infinite for words to leave out, else 0."""
    words = np.full((max_length + 1, count), EDGE, np.int64)
    cost = np.zeros(count, np.float32)
    live = np.arange(count)
    state = generator.start(count)
    progress = generator.gate.start(np.tile(features, (count, 1)))
    for step in range(max_length + 1):
        scores, state = generator.step(words[step - 1, live], features, progress.gated, state)
        cumulative = np.exp(scores - barred).cumsum(axis=1)
        drawn = (cumulative <= random.random((len(live), 1)) * cumulative[:, -1:]).sum(axis=1)
        words[step, live] = drawn
        cost[live] -= scores[np.arange(len(live)), drawn]
        going = np.flatnonzero(drawn != EDGE)
        live, state = live[going], state[going]
        progress = generator.gate.advance(progress.of(going), drawn[going])
        if not len(live):
            break
    finished = np.flatnonzero((words[0] != EDGE) & (words[-1] == EDGE))
    distinct = finished[np.unique(words[:, finished], axis=1, return_index=True)[1]]
    return Candidates(words[: step + 1, distinct], cost[distinct])
