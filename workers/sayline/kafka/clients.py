"""The producer and the consumer that workers use, apart from the library that is under them.

`kafka_python.py` and `librdkafka.py` each fill in the abstract methods. Every call gives up in
time, and raises `TransportError` or `InputError`. Settings are named as in kafka-python.
"""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

from sayline.kafka.config import Cluster
from sayline.kafka.reader import POLL_MS
from sayline.worker.settings import MAX_BATCH_BYTES, MAX_POLL_BYTES
from sayline.worker.transport import Headers, Received, Record

MAX_UNCONFIRMED = 1_000  # records; kafka-python's own buffer has no bound
MAX_HELD_BYTES = 8 * MAX_POLL_BYTES  # past this, polled records are dropped and read again later
POSITION_SECONDS = 1
FETCH_SECONDS = 0.003  # about how long brokers take to answer a fetch
LATE_FETCH_MS = 25  # how much longer a batch that is not empty waits for one

Settings = Mapping[str, object]
Offsets = Mapping[int, int]  # by partition


class Producer(ABC):
    """An idempotent producer: its retries neither repeat nor reorder a key's records.

    It places keys as Java does. `client` is the library's own producer.
    """

    client: Any
    _unconfirmed = 0

    def write(self, records: Iterable[Record]) -> int:
        """Send each record as it comes, and return their count once the broker has them all."""
        count = 0
        try:
            for record in records:
                self.send(record.topic, record.key, record.value, record.headers)
                count += 1
        finally:  # what came before a bad line of a file is sent all the same
            self.confirm()
        return count

    def send(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        headers: Headers = (),
        partition: int | None = None,
    ) -> None:
        """Start sending a record. It is not safe before `confirm`."""
        self._produce(topic, key, value, headers, partition)
        self._unconfirmed += 1
        if self._unconfirmed >= MAX_UNCONFIRMED:
            self.confirm()

    def confirm(self) -> None:
        """Wait for all that was sent, and raise if any of it failed, now or earlier."""
        self._unconfirmed = 0
        self._flush()

    @abstractmethod
    def init_transactions(self) -> None:
        """Take over the transactional id. This aborts what an earlier holder left open."""

    @abstractmethod
    def begin_transaction(self) -> None: ...

    @abstractmethod
    def send_offsets(self, topic: str, offsets: Offsets, membership: "Membership") -> None:
        """Add a member's offsets to the transaction. The broker refuses those of a former one."""

    @abstractmethod
    def commit_transaction(self) -> None: ...

    @abstractmethod
    def close(self) -> None:
        """Close at once, and drop whatever is not confirmed."""

    @abstractmethod
    def _produce(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        headers: Headers,
        partition: int | None,
    ) -> None: ...

    @abstractmethod
    def _flush(self) -> None: ...


@dataclass(frozen=True, slots=True)
class Membership:
    """A consumer's standing in its group. After a rebalance or a lost position it is unequal."""

    generation: int
    metadata: Any  # the library's own, by which the broker recognises a former member
    positions_lost: int = 0  # how often the topic did not have the offset that was to be read next


