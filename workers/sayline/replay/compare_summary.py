"""What a comparison comes to, and whether it passes."""

import math
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field

from sayline.replay.compare import Session, Turn
from sayline.replay.compare_changes import Change
from sayline.replay.turns import Answer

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
