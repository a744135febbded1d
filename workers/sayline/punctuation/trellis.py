"""Forward-backward and N-best search, on a chain whose state is the events in its last few gaps.

`arcs` has the shape [gap, state, event, segment] and holds the probability of each step. A state
is a number with one digit, in base `events`, for each remembered gap, oldest first. A step appends
a digit and drops the oldest, so reshaping [state, event] to [event, state] turns (the state left,
the event added) into (the event forgotten, the state reached). Paths start in state 0.

Sums run along a state or an event axis only, and never through BLAS: that is why no bit of a
segment's result depends on the segments beside it.
"""

import math
from functools import cache

import numpy as np

from sayline.punctuation.ngrams import Floats, Ids


def forward_backward(arcs: Floats) -> Floats:
    """The posterior of each event in each gap, over all paths: [segment, gap, event]."""
    gaps, states, events, segments = arcs.shape
    alpha, beta = _alpha_and_beta(arcs)
    onward = arcs.reshape(gaps, events, states, segments) * beta[:, None]
    mass = (alpha[:, :, None] * onward.reshape(arcs.shape)).sum(axis=1).transpose(2, 0, 1).copy()
    posteriors: Floats = mass / mass.sum(axis=2, keepdims=True)
    return posteriors


def _alpha_and_beta(arcs: Floats) -> tuple[Floats, Floats]:
    """The mass of the paths into each state before each gap, and out of each state after it.

    The backward pass is the forward pass of the chain's mirror image, so one loop makes both.
    """
    gaps, states, events, segments = arcs.shape
    steps = arcs.reshape(gaps, states * events, segments)
    both = np.concatenate([steps, _mirrored(steps, events)], axis=2)
    start = np.ones((states, 2 * segments))
    start[1:, :segments] = 0
    mass = _forward(both.reshape(gaps, states, events, -1), start)
    return mass[..., :segments], _mirrored(mass[..., segments:], events)


def _forward(arcs: Floats, start: Floats) -> Floats:
    """The mass in each state before each gap, rescaled against underflow: [gap, state, segment]."""
    gaps, states, events, segments = arcs.shape
    mass = np.empty((gaps, states, segments))
    mass[0] = start
    for before, step, after in zip(mass[:, :, None], arcs, mass[1:], strict=False):
        np.add.reduce((before * step).reshape(events, states, segments), out=after)
        after /= np.maximum.reduce(after)
    return mass


def _mirrored(values: Floats, events: int) -> Floats:
    """[gap, number, segment], with the gaps in reverse, and the digits of each number too."""
    return values[::-1].take(_reversed_digits(values.shape[1], events), axis=1)


@cache
def _reversed_digits(count: int, base: int) -> Ids:
    digits = round(math.log(count, base)) if count > 1 else 0
    return np.arange(count).reshape([base] * digits).T.ravel()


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