class Consumer(ABC):
    """A group's consumer of one topic. It reads committed records, and commits nothing unasked.

    It hands out records only from the group's last commit onwards. After a rebalance or a failure
    it is not `is_positioned`, and hands out none until `rewind` has been called.
    """

    def __init__(self, topic: str) -> None:
        self.topic = topic
        self.committed: dict[int, int | None] = {}  # by partition, for those that are ours
        self.membership: Membership | None = None  # as it was at the last poll
        self.is_caught_up = False
        self._positioned_in: Membership | None = None
        self._waiting: list[Received] = []  # polled, but not yet handed out
        self._next_offsets: dict[int, int] = {}  # after the records that were handed out
        self._markers_passed_at = -math.inf

    @property
    def is_positioned(self) -> bool:
        return self.membership is not None and self._positioned_in == self.membership

    @property
    def must_rewind(self) -> bool:
        """Whether it has its partitions, but does not stand at the group's last commit."""
        return self.membership is not None and not self.is_positioned

    def receive(
        self, max_batch: int, screen: Callable[[list[Received]], list[Received]], linger: float
    ) -> list[Received]:
        """Return the next batch. `screen` sees each record once, and may change it or drop it."""
        held = sum(each.record.size for each in self._waiting)
        # Only a poll keeps us in the group, and it cannot ask for less than one record.
        limit = 1 if held > MAX_POLL_BYTES else max_batch - len(self._waiting)
        if linger:
            polled = self._poll_after(linger, limit)
        else:
            polled, self.membership = self._poll(limit, 0 if self._waiting else POLL_MS)
        if not self.is_positioned or held > MAX_HELD_BYTES:
            self.discard_uncommitted()
            return []
        batch, self._waiting = _cut_to_size(self._waiting + screen(polled))
        is_full = sum(each.record.size for each in polled) > MAX_POLL_BYTES
        self.is_caught_up = len(polled) < limit and not is_full and not self._waiting
        self._next_offsets |= {each.partition: each.offset + 1 for each in batch}
        self._pass_markers()
        return batch

    def put_back(self, rest: Sequence[Received]) -> None:
        """Take back the end of the last batch, to hand it out again next."""
        self._waiting, self.is_caught_up = [*rest, *self._waiting], False
        self._next_offsets |= {each.partition: each.offset for each in reversed(rest)}

    def uncommitted_offsets(self) -> dict[int, int]:
        """Return the offsets that would mark all that was handed out as done."""
        return {
            partition: offset
            for partition, offset in self._next_offsets.items()
            if offset != self.committed[partition]
        }

    def note_committed(self) -> None:
        self.committed, self._next_offsets = self.committed | self._next_offsets, {}

    def discard_uncommitted(self) -> None:
        """Forget what was received since the last commit. It comes again after `rewind`."""
        self._positioned_in, self.is_caught_up = None, False
        self._waiting, self._next_offsets = [], {}

    def rewind(self, committed: dict[int, int | None], starts: Offsets) -> None:
        """Take these as the group's commits, and read on from `starts`."""
        self._seek(starts)
        self.committed, self._positioned_in = committed, self.membership

    def skip_to(self, offsets: Offsets) -> None:
        """Let the next commit cover all that lies before these offsets."""
        self._next_offsets = dict(offsets)

    def _poll_after(self, seconds: float, limit: int) -> list[Received]:
        """Sleep, and then return all that has come meanwhile.

        That takes two polls. The first has only what was fetched before the sleep, and starts a
        new fetch from each broker. To poll all along would cost more than the messages do.
        """
        time.sleep(max(0, seconds - FETCH_SECONDS))
        early, self.membership = self._poll(limit, 0)
        if len(early) == limit:
            return early
        time.sleep(min(seconds, FETCH_SECONDS))
        late, self.membership = self._poll(limit - len(early), LATE_FETCH_MS if early else POLL_MS)
        return early + late

    def _pass_markers(self) -> None:
        """Move past transaction markers. They take offsets too, and would count as lag for ever."""
        if self._waiting or time.monotonic() - self._markers_passed_at < POSITION_SECONDS:
            return
        self._markers_passed_at = time.monotonic()
        for partition in self.committed:
            if (position := self._position(partition)) is not None:
                self._next_offsets[partition] = position

    @abstractmethod
    def join(self, last_offsets: Callable[[], Offsets]) -> None:
        """Join the group. Try to commit `last_offsets` whenever the partitions are given up."""

    @abstractmethod
    def group_offsets(self) -> dict[int, int | None]:
        """Ask for the group's commit in each of our partitions. Call `rewind` after it."""

    @abstractmethod
    def commit(self, offsets: Offsets) -> None:
        """Commit offsets outside a transaction."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _poll(self, limit: int, milliseconds: int) -> tuple[list[Received], Membership | None]:
        """Return what has come, and the membership: None while the group is rebalancing."""

    @abstractmethod
    def _seek(self, offsets: Offsets) -> None:
        """Read on from these offsets. If the topic lacks one, take no other in its place."""

    @abstractmethod
    def _position(self, partition: int) -> int | None:
        """Return the offset after all that was polled, markers included, if it is known."""


def _cut_to_size(records: list[Received]) -> tuple[list[Received], list[Received]]:
    """Split off a batch of at most MAX_BATCH_BYTES, or of one record, and return it and the rest.

    Kafka removes a consumer that polls too late, so a batch must not take too long.
    """
    sizes = accumulate(each.record.size for each in records)
    count = max(1, sum(size <= MAX_BATCH_BYTES for size in sizes))
    return records[:count], records[count:]


@dataclass(frozen=True)
class Library:
    """A client library's classes. A producer takes the cluster, and its settings as keywords."""

    consumer: Callable[[Cluster, str, Settings], Consumer]
    producer: Callable[..., Producer]
