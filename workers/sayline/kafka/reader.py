"""Reading committed records."""

import heapq
import math
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition

from sayline.kafka.admin import count_partitions, high_watermarks
from sayline.kafka.config import Cluster, trying_to
from sayline.worker.settings import SILENT_SECONDS
from sayline.worker.transport import Received, Record, TransportError

# A poll returns as soon as there is a record. It may not be much shorter than this, since
# kafka-python discards a group join that finishes between two polls.
POLL_MS = 500
LOOK_SECONDS = 0.05
FETCH_BYTES = 4 * 2**20  # of each broker at a time, and so the memory that a backlog takes


def open_consumer(
    cluster: Cluster, isolation_level: str = "read_committed", **settings: object
) -> Any:
    """A consumer that starts at the beginning, and commits nothing unasked."""
    return cluster.connect(
        KafkaConsumer,
        enable_auto_commit=False,
        isolation_level=isolation_level,
        fetch_max_bytes=FETCH_BYTES,
        metrics_enabled=False,
        **{"auto_offset_reset": "earliest", **settings},
    )


def poll(consumer: Any, milliseconds: int = POLL_MS, limit: int | None = None) -> list[Received]:
    """Take what is waiting."""
    with trying_to("read"):
        partitions = consumer.poll(milliseconds, limit)
    return [_received(record) for records in partitions.values() for record in records]


def read_topic(cluster: Cluster, topic: str, *, follow: bool) -> Generator[Received, None, None]:
    """Yield what a topic holds and, with `follow`, what comes after, without joining a group."""
    counts = count_partitions(cluster, [topic])
    partitions = [TopicPartition(topic, number) for number in range(counts[topic])]
    with (
        closing(open_consumer(cluster, fetch_max_wait_ms=100)) as consumer,
        trying_to(f"read {topic}"),
    ):
        consumer.assign(partitions)
        while follow:
            yield from poll(consumer)
        wait_for_transactions(cluster, consumer, counts)
        yield from read_to_the_end(consumer, partitions)


def wait_for_transactions(cluster: Cluster, consumer: Any, counts: Mapping[str, int]) -> None:
    """An open transaction hides all that follows it in a partition, committed or not."""
    with closing(cluster.connect(KafkaAdminClient)) as admin, trying_to("read"):
        written = {
            TopicPartition(topic, number): end
            for topic, count in counts.items()
            for number, end in high_watermarks(admin, topic, range(count)).items()
        }
        deadline = time.monotonic() + SILENT_SECONDS
        while time.monotonic() < deadline:
            ends = consumer.end_offsets(list(written))
            if not (held := [each for each, end in written.items() if ends[each] < end]):
                return
            time.sleep(LOOK_SECONDS)
    raise TransportError(
        f"{held[0].topic}: a transaction has been open for {SILENT_SECONDS} s, and hides the"
        " messages after it; try again once it has ended"
    )


def read_to_the_end(consumer: Any, partitions: list[Any]) -> Iterator[Received]:
    ends = consumer.end_offsets(partitions)
    while is_behind(consumer, ends):
        if not (batch := poll(consumer)):
            consumer.end_offsets(partitions)  # raises if the broker is gone; a poll never does
        yield from batch


def is_behind(consumer: Any, ends: dict[Any, int]) -> bool:
    """Transaction markers take offsets too: the position reaches the end, a record may not."""
    return any((consumer.position(each, POLL_MS) or 0) < end for each, end in ends.items())


def _received(record: Any) -> Received:
    # Other clients can write a null value or header, which kafka-python could not write back.
    headers = tuple((name, value or b"") for name, value in record.headers)
    return Received(
        Record(record.topic, record.key, record.value or b"", headers),
        record.partition,
        record.offset,
        record.timestamp / 1000,
    )


# Looking back in a topic, from a time or an offset.


def read_since(cluster: Cluster, topic: str, time: float) -> Iterator[Received]:
    """Yield each partition's records from its first of that time or later, committed or not."""
    count = count_partitions(cluster, [topic])[topic]
    times = {TopicPartition(topic, number): max(0, int(time * 1000)) for number in range(count)}
    with _consumer(cluster, topic) as consumer:
        found = consumer.offsets_for_times(times)
        if starts := {partition: first.offset for partition, first in found.items() if first}:
            yield from _read_from(consumer, starts)


