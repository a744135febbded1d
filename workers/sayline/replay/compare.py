"""Comparing two recordings turn by turn, and summing up the differences."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from sayline.replay.changes import DEFAULT_MAX_SHIFT, Change
from sayline.replay.turns import Answer, Side, TurnId, by_session, gaps_of, paired, word_columns
from sayline.worker.handlers import KINDS
from sayline.worker.transport import Received
from sayline_schemas.networks import EMPTY, Column

_LATENCY_STEP = 1.01  # latencies are counted in 1% steps, so that memory stays flat
_MIN_LATENCY = 1e-6


@dataclass(frozen=True)
class Turn:
    """A turn in both recordings. `shift` is the largest move of a mark's probability."""

    id: TurnId
    asked: str
    a: Answer | None
    b: Answer | None
    changes: tuple[Change, ...] = ()
    shift: float = 0

    @property
    def label(self) -> str:
        if self.id.number is None:
            return "unreadable message"
        parts = [f"{'turn' if self.id.kind == 'nlg' else 'seq'} {self.id.number}"]
        parts += [f"column {self.id.column}"] * bool(self.id.column) + ["partial"] * self.id.partial
        return ", ".join(parts)

    @property
    def time(self) -> float:
        """When it was answered, in `a` if that has an answer."""
        return next(answer.time for answer in (self.a, self.b) if answer)


@dataclass(frozen=True)
class Session:
    id: str
    turns: Sequence[Turn]


def compare(
    a: Iterable[Received], b: Iterable[Received], max_shift: float = DEFAULT_MAX_SHIFT
) -> Iterator[Session]:
    """Yield each session, with its turns in both recordings and how they differ."""
    topics: set[str] = set()

    def noted(entry: Received) -> Received:
        topics.add(entry.record.topic)
        return entry

    for session, [in_a, in_b] in by_session(map(noted, a), map(noted, b)):
        turns = _turns(Side(in_a), Side(in_b), topics, max_shift)
        yield Session(session, sorted(turns, key=_order))


def sessions_of(recording: Iterable[Received]) -> Iterator[Session]:
    """Yield the sessions of one recording, as side `b` with no side `a`."""
    for session, [entries] in by_session(recording):
        side = Side(entries)
        turns = [Turn(at, side.asked(at) or "", None, each) for at, each in side.answers.items()]
        yield Session(session, turns)


def _order(turn: Turn) -> tuple[bool, float]:
    """Sort by time, with the turns that only `b` has last: each recording has its own clock."""
    return turn.a is None, turn.time


def _turns(a: Side, b: Side, topics: set[str], max_shift: float) -> Iterator[Turn]:
    """Yield a session's turns, except answers to requests from before the recording began.

    No replay could give those. But a kind with no recorded request keeps all its answers.
    """
    unrecorded = {name for name, kind in KINDS.items() if kind.input_topic not in topics}
    early = {turn_id for turn_id in a.early | b.early if turn_id.kind not in unrecorded}
    before, after = paired(a, b)
    shared = before.keys() & after.keys()
    for turn_id in before | after:
        asked = next(
            (each for each in (a.asked(turn_id), b.asked(turn_id)) if each is not None), None
        )
        if asked is not None or turn_id in shared or turn_id not in early:
            turn = Turn(turn_id, asked or "", before.get(turn_id), after.get(turn_id))
            yield _with_changes(turn, max_shift)


def _with_changes(turn: Turn, max_shift: float) -> Turn:
    """Return the turn with its `changes` and `shift` filled in."""
    a, b = turn.a, turn.b
    if a is None or b is None:
        return replace(turn, changes=(Change.ERROR if turn.id.failed else Change.MISSING,))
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
    """Return each mark's probability, by gap and mark."""
    return {
        (gap, mark): probability
        for gap, its_columns in gaps_of(columns).items()
        for column in its_columns
        for mark, probability in column.arcs
        if mark != EMPTY
    }


def _largest_shift(a: dict[tuple[int, str], float], b: dict[tuple[int, str], float]) -> float:
    return max((abs(a.get(mark, 0) - b.get(mark, 0)) for mark in a | b), default=0)


@dataclass
class Totals:
    """Counts over the answers of one recording."""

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
            self._latencies[round(math.log(max(answer.latency, _MIN_LATENCY), _LATENCY_STEP))] += 1

    def latency(self, share: float) -> float | None:
        """Return the seconds within which this share of the answers came, if known."""
        left = share * self._latencies.total()
        for step, count in sorted(self._latencies.items()):
            if (left := left - count) <= 0:
                return _LATENCY_STEP**step
        return None


@dataclass
class Summary:
    """Counts over the sessions that were added. A turn with only `ignored` changes is unchanged."""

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
            self.changed += self.is_changed(turn)
            self.changes.update(turn.changes)
            self.largest_shift = max(self.largest_shift, turn.shift)
            for totals, answer in ((self.a, turn.a), (self.b, turn.b)):
                if answer:
                    totals.add(answer)

    def is_changed(self, turn: Turn) -> bool:
        """Whether a turn has a change that is not ignored."""
        return any(change not in self.ignored for change in turn.changes)

    def failures(self, max_changed: float, max_slowdown: float | None) -> list[str]:
        """Return a sentence for each limit that is exceeded.

        `max_changed` is a share of the turns, and `max_slowdown` is in seconds of p95 latency.
        """
        failures = []
        if self.changed > max_changed * self.turns:
            failures.append(f"{self.changed:,} of {self.turns:,} turns changed")
        if max_slowdown is None:
            return failures
        before, after = self.a.latency(0.95), self.b.latency(0.95)
        if before is None or after is None:
            failures.append("the latency is unknown, since no answer follows its request")
        elif after - before > max_slowdown:
            failures.append(f"the p95 latency rose by {(after - before) * 1000:,.1f} ms")
        return failures
