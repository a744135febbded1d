"""The paper's model for step 2: marks are hidden tokens of an n-gram language model.

Each way to punctuate the words is a path through a chain, whose state is the events in its last few
gaps. An event is a mark, or no mark. Forward-backward sums over all paths, and so gives the
posterior of each event in each gap.

`arcs`, [gap, state, event, segment], holds the probability of each step. A state is a number in
base `events`, with one digit for each remembered gap, oldest first. Paths start in state 0. A step
appends a digit and drops the oldest. So reshaping [state, event] to [event, state] turns (the state
left, the event added) into (the event forgotten, the state reached).
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import repeat
from typing import Self

import numpy as np

from sayline.punctuation.model import Case, Floats, Ids, Scores, Token, WindowShape
from sayline.punctuation.ngrams import (
    END,
    RESERVED,
    START,
    UNKNOWN,
    Ngrams,
    arc_patterns,
    levels_of,
)
from sayline.punctuation.spelling import KNOWN_MARKS, split_mark
from sayline_schemas.errors import InputError

KIND = "hidden-event"
_MAX_HYPOTHESES = 10_000

_LN_10 = np.log(10)
_LOG_ZERO = -100  # SRILM's score for a token with no probability; it keeps every path alive
_BLOCK = 1_024  # gaps looked up at once, which bounds the memory that a long text needs
_GROUP = 256  # segments in one batch, which bounds the memory that a long chunk needs
_DECADES = 280  # the range, on either side of 1, in which a float is sure to keep all its bits
_CAPITALS = "capitals.txt"


class Capitals:
    """The words that are written with capitals, such as `I`, `Berlin` and `NATO`."""

    def __init__(self, forms: Iterable[str]) -> None:
        self._forms = tuple(forms)
        self._cases = {  # NumPy reads plain numbers three times as fast as an enumeration's
            form.lower(): int(Case.UPPER if form.isupper() else Case.CAPITALISED)
            for form in self._forms
        }

    def cases(self, words: Sequence[str]) -> Ids:
        return np.fromiter(map(self._cases.get, words, repeat(int(Case.AS_GIVEN))), np.int64)

    def to_files(self) -> dict[str, bytes]:
        return {_CAPITALS: "".join(f"{form}\n" for form in self._forms).encode()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        """Read the words from a model folder. The file is optional."""
        return cls(files.get(_CAPITALS, b"").decode().split())


class HiddenEventModel:
    """A `GapModel` that sums over every way to punctuate the words, as SRILM's `hidden-ngram`."""

    context = 8  # earlier words have almost no effect on a gap
    window = WindowShape(context, gaps=1)  # it would miss ends that lack their lookahead

    def __init__(
        self, ngrams: Ngrams, capitals: Capitals | None = None, hypotheses: int | None = None
    ) -> None:
        self._ngrams = ngrams
        self._capitals = capitals or Capitals(())
        self._hypotheses = hypotheses
        ids = {token: index for index, token in enumerate(ngrams.vocabulary)}
        self._ids = {token.lower(): index for token, index in ids.items()} | ids  # a cased model
        self.marks = tuple(mark for mark in KNOWN_MARKS if mark in self._ids)
        self._start, self._end, self._unknown = map(self._ids.__getitem__, (START, END, UNKNOWN))
        self._mark_ids = np.array([self._ids[mark] for mark in self.marks], np.int64)
        patterns, self._arc_patterns = arc_patterns(ngrams.order, len(self.marks))
        self._levels = levels_of(patterns)
        for token in (*RESERVED, *self.marks):  # a word that is spelled like these is unknown
            del self._ids[token]
        # Words such as `mr.` and `'cause`, whose signs the model has as part of them.
        self.as_written = frozenset(
            word for word in map(str.lower, self._ids) if split_mark(word)[0] not in (word, "")
        )

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        return cls(Ngrams.from_files(files), Capitals.from_files(files))

    def with_hypotheses(self, count: int) -> Self:
        """Return the same model, but summing over only the `count` likeliest paths."""
        if not 1 <= count <= _MAX_HYPOTHESES:
            raise InputError(f"{count} hypotheses; give 1 to {_MAX_HYPOTHESES:,}")
        return type(self)(self._ngrams, self._capitals, count)

    def score(self, segments: Sequence[Sequence[Token]]) -> list[Scores]:
        """Score each segment as a whole text. Pauses and speakers are not read."""
        texts = [[word.text for word in words] for words in segments]
        posteriors = self._posteriors(list(map(self._encode, texts)))
        return list(map(Scores, posteriors, map(self._capitals.cases, texts)))

    def score_windows(
        self, windows: Sequence[Sequence[Token]], lookahead: int, gaps: int
    ) -> Floats:
        """Score each window as a text of its own."""
        length = self.window.context + lookahead
        texts = ([word.text for word in window] for window in windows)
        posteriors = self._posteriors([self._encode(it, len(it) < length, False) for it in texts])
        return np.array([each[-1 - lookahead :][:gaps] for each in posteriors])

    def score_stretch(
        self, words: Sequence[Token], first: int, opens: bool, closes: bool
    ) -> Scores:
        """Score the words as one text."""
        texts = [word.text for word in words]
        [posteriors] = self._posteriors([self._encode(texts, opens, closes)])
        return Scores(posteriors[first:], self._capitals.cases(texts[first:]))

    def _encode(self, words: Sequence[str], opens: bool = True, closes: bool = True) -> list[int]:
        """Return the words' ids, with an edge at each end, or `<unk>` if the speech goes on."""
        return [
            self._start if opens else self._unknown,
            *map(self._ids.get, words, repeat(self._unknown)),
            self._end if closes else self._unknown,
        ]

    def _posteriors(self, segments: Sequence[Sequence[int]]) -> list[Floats]:
        """Return [word, event] for each encoded segment. Those of one length share a batch."""
        by_length = defaultdict(list)
        for index, ids in enumerate(segments):
            if len(ids) > 2:
                by_length[len(ids)].append(index)
        results = [np.empty((0, 1 + len(self.marks)))] * len(segments)
        groups = (
            indices[start : start + _GROUP]
            for indices in by_length.values()
            for start in range(0, len(indices), _GROUP)
        )
        for indices in groups:
            arcs = self._arcs([segments[index] for index in indices])
            if self._hypotheses is None:
                posteriors = list(_forward_backward(arcs))
            else:
                posteriors = [
                    _count_events(each, self._hypotheses) for each in np.moveaxis(arcs, -1, 0)
                ]
            for index, result in zip(indices, posteriors, strict=True):
                results[index] = result
        return results

    def _arcs(self, segments: Sequence[Sequence[int]]) -> Floats:
        """Return P(the event, then the next word

        the state): [gap, state, event, segment].
        """
        windows = self._windows(segments)
        step = max(1, _BLOCK // len(segments))
        blocks = (windows[:, start : start + step] for start in range(0, windows.shape[1], step))
        return np.concatenate([self._arcs_of(block) for block in blocks])

    def _arcs_of(self, windows: Ids) -> Floats:
        scores = self._ngrams.score(windows, self._levels)
        probabilities = np.exp(_LN_10 * scores.clip(_LOG_ZERO, 0))
        mark, word = self._arc_patterns
        arcs: Floats = probabilities.take(word, axis=0)
        arcs[:, 1:] *= probabilities.take(mark[:, 1:], axis=0)
        return arcs.transpose(2, 0, 1, 3)

    def _windows(self, segments: Sequence[Sequence[int]]) -> Ids:
        """Return each gap's window, as `ngrams` describes it: [index, gap, segment]."""
        order, ids = self._ngrams.order, np.array(segments).T
        gaps = len(ids) - 2
        windows = np.empty((order + len(self.marks), gaps, len(segments)), np.int64)
        # No n-gram reaches back past <s>, so any token will do as padding.
        ids = np.concatenate([np.full((order, len(segments)), self._unknown), ids])
        for index in range(order):
            windows[index] = ids[3 + index :][:gaps]  # from the first word's gap on
        windows[order:] = self._mark_ids[:, None, None]
        return windows


def _forward_backward(arcs: Floats) -> Floats:
    """Return the posterior of each event in each gap, over all paths: [segment, gap, event].

    No bit of a segment's result depends on the other segments. Each sum has the same terms in the
    same order, and scaling by a power of two is exact, however often it is done.
    """
    gaps, states, events, segments = arcs.shape
    # A gap's event is the last digit of the state after it. With one state, gaps are independent.
    through = _alpha_times_beta(arcs) if states > 1 else arcs
    mass = through.reshape(gaps, -1, events, segments).sum(axis=1).transpose(2, 0, 1).copy()
    posteriors: Floats = mass / mass.sum(axis=2, keepdims=True)
    return posteriors


def _alpha_times_beta(arcs: Floats) -> Floats:
    """Return the mass of the paths through each state after each gap: [gap, state, segment].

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
    """Return the mass in each state, at the start and after each gap. The largest is 1."""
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
    """Return how many steps may pass between rescalings before a mass could lose precision.

    A state's mass may be behind the largest by one step for each of its digits.
    """
    _, states, events, _ = arcs.shape
    decades_per_step = math.log10(events / arcs.min())
    return max(1, int(_DECADES / decades_per_step - math.log(states, events)))


def _mirrored(values: Floats, events: int) -> Floats:
    """Reverse the gaps of [gap, number, segment], and the digits of each number."""
    return values[::-1].take(_reversed_digits(values.shape[1], events), axis=1)


@cache
def _reversed_digits(count: int, base: int) -> Ids:
    return np.arange(count).reshape([base] * round(math.log(count, base))).T.ravel()


def best_paths(arcs: Floats, count: int) -> tuple[Ids, Floats]:
    """Return the likeliest paths, best first: their events, [path, gap], and their log scores.

    Here `arcs` is one segment's: [gap, state, event]. A beam of `count` is exact, because it ranks
    each partial path by its best possible completion.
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


def _count_events(arcs: Floats, count: int) -> Floats:
    """Return the posteriors, [gap, event], from the `count` best paths alone, as the paper does."""
    paths, scores = best_paths(arcs, count)
    weights = np.exp(scores - scores.max())
    mass = np.array([np.bincount(events, weights, arcs.shape[-1]) for events in paths.T])
    posteriors: Floats = mass / mass.sum(axis=1, keepdims=True)
    return posteriors