def record_at(cluster: Cluster, topic: str, partition: int, offset: int) -> Record | None:
    """The record at an offset, unless the topic no longer has it."""
    if partition >= count_partitions(cluster, [topic])[topic]:
        return None
    with _consumer(cluster, topic) as consumer:
        first = next(_read_from(consumer, {TopicPartition(topic, partition): offset}), None)
    return first.record if first and first.offset == offset else None


@contextmanager
def _consumer(cluster: Cluster, topic: str) -> Iterator[Any]:
    # Uncommitted, or a worker's open transaction would hide all that was written after it began.
    consumer = open_consumer(cluster, isolation_level="read_uncommitted", fetch_max_wait_ms=100)
    with closing(consumer), trying_to(f"read {topic}"):
        yield consumer


def _read_from(consumer: Any, starts: dict[Any, int]) -> Iterator[Received]:
    consumer.assign([*starts])
    for partition, offset in starts.items():
        consumer.seek(partition, offset)
    yield from read_to_the_end(consumer, [*starts])


# Reading several topics as one, in order of time, without joining a group.

PARTITION_FETCH_BYTES = 2**18  # for each partition, and all of them are in memory at once
LATE_IN_A_ROW = 1_000  # messages after a range's end; fewer may be one sender's fast clock


class Timeline:
    """Each partition keeps its own order, even where its timestamps do not rise."""

    def __init__(self, cluster: Cluster, topics: Sequence[str], since: float) -> None:
        counts = count_partitions(cluster, topics)
        self._cluster, self._counts = cluster, counts
        partitions = [TopicPartition(t, number) for t in topics for number in range(counts[t])]
        self._waiting: dict[Any, deque[Received]] = {each: deque() for each in partitions}
        self._consumer = open_consumer(
            cluster, fetch_max_wait_ms=10, max_partition_fetch_bytes=PARTITION_FETCH_BYTES
        )
        with trying_to("read"):
            self._consumer.assign(partitions)
            # The ends come first, or a record that is written in between would be passed over.
            ends = self._consumer.end_offsets(partitions)
            times = dict.fromkeys(partitions, int(max(0, since) * 1000))
            for each, first in self._consumer.offsets_for_times(times).items():
                self._consumer.seek(each, first.offset if first else ends[each])

    def catch_up(self, until: float = math.inf) -> Iterator[Received]:
        """Yield what is committed and new. A partition is left once it is well past `until`."""
        with trying_to("read"):
            ends = self._consumer.end_offsets(list(self._waiting))
            partitions = (_up_to(until, self._read(each, end)) for each, end in ends.items())
            yield from heapq.merge(*partitions, key=lambda received: received.time)

    def wait_for_transactions(self) -> None:
        wait_for_transactions(self._cluster, self._consumer, self._counts)

    def close(self) -> None:
        self._consumer.close()

    def _read(self, partition: Any, end: int) -> Iterator[Received]:
        waiting = self._waiting[partition]
        while True:
            while waiting and waiting[0].offset < end:
                yield waiting[0]  # it stays until it is taken, since the merge may fail first
                waiting.popleft()
            if waiting or (self._consumer.position(partition, POLL_MS) or 0) >= end:
                return
            self._fetch()

    def _fetch(self) -> None:
        """Only for the partitions that have run dry, so that memory stays flat."""
        self._consumer.pause(*(each for each, its in self._waiting.items() if its))
        self._consumer.resume(*(each for each, its in self._waiting.items() if not its))
        if not (batch := poll(self._consumer, milliseconds=50)):
            self._consumer.end_offsets(list(self._waiting))  # raises if the broker is gone
        for received in batch:
            self._waiting[received.record.topic, received.partition].append(received)


def _up_to(until: float, partition: Iterable[Received]) -> Iterator[Received]:
    late = 0
    for received in partition:
        late = late + 1 if received.time > until else 0
        if late > LATE_IN_A_ROW:
            return
        yield received
