"""Comparing two recordings, turn by turn."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from sayline.replay.changes import DEFAULT_MAX_SHIFT, Change
from sayline.replay.turns import Answer, Place, Side, by_session, gaps_of, paired, word_columns
from sayline.worker.handlers import KINDS
from sayline.worker.transport import Received
from sayline_schemas.networks import EMPTY, Column


@dataclass(frozen=True)
class Turn:
    """A turn in both recordings. `shift` is the largest move of a mark's probability."""

    place: Place
    asked: str
    a: Answer | None
    b: Answer | None
    changes: tuple[Change, ...] = ()
    shift: float = 0

    @property
    def label(self) -> str:
        place = self.place
        if place.number is None:
            return "unreadable message"
        parts = [f"{'turn' if place.kind == 'nlg' else 'seq'} {place.number}"]
        parts += [f"column {place.column}"] * bool(place.column) + ["partial"] * place.partial
        return ", ".join(parts)

    @property
    def time(self) -> float:
        """When it was answered."""
        return next(answer.time for answer in (self.a, self.b) if answer)


@dataclass(frozen=True)
class Session:
    id: str
    turns: Sequence[Turn]


def sessions_of(recording: Iterable[Received]) -> Iterator[Session]:
    """One recording by itself, as side `b`."""
    for session, [entries] in by_session(recording):
        side = Side(entries)
        turns = [Turn(at, side.asked(at) or "", None, each) for at, each in side.answers.items()]
        yield Session(session, turns)


def compare(
    a: Iterable[Received], b: Iterable[Received], max_shift: float = DEFAULT_MAX_SHIFT
) -> Iterator[Session]:
    topics: set[str] = set()

    def noted(entry: Received) -> Received:
        topics.add(entry.record.topic)
        return entry

    for session, [in_a, in_b] in by_session(map(noted, a), map(noted, b)):
        turns = _turns(Side(in_a), Side(in_b), topics, max_shift)
        yield Session(session, sorted(turns, key=_order))


def _order(turn: Turn) -> tuple[bool, float]:
    """Each recording has its own clock, so what only `b` has goes last."""
    return turn.a is None, turn.time


def _turns(a: Side, b: Side, topics: set[str], max_shift: float) -> Iterator[Turn]:
    # Where a kind's requests were not recorded at all, every answer would seem early.
    unrecorded = {name for name, kind in KINDS.items() if kind.input_topic not in topics}
    early = {place for place in a.early | b.early if place.kind not in unrecorded}
    before, after = paired(a, b)
    shared = before.keys() & after.keys()
    for place in before | after:
        asked = next((each for each in (a.asked(place), b.asked(place)) if each is not None), None)
        # A recording may begin between a request and its answer. No replay could have that one.
        if asked is not None or place in shared or place not in early:
            turn = Turn(place, asked or "", before.get(place), after.get(place))
            yield _judged(turn, max_shift)


def _judged(turn: Turn, max_shift: float) -> Turn:
    a, b = turn.a, turn.b
    if a is None or b is None:
        return replace(turn, changes=(Change.ERROR if turn.place.failed else Change.MISSING,))
    if (a.error and a.error.code) != (b.error and b.error.code):
        return replace(turn, changes=(Change.ERROR,))
    if word_columns(a.columns) != word_columns(b.columns):
        return replace(turn, changes=(Change.WORDS,))
    shift = _largest_shift(_marks(a.columns), _marks(b.columns))
    found = {
        Change.MARKS if a.columns else Change.WORDING: a.text != b.text,
        Change.SOURCE: a.source != b.source,
        Change.PROBABILITY: shift > max_shift,
    }
    return replace(turn, changes=tuple(filter(found.get, found)), shift=shift)


def _marks(columns: Sequence[Column]) -> dict[tuple[int, str], float]:
    """Each mark's probability, by its gap."""
    return {
        (gap, mark): probability
        for gap, its_columns in gaps_of(columns).items()
        for column in its_columns
        for mark, probability in column.arcs
        if mark != EMPTY
    }


def _largest_shift(a: dict[tuple[int, str], float], b: dict[tuple[int, str], float]) -> float:
    return max((abs(a.get(mark, 0) - b.get(mark, 0)) for mark in a | b), default=0)


# What a comparison comes to, and whether it passes.

_STEP = 1.01  # latencies are counted in steps of 1%, so that a long recording needs no more memory
_LEAST_SECONDS = 1e-6


@dataclass
class Totals:
    """Of one recording."""

    answers: int = 0
    errors: int = 0
    templates: int = 0
    models: set[str] = field(default_factory=set)
    _latencies: Counter[int] = field(default_factory=Counter)

    def add(self, answer: Answer) -> None:
        self.answers += 1
        self.errors += answer.error is not None
        self.templates += answer.source == "template"
        if answer.model:
            self.models.add(answer.model)
        if answer.latency is not None:
            self._latencies[round(math.log(max(answer.latency, _LEAST_SECONDS), _STEP))] += 1

    def latency(self, share: float) -> float | None:
        """The seconds within which this share of the answers came."""
        left = share * self._latencies.total()
        for step, count in sorted(self._latencies.items()):
            if (left := left - count) <= 0:
                return _STEP**step
        return None


@dataclass
class Summary:
    """Counts over the sessions that were added. `ignored` changes make no turn a changed one."""

    ignored: Collection[Change] = ()
    sessions: int = 0
    turns: int = 0
    changed: int = 0
    changes: Counter[Change] = field(default_factory=Counter)
    largest_shift: float = 0
    a: Totals = field(default_factory=Totals)
    b: Totals = field(default_factory=Totals)

    def add(self, session: Session) -> None:
        self.sessions += 1
        for turn in session.turns:
            self.turns += 1
            self.changed += self.counts(turn)
            self.changes.update(turn.changes)
            self.largest_shift = max(self.largest_shift, turn.shift)
            for totals, answer in ((self.a, turn.a), (self.b, turn.b)):
                if answer:
                    totals.add(answer)

    def counts(self, turn: Turn) -> bool:
        """Whether a turn is a changed one."""
        return any(change not in self.ignored for change in turn.changes)

    def faults(self, max_changed: float, max_slowdown: float | None) -> list[str]:
        """Why the gate fails. The limits are a share of the turns, and seconds at the p95."""
        faults = []
        if self.changed > max_changed * self.turns:
            faults.append(f"{self.changed:,} of {self.turns:,} turns changed")
        if max_slowdown is None:
            return faults
        before, after = self.a.latency(0.95), self.b.latency(0.95)
        if before is None or after is None:
            faults.append("the latency is unknown, since no answer follows its request")
        elif after - before > max_slowdown:
            faults.append(f"the p95 latency rose by {(after - before) * 1000:,.1f} ms")
        return faults
