"""Membership of a consumer group: which partitions are ours, and how far each is done."""

import math
import time
from contextlib import suppress
from itertools import accumulate
from typing import Any

import structlog
from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError
from kafka.structs import MemberState

from sayline.runtime.kafka.cluster import Cluster, trying_to
from sayline.runtime.kafka.defects import fresh_committed_offset, within
from sayline.runtime.kafka.reader import open_consumer, poll
from sayline.runtime.kafka.route import Route
from sayline.runtime.limits import CALL_SECONDS, MAX_BATCH_BYTES, STUCK_SECONDS
from sayline.runtime.transport import Received

LEAVE_SECONDS = 2
POSITION_SECONDS = 1

log = structlog.get_logger()


class Member:
    """A consumer that hands out records only from the group's last commit onwards.

    After any rebalance or failure it is not `in_place`, and has to `rewind` first.
    """

    def __init__(self, cluster: Cluster, route: Route, name: str, max_batch: int) -> None:
        self.committed: dict[int, int | None] = {}  # by partition, for those that are ours
        self.membership: Any = None  # as it was when the last records were received
        self.caught_up = False
        self._topic, self._max_batch = route.input, max_batch
        self._rewound_in: tuple[int, str] | None = None
        self._done: dict[int, int] = {}
        self._positioned_at = -math.inf
        self._consumer = open_consumer(
            cluster,
            client_id=name,
            group_id=route.group,
            max_poll_records=max_batch,
            session_timeout_ms=6_000,  # a dead worker's pause; a default broker allows no less
            heartbeat_interval_ms=500,  # members learn of a rebalance from a heartbeat
            max_poll_interval_ms=STUCK_SECONDS * 1000,
            fetch_max_wait_ms=400,  # shorter costs CPU when idle; a new partition waits it out
        )

    def join(self) -> None:
        with trying_to(f"subscribe to {self._topic}"):
            self._consumer.subscribe([self._topic])
            self._consumer.partitions_for_topic(self._topic)  # or the first join assigns nothing

    @property
    def joined(self) -> bool:
        return self.membership is not None and self.membership.state == MemberState.STABLE

    @property
    def in_place(self) -> bool:
        return self.joined and self._rewound_in == self._generation

    def receive(self) -> list[Received]:
        batch = poll(self._consumer)
        # Taken any later, it could be a newer membership, and pass a stale batch for fresh.
        self.membership = self._consumer.group_metadata()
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
        committed: dict[int, int | None] = {}
        with trying_to("read the group's offsets, which a hanging transaction can prevent"):
            for each in sorted(self._consumer.assignment()):
                offset = fresh_committed_offset(self._consumer, each, CALL_SECONDS)
                committed[each.partition] = offset
                if offset is None:
                    self._consumer.seek_to_beginning(each)
                else:
                    self._consumer.seek(each, offset)
        unmoved = {partition for partition, _ in committed.items() & self.committed.items()}
        self.committed, self._rewound_in = committed, self._generation
        log.info("assigned", partitions=list(committed), generation=self.membership.generation_id)
        return unmoved

    def uncommitted(self) -> dict[Any, Any]:
        """The offsets that would mark all that was received as done."""
        return {
            TopicPartition(self._topic, partition): OffsetAndMetadata(offset)
            for partition, offset in self._done.items()
            if offset != self.committed[partition]
        }

    def commit(self) -> None:
        """Commit the offsets by themselves."""
        if offsets := self.uncommitted():
            with trying_to("commit"):
                self._consumer.commit(offsets, timeout_ms=CALL_SECONDS * 1000)
        self.note_committed()

    def note_committed(self) -> None:
        self.committed, self._done = {**self.committed, **self._done}, {}

    def close(self) -> None:
        with suppress(KafkaError):  # without a goodbye, the session just times out
            within(2 * LEAVE_SECONDS, lambda: self._consumer.close(timeout_ms=LEAVE_SECONDS * 1000))

    @property
    def _generation(self) -> tuple[int, str]:
        return self.membership.generation_id, self.membership.member_id

    def _cut_to_size(self, batch: list[Received]) -> list[Received]:
        """A batch that outlasted a turn of the loop would be refused, and then the next one too."""
        sizes = accumulate(len(each.record.value) for each in batch)
        count = max(1, sum(size <= MAX_BATCH_BYTES for size in sizes))
        for partition, offset in {e.partition: e.offset for e in reversed(batch[count:])}.items():
            self._consumer.seek(TopicPartition(self._topic, partition), offset)
            self.caught_up = False
        return batch[:count]

    def _pass_markers(self) -> None:
        """Transaction markers take offsets too, and would count as lag for ever."""
        if time.monotonic() - self._positioned_at < POSITION_SECONDS:
            return
        self._positioned_at = time.monotonic()
        with trying_to("read"):
            for partition in self.committed:
                position = self._consumer.position(TopicPartition(self._topic, partition), 0)
                if position is not None:
                    self._done[partition] = position
