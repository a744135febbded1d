"""Forward-backward, on a chain whose state is the events in its last few gaps.

`arcs` has the shape [gap, state, event, segment] and holds the probability of each step. A state
is a number with one digit, in base `events`, for each remembered gap, oldest first. A step appends
a digit and drops the oldest, so reshaping [state, event] to [event, state] turns (the state left,
the event added) into (the event forgotten, the state reached). Paths start in state 0.

No bit of a segment's result depends on the segments beside it. Each sum has the same few terms, in
the same order, and scaling by a power of two is exact, however often it is done.
"""

import math
from functools import cache

import numpy as np

from sayline.punctuation.model import Floats, Ids

_DECADES = 280  # the range, on either side of 1, in which a float is sure to keep all its bits


def forward_backward(arcs: Floats) -> Floats:
    """The posterior of each event in each gap, over all paths: [segment, gap, event]."""
    gaps, states, events, segments = arcs.shape
    # A gap's event is the last digit of the state after it. With one state, gaps are independent.
    through = _alpha_times_beta(arcs) if states > 1 else arcs
    mass = through.reshape(gaps, -1, events, segments).sum(axis=1).transpose(2, 0, 1).copy()
    posteriors: Floats = mass / mass.sum(axis=2, keepdims=True)
    return posteriors


def _alpha_times_beta(arcs: Floats) -> Floats:
    """The mass of the paths through each state after each gap: [gap, state, segment].

    The backward pass is the forward pass of the chain's mirror image, so one loop makes both.
    """
    gaps, states, events, segments = arcs.shape
    steps = arcs.reshape(gaps, states * events, segments)
    both = np.concatenate([steps, _mirrored(steps, events)], axis=2)
    start = np.ones((states, 2 * segments))
    start[1:, :segments] = 0
    mass = _forward(both.reshape(gaps, states, events, -1), start)
    return mass[1:, :, :segments] * _mirrored(mass[:-1, :, segments:], events)


def _forward(arcs: Floats, start: Floats) -> Floats:
    """The mass in each state at the start and after each gap, with the largest as 1."""
    gaps, states, events, segments = arcs.shape
    mass = np.empty((1 + gaps, states, segments))
    mass[0] = start
    # Views, [gap, digits kept, digit added, segment, digit dropped], that make a step one call.
    befores = mass.reshape(1 + gaps, events, -1, 1, segments).transpose(0, 2, 3, 4, 1)
    steps = arcs.reshape(gaps, events, -1, events, segments).transpose(0, 2, 3, 4, 1)
    afters = mass[1:].reshape(gaps, -1, events, segments)
    safe = _safe_steps(arcs)
    for gap, (before, step, after) in enumerate(zip(befores, steps, afters, strict=False), 1):
        np.vecdot(before, step, out=after)
        if gap % safe == 0:
            _, exponents = np.frexp(mass[gap].max(axis=0))
            np.ldexp(after, -exponents, out=after)
    mass /= mass.max(axis=1, keepdims=True)
    return mass


def _safe_steps(arcs: Floats) -> int:
    """For how many steps no mass can leave that range. A state may lag by a step for each digit."""
    _, states, events, _ = arcs.shape
    decades_a_step = math.log10(events / arcs.min())
    return max(1, int(_DECADES / decades_a_step - math.log(states, events)))


def _mirrored(values: Floats, events: int) -> Floats:
    """[gap, number, segment], with the gaps in reverse, and the digits of each number too."""
    return values[::-1].take(_reversed_digits(values.shape[1], events), axis=1)


@cache
def _reversed_digits(count: int, base: int) -> Ids:
    return np.arange(count).reshape([base] * round(math.log(count, base))).T.ravel()


def best_paths(arcs: Floats, count: int) -> tuple[Ids, Floats]:
    """The likeliest paths, best first: their events, [path, gap], and their log scores.

    Here `arcs` is one segment's, [gap, state, event].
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
    """The posteriors, [gap, event], as the paper has them: from the best paths alone."""
    paths, scores = best_paths(arcs, count)
    weights = np.exp(scores - scores.max())
    mass = np.array([np.bincount(events, weights, arcs.shape[-1]) for events in paths.T])
    posteriors: Floats = mass / mass.sum(axis=1, keepdims=True)
    return posteriors
