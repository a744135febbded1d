"""What came back of a load, and when."""

import math
import time
from array import array

import numpy as np

from sayline.replay.fields import fields_of
from sayline.worker.dead_letters import notes_on
from sayline.worker.transport import Record


class Tally:
    """Of `sent` messages, due at `rate` a second from now on. Times are in seconds."""

    def __init__(self, sent: int, rate: float) -> None:
        self.sent, self.rate, self.began = sent, rate, time.monotonic()
        self.latencies = array("d")
        self.errors = 0
        self.most_late = 0.0  # of the sender: if this is large, it was the bottleneck
        self._due: dict[bytes | None, float] = {}
        self._answered_at = self.began

    def expect(self, request: Record, due: float, now: float) -> None:
        self._due[request.key] = due
        self.most_late = max(self.most_late, now - due)

    def hear(self, answer: Record, now: float) -> None:
        """Others' answers, and repeats of ours, are passed over."""
        if (due := self._due.pop(answer.key, None)) is None:
            return
        if notes_on(answer) or "error" in fields_of(answer.value):
            self.errors += 1
        else:
            self.latencies.append(now - due)
            self._answered_at = now

    @property
    def unanswered(self) -> int:
        return self.sent - len(self.latencies) - self.errors

    @property
    def throughput(self) -> float:
        """Good answers a second, over the schedule or up to the last of them, if that is later."""
        return len(self.latencies) / max(self.sent / self.rate, self._answered_at - self.began)

    def percentile(self, percent: float) -> float:
        """A message with no good answer took for ever, so losing the slow ones gains nothing."""
        rank = math.ceil(self.sent * percent / 100)
        return float(np.sort(self.latencies)[rank - 1]) if rank <= len(self.latencies) else math.inf
