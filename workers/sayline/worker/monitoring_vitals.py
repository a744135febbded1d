"""What a running worker knows of itself: the ground for its probes and its gauges."""

import math
import time
from collections.abc import Callable, Mapping, Sequence

from sayline.worker.settings import SILENT_SECONDS, STUCK_SECONDS
from sayline_schemas.streams import is_open


class Vitals:
    """Other threads read these, so a value is replaced and not changed in place, `states` aside."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self.clock = clock
        self.models: tuple[str, ...] = ()  # the ids, once they are warm
        self.turned_at = clock()  # the loop last came round
        self.answered_at = -math.inf  # a broker last answered
        self.lag: Mapping[int, int] = {}  # by partition, of those that are this worker's
        self.rebalances = 0
        self.lost_offsets = 0  # deleted from the input topic before the group had read them
        self.states: Mapping[str, bytes] = {}
        # By topic, partition and offset, when an open transaction was first seen there.
        self.held_since: Mapping[tuple[str, int, int], float] = {}
        self.stalled: Sequence[str] = ()  # the topics where a transaction has long been open
        self.offsets_withheld = False  # the broker would not say how far the group has got

    @property
    def open_streams(self) -> int:
        return sum(map(is_open, list(self.states.values())))  # no other thread runs during the copy

    @property
    def silence(self) -> float:
        """The seconds since a broker answered."""
        return self.clock() - self.answered_at

    def why_unhealthy(self) -> str | None:
        """A restart mends a stuck loop, and nothing else. The loop turns in an outage too."""
        if self.clock() - self.turned_at > STUCK_SECONDS:
            return f"the loop has not come round for {STUCK_SECONDS} s"
        return None

    def why_unready(self) -> str | None:
        if not self.models:
            return "the model is not warm yet"
        if self.silence > SILENT_SECONDS:
            return f"no broker has answered in the last {SILENT_SECONDS} s"
        if self.stalled or self.offsets_withheld:
            held = ", ".join(self.stalled) or "the group's offsets"
            return f"a transaction holds up {held}; if it hangs, run: sayline topics unblock"
        return None
