"""Comparing two recordings, turn by turn."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from sayline.replay.compare_changes import DEFAULT_MAX_SHIFT, Change
from sayline.replay.turns import Answer, Place, Side
from sayline.replay.turns_by_session import by_session
from sayline.replay.turns_columns import gaps_of, word_columns
from sayline.replay.turns_pairing import paired
from sayline.worker.handlers_kinds import KINDS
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
