"""Membership of a consumer group: which partitions are ours, and how far each is done."""

import math
import time
from itertools import accumulate

import structlog

from sayline.runtime.kafka.client import Client, Membership
from sayline.runtime.kafka.cluster import Cluster
from sayline.runtime.kafka.route import Route
from sayline.runtime.limits import MAX_BATCH_BYTES, STUCK_SECONDS
from sayline.runtime.transport import Received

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
        self.membership: Membership | None = None  # as it was when the last records were received
        self.caught_up = False
        self._max_batch = max_batch
        self._rewound_in: Membership | None = None
        self._done: dict[int, int] = {}
        self._positioned_at = -math.inf
        settings = {
            "client_id": name,
            "group_id": route.group,
            "session_timeout_ms": 6_000,  # a dead worker's pause; a default broker allows no less
            "heartbeat_interval_ms": 500,  # members learn of a rebalance from a heartbeat
            "max_poll_interval_ms": STUCK_SECONDS * 1000,
            "fetch_max_wait_ms": 400,  # shorter costs CPU when idle; a new partition waits it out
        }
        self._subscription = client.subscription(cluster, route.input, max_batch, settings)

    def join(self) -> None:
        self._subscription.join()

    @property
    def joined(self) -> bool:
        return self.membership is not None

    @property
    def in_place(self) -> bool:
        return self.joined and self._rewound_in == self.membership

    def receive(self) -> list[Received]:
        batch, self.membership = self._subscription.poll()
        if not self.in_place:
            self.lose_place()
            return []
        self.caught_up = len(batch) < self._max_batch
        batch = self._cut_to_size(batch)
        self._done |= {each.partition: each.offset + 1 for each in batch}
        self._pass_markers()
        return batch

    def lose_place(self) -> None:
        """Forget what was received since the last commit."""
        self._rewound_in, self._done, self.caught_up = None, {}, False

    def rewind(self) -> set[int]:
        """Go to the group's commits. Return the partitions that stand where we had left them."""
        committed = self._subscription.rewind()
        unmoved = {partition for partition, _ in committed.items() & self.committed.items()}
        self.committed, self._rewound_in = committed, self.membership
        generation = self.membership and self.membership.generation
        log.info("assigned", partitions=list(committed), generation=generation)
        return unmoved

    def uncommitted(self) -> dict[int, int]:
        """The offsets that would mark all that was received as done."""
        return {
            partition: offset
            for partition, offset in self._done.items()
            if offset != self.committed[partition]
        }

    def commit(self) -> None:
        """Commit the offsets by themselves."""
        if offsets := self.uncommitted():
            self._subscription.commit(offsets)
        self.note_committed()

    def note_committed(self) -> None:
        self.committed, self._done = {**self.committed, **self._done}, {}

    def close(self) -> None:
        self._subscription.close()

    def _cut_to_size(self, batch: list[Received]) -> list[Received]:
        """A batch that outlasted a turn of the loop would be refused, and then the next one too."""
        sizes = accumulate(len(each.record.value) for each in batch)
        count = max(1, sum(size <= MAX_BATCH_BYTES for size in sizes))
        for partition, offset in {e.partition: e.offset for e in reversed(batch[count:])}.items():
            self._subscription.seek(partition, offset)
            self.caught_up = False
        return batch[:count]

    def _pass_markers(self) -> None:
        """Transaction markers take offsets too, and would count as lag for ever."""
        if time.monotonic() - self._positioned_at < POSITION_SECONDS:
            return
        self._positioned_at = time.monotonic()
        for partition in self.committed:
            if (position := self._subscription.position(partition)) is not None:
                self._done[partition] = position
