"""Over-generation. All candidates advance as one batch, and finished ones drop out of it."""

from typing import NamedTuple

import numpy as np

from sayline.nlg.gate import Progress
from sayline.nlg.networks import RecurrentGenerator
from sayline.nlg.vocabulary import EDGE, Floats, Ints


class Candidates(NamedTuple):
    """Finished texts, (steps, texts), and the forward generator's cost of each."""

    words: Ints
    cost: Floats


def sample(
    generator: RecurrentGenerator,
    features: Floats,
    barred: Floats,
    count: int,
    max_length: int,
    random: np.random.Generator,
) -> Candidates:
    """Draw texts from the generator. `barred` is infinite for the words to leave out, else 0."""
    words = np.full((max_length + 1, count), EDGE, np.int64)
    cost = np.zeros(count, np.float32)
    live = np.arange(count)
    state = generator.start(count)
    progress: Progress = generator.gate.start(np.tile(features, (count, 1)))
    for step in range(max_length + 1):
        scores, state = generator.step(words[step - 1, live], progress.gated, state)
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
