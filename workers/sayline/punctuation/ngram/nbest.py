"""The paper's way to the posteriors: list the best paths of the `trellis`, and count their marks.

`arcs` is one segment's, [gap, state, event].
"""

import numpy as np

from sayline.punctuation.model import Floats, Ids


def best_paths(arcs: Floats, count: int) -> tuple[Ids, Floats]:
    """The likeliest paths, best first: their events, [path, gap], and their log scores.

    A beam of `count` loses none of them, because it ranks each start by its best possible finish.
    """
    gaps, states, events = arcs.shape
    logs = np.log(arcs)
    to_finish = np.zeros((gaps + 1, states))
    for gap in reversed(range(gaps)):
        onward = logs[gap].reshape(events, states) + to_finish[gap + 1]
        to_finish[gap] = onward.reshape(states, events).max(axis=1)

    state, scores, beams = np.zeros(1, np.int64), np.zeros(1), []
    for gap in range(gaps):
        reached = (state[:, None] * events + np.arange(events)).ravel() % states
        extended = (scores[:, None] + logs[gap, state]).ravel()
        beam = np.argsort(-(extended + to_finish[gap + 1, reached]), kind="stable")[:count]
        state, scores = reached[beam], extended[beam]
        beams.append(beam)

    paths, survivors = np.empty((len(scores), gaps), np.int64), np.arange(len(scores))
    for gap in reversed(range(gaps)):
        survivors, paths[:, gap] = np.divmod(beams[gap][survivors], events)
    return paths, scores


def count_events(arcs: Floats, count: int) -> Floats:
    """The posteriors from the best paths alone: [gap, event]."""
    paths, scores = best_paths(arcs, count)
    weights = np.exp(scores - scores.max())
    mass = np.array([np.bincount(events, weights, arcs.shape[-1]) for events in paths.T])
    posteriors: Floats = mass / mass.sum(axis=1, keepdims=True)
    return posteriors
