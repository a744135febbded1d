"""Membership of a consumer group: which partitions are ours, and how far each is done."""

import math
import time
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import Any

import structlog

from sayline.kafka.admin import Route, first_offsets, high_watermarks
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.library import Client, Membership, Offsets
from sayline.worker.settings import MAX_BATCH_BYTES, MAX_POLL_BYTES, STUCK_SECONDS
from sayline.worker.transport import Received

POSITION_SECONDS = 1

log = structlog.get_logger()


class Member:
    """A consumer that hands out records only from the group's last commit onwards.

    After any rebalance or failure it is not `in_place`, and has to `rewind` first.
    """

    def __init__(
        self, cluster: Cluster, client: Client, route: Route, name: str, max_batch: int
    ) -> None:
        self.committed: dict[int, int | None] = {}  # by partition, for those that are ours
        self.handled: Offsets = {}  # at least once: what the next commit may cover
        self.membership: Membership | None = None  # as it was when the last records were received
        self.caught_up = False
        self._topic, self._max_batch = route.input, max_batch
        self._starts: dict[int, int] = {}  # where the last rewind went
        self._rewound_in: Membership | None = None
        self._waiting: list[Received] = []  # polled, but too much for the last batch
        self._received: dict[int, int] = {}
        self._positioned_at = -math.inf
        settings = {
            "client_id": name,
            "group_id": route.group,
            "session_timeout_ms": 6_000,  # a dead worker's pause; a default broker allows no less
            "heartbeat_interval_ms": 500,  # members learn of a rebalance from a heartbeat
            "max_poll_interval_ms": STUCK_SECONDS * 1000,
            "fetch_max_wait_ms": 400,  # shorter costs CPU when idle; a new partition waits it out
        }
        self._subscription = client.subscription(cluster, route.input, settings)

    def join(self, last_offsets: Callable[[], Offsets]) -> None:
        self._subscription.join(last_offsets)

    @property
    def joined(self) -> bool:
        return self.membership is not None

    @property
    def in_place(self) -> bool:
        return self.joined and self._rewound_in == self.membership

    def receive(self, screen: Callable[[list[Received]], list[Received]]) -> list[Received]:
        """Take the next batch. `screen` sees each record once, and may mark it or leave it out."""
        room = self._max_batch - len(self._waiting)
        polled, self.membership = self._subscription.poll(room, wait=not self._waiting)
        if not self.in_place:
            self.lose_place()
            return []
        batch, self._waiting = _cut_to_size(self._waiting + screen(polled))
        is_full = sum(len(each.record.value) for each in polled) > MAX_POLL_BYTES
        self.caught_up = len(polled) < room and not is_full and not self._waiting
        self._received |= {each.partition: each.offset + 1 for each in batch}
        self._pass_markers()
        return batch

    def put_back(self, rest: Sequence[Received]) -> None:
        self._waiting, self.caught_up = [*rest, *self._waiting], False
        self._received |= {each.partition: each.offset for each in reversed(rest)}

    def lose_place(self) -> None:
        """Forget what was received since the last commit."""
        self._rewound_in, self.caught_up = None, False
        self._waiting, self._received, self.handled = [], {}, {}

    def group_offsets(self) -> dict[int, int | None]:
        """Ask for the group's commit in each partition that is ours."""
        return self._subscription.committed()

    def rewind(self, admin: Any, committed: dict[int, int | None]) -> set[int]:
        """Go to the group's commits or, where the topic does not have one, to its beginning.

        Return the partitions that stand where we had left them.
        """
        with trying_to(f"look up the offsets of {self._topic}"):
            firsts = first_offsets(admin, self._topic, committed)
            ends = high_watermarks(admin, self._topic, committed)
        self._starts = {
            n: offset if offset is not None and firsts[n] <= offset <= ends[n] else firsts[n]
            for n, offset in committed.items()
        }
        self._subscription.seek(self._starts)
        unmoved = {partition for partition, _ in committed.items() & self.committed.items()}
        self.committed, self._rewound_in = committed, self.membership
        generation = self.membership and self.membership.generation
        log.info("assigned", partitions=list(committed), generation=generation)
        return unmoved

    def pass_gaps(self) -> dict[int, int]:
        """Let the next commit cover what the rewind had to skip. Return its size by partition.

        A group that is new to a partition has lost nothing there.
        """
        self._received = dict(self._starts)
        return {
            partition: max(0, start - offset)
            for partition, start in self._starts.items()
            if (offset := self.committed[partition]) is not None and offset != start
        }

    def uncommitted(self) -> dict[int, int]:
        """The offsets that would mark all that was received as done."""
        return {
            partition: offset
            for partition, offset in self._received.items()
            if offset != self.committed[partition]
        }

    def commit(self) -> None:
        """Commit the offsets by themselves."""
        if offsets := self.uncommitted():
            self._subscription.commit(offsets)
        self.note_committed()

    def note_committed(self) -> None:
        self.committed, self._received, self.handled = self.committed | self._received, {}, {}

    def close(self) -> None:
        self._subscription.close()

    def _pass_markers(self) -> None:
        """Transaction markers take offsets too, and would count as lag for ever."""
        if self._waiting or time.monotonic() - self._positioned_at < POSITION_SECONDS:
            return
        self._positioned_at = time.monotonic()
        for partition in self.committed:
            if (position := self._subscription.position(partition)) is not None:
                self._received[partition] = position


def _cut_to_size(records: list[Received]) -> tuple[list[Received], list[Received]]:
    """A batch that outlasted a turn of the loop would be refused, and then the next one too."""
    sizes = accumulate(len(each.record.value) for each in records)
    count = max(1, sum(size <= MAX_BATCH_BYTES for size in sizes))
    return records[:count], records[count:]
