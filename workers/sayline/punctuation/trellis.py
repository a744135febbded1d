"""Forward-backward and N-best search, on a chain whose state is the events in its last few gaps.

`arcs` has the shape [gap, segment, state, event] and holds the probability of each step. A state
is a number with one digit, in base `events`, for each remembered gap, oldest first. A step appends
a digit and drops the oldest, so reshaping [state, event] to [event, state] turns (the state left,
the event added) into (the event forgotten, the state reached). Paths start in state 0.

Sums run along a state or an event axis only, and never through BLAS: that is why no bit of a
segment's result depends on the segments beside it.
"""

import numpy as np

from sayline.punctuation.ngrams import Floats, Ids


def forward_backward(arcs: Floats) -> Floats:
    """The posterior of each event in each gap, over all paths: [gap, segment, event]."""
    gaps, segments, states, events = arcs.shape
    onward = arcs.reshape(gaps, segments, events, states) * _backward(arcs)[:, :, None, :]
    mass = (_forward(arcs)[..., None] * onward.reshape(arcs.shape)).sum(axis=2)
    posteriors: Floats = mass / mass.sum(axis=2, keepdims=True)
    return posteriors


def _forward(arcs: Floats) -> Floats:
    """The mass of the paths into each state before each gap, rescaled against underflow."""
    gaps, segments, states, events = arcs.shape
    alpha = np.zeros((gaps, segments, states))
    alpha[0, :, 0] = 1
    for gap in range(gaps - 1):
        mass = (alpha[gap, :, :, None] * arcs[gap]).reshape(segments, events, states).sum(axis=1)
        alpha[gap + 1] = mass / mass.max(axis=1, keepdims=True)
    return alpha


def _backward(arcs: Floats) -> Floats:
    """The mass of the paths out of each state after each gap, rescaled against underflow."""
    gaps, segments, states, events = arcs.shape
    arriving = arcs.reshape(gaps, segments, events, states)
    beta = np.ones((gaps, segments, states))
    for gap in range(gaps - 1, 0, -1):
        mass = (arriving[gap] * beta[gap, :, None]).reshape(segments, states, events).sum(axis=2)
        beta[gap - 1] = mass / mass.max(axis=1, keepdims=True)
    return beta


def best_paths(arcs: Floats, count: int) -> tuple[Ids, Floats]:
    """One segment's likeliest paths, best first: their events, [path, gap], and their log scores.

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
    """One segment's posteriors as the paper has them, from its best paths alone: [gap, event]."""
    paths, scores = best_paths(arcs, count)
    weights = np.exp(scores - scores.max())
    mass = np.array([np.bincount(events, weights, arcs.shape[-1]) for events in paths.T])
    posteriors: Floats = mass / mass.sum(axis=1, keepdims=True)
    return posteriors
