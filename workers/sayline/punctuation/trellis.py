"""Forward-backward and Viterbi, on a chain whose state is the events in its last few gaps.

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


def viterbi(arcs: Floats) -> Ids:
    """The events of the likeliest path: [gap, segment]."""
    gaps, segments, states, events = arcs.shape
    best = np.zeros((segments, states))
    best[:, 0] = 1
    forgotten = np.empty((gaps, segments, states), np.int64)
    for gap in range(gaps):
        paths = (best[:, :, None] * arcs[gap]).reshape(segments, events, states)
        forgotten[gap] = paths.argmax(axis=1)
        best = paths.max(axis=1) / paths.max(axis=(1, 2))[:, None]

    path = np.empty((gaps, segments), np.int64)
    state = best.argmax(axis=1)
    for gap in reversed(range(gaps)):
        arc = forgotten[gap, np.arange(segments), state] * states + state
        state, path[gap] = np.divmod(arc, events)
    return path
