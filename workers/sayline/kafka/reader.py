"""Reading topics: from the start, from a time or an offset, or several merged in order of time."""

import heapq
import math
import time
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import Any

from kafka import KafkaAdminClient, KafkaConsumer, TopicPartition

from sayline.kafka.admin import count_partitions, high_watermarks
from sayline.kafka.config import Cluster, trying_to
from sayline.worker.settings import SILENT_SECONDS
from sayline.worker.transport import Received, Record, TransportError

# The longest wait of a poll, which returns as soon as there is a record. Do not lower it much:
# kafka-python discards a group join that finishes between two polls.
POLL_MS = 500
_CHECK_SECONDS = 0.05
FETCH_BYTES = 4 * 2**20  # from each broker at a time, which bounds the memory that a backlog takes


_PARTITION_FETCH_BYTES = 2**18  # for each partition, and all of them are in memory at once
_LATE_IN_A_ROW = 1_000  # this many late records end a range; fewer may be a sender's fast clock


def open_consumer(
    cluster: Cluster, isolation_level: str = "read_committed", **settings: object
) -> Any:
    """Return a consumer that starts at the beginning, and never commits by itself."""
    return cluster.connect(
        KafkaConsumer,
        enable_auto_commit=False,
        isolation_level=isolation_level,
        fetch_max_bytes=FETCH_BYTES,
        metrics_enabled=False,
        **{"auto_offset_reset": "earliest", **settings},
    )


def poll(consumer: Any, milliseconds: int = POLL_MS, limit: int | None = None) -> list[Received]:
    """Return the records that are waiting, or wait up to `milliseconds` for some."""
    with trying_to("read"):
        partitions = consumer.poll(milliseconds, limit)
    return [_received(record) for records in partitions.values() for record in records]


def read_topic(cluster: Cluster, topic: str, *, follow: bool) -> Generator[Received, None, None]:
    """Yield what a topic holds and, with `follow`, what comes after, without joining a group."""
    counts = count_partitions(cluster, [topic])
    partitions = _partitions(counts)
    with (
        closing(open_consumer(cluster, fetch_max_wait_ms=100)) as consumer,
        trying_to(f"read {topic}"),
    ):
        consumer.assign(partitions)
        while follow:
            yield from poll(consumer)
        wait_for_transactions(cluster, consumer, counts)
        yield from _read_to_the_end(consumer, partitions)


def wait_for_transactions(cluster: Cluster, consumer: Any, counts: Mapping[str, int]) -> None:
    """Wait until the transactions that are open in these topics have ended.

    An open transaction hides all later records of its partition, even committed ones. `counts` has
    the number of partitions of each topic.
    """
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
            time.sleep(_CHECK_SECONDS)
    raise TransportError(
        f"{held[0].topic}: a transaction has been open for {SILENT_SECONDS} s, and hides the"
        " messages after it; try again once it has ended"
    )


def is_behind(consumer: Any, ends: dict[Any, int]) -> bool:
    """Whether the consumer has yet to reach these end offsets.

    It compares positions, not records, since a transaction's marker may take the last offset.
    """
    return any((consumer.position(each, POLL_MS) or 0) < end for each, end in ends.items())


def open_consumer_at_end(cluster: Cluster, topics: Sequence[str]) -> Any:
    """Return a consumer, in no group, of what is committed to these topics from now on."""
    partitions = _partitions(count_partitions(cluster, topics))
    with ExitStack() as on_failure, trying_to("read"):
        consumer = on_failure.enter_context(closing(open_consumer(cluster)))
        consumer.assign(partitions)
        for partition, end in consumer.end_offsets(partitions).items():
            consumer.seek(partition, end)
        on_failure.pop_all()
    return consumer


def read_since(cluster: Cluster, topic: str, since: float) -> Iterator[Received]:
    """Yield each partition from its first record at or after `since`, committed or not."""
    partitions = _partitions(count_partitions(cluster, [topic]))
    times = dict.fromkeys(partitions, max(0, int(since * 1000)))
    with _uncommitted_consumer(cluster, topic) as consumer:
        found = consumer.offsets_for_times(times)
        if starts := {partition: first.offset for partition, first in found.items() if first}:
            yield from _read_from(consumer, starts)


def record_at(cluster: Cluster, topic: str, partition: int, offset: int) -> Record | None:
    """Return the record at an offset, or None if the topic no longer has it."""
    if partition >= count_partitions(cluster, [topic])[topic]:
        return None
    with _uncommitted_consumer(cluster, topic) as consumer:
        first = next(_read_from(consumer, {TopicPartition(topic, partition): offset}), None)
    return first.record if first and first.offset == offset else None


class Timeline:
    """Reads several topics as one, in order of time, from `since` on. It joins no group.

    Each partition keeps its own order, even where its timestamps go backwards.
    """

    def __init__(self, cluster: Cluster, topics: Sequence[str], since: float) -> None:
        counts = count_partitions(cluster, topics)
        self._cluster, self._counts = cluster, counts
        partitions = _partitions({topic: counts[topic] for topic in topics})
        self._waiting: dict[Any, deque[Received]] = {each: deque() for each in partitions}
        self._consumer = open_consumer(
            cluster, fetch_max_wait_ms=10, max_partition_fetch_bytes=_PARTITION_FETCH_BYTES
        )
        with trying_to("read"):
            self._consumer.assign(partitions)
            # Get the ends before the times. Otherwise a record written in between is skipped.
            ends = self._consumer.end_offsets(partitions)
            times = dict.fromkeys(partitions, int(max(0, since) * 1000))
            for each, first in self._consumer.offsets_for_times(times).items():
                self._consumer.seek(each, first.offset if first else ends[each])

    def catch_up(self, until: float = math.inf) -> Iterator[Received]:
        """Yield the new committed records. Stop reading a partition that is well past `until`."""
        with trying_to("read"):
            ends = self._consumer.end_offsets(list(self._waiting))
            partitions = (_up_to(until, self._read(each, end)) for each, end in ends.items())
            yield from heapq.merge(*partitions, key=lambda received: received.time)

    def wait_for_transactions(self) -> None:
        wait_for_transactions(self._cluster, self._consumer, self._counts)

    def close(self) -> None:
        self._consumer.close()

    def _read(self, partition: Any, end: int) -> Iterator[Received]:
        """Yield a partition's records that come before the offset `end`."""
        waiting = self._waiting[partition]
        while True:
            while waiting and waiting[0].offset < end:
                yield waiting[0]  # removed only once it is taken, since the merge may fail first
                waiting.popleft()
            if waiting or (self._consumer.position(partition, POLL_MS) or 0) >= end:
                return
            self._fetch()

    def _fetch(self) -> None:
        """Fetch only for the partitions with no record waiting, so that memory stays flat."""
        self._consumer.pause(*(each for each, its in self._waiting.items() if its))
        self._consumer.resume(*(each for each, its in self._waiting.items() if not its))
        if not (batch := poll(self._consumer, milliseconds=50)):
            self._consumer.end_offsets(list(self._waiting))  # raises if the broker is gone
        for received in batch:
            self._waiting[received.record.topic, received.partition].append(received)


def _up_to(until: float, partition: Iterable[Received]) -> Iterator[Received]:
    """Yield records until more than `_LATE_IN_A_ROW` in a row are later than `until`."""
    late = 0
    for received in partition:
        late = late + 1 if received.time > until else 0
        if late > _LATE_IN_A_ROW:
            return
        yield received


@contextmanager
def _uncommitted_consumer(cluster: Cluster, topic: str) -> Iterator[Any]:
    """Open a consumer from which a worker's open transaction hides no records."""
    consumer = open_consumer(cluster, isolation_level="read_uncommitted", fetch_max_wait_ms=100)
    with closing(consumer), trying_to(f"read {topic}"):
        yield consumer


def _read_from(consumer: Any, starts: dict[Any, int]) -> Iterator[Received]:
    consumer.assign([*starts])
    for partition, offset in starts.items():
        consumer.seek(partition, offset)
    yield from _read_to_the_end(consumer, [*starts])


def _read_to_the_end(consumer: Any, partitions: list[Any]) -> Iterator[Received]:
    ends = consumer.end_offsets(partitions)
    while is_behind(consumer, ends):
        if not (batch := poll(consumer)):
            consumer.end_offsets(partitions)  # raises if the broker is gone; a poll never does
        yield from batch


def _partitions(counts: Mapping[str, int]) -> list[Any]:
    return [TopicPartition(topic, n) for topic, count in counts.items() for n in range(count)]


def _received(record: Any) -> Received:
    # Other clients can write a null value or header, which kafka-python could not write back.
    headers = tuple((name, value or b"") for name, value in record.headers)
    return Received(
        Record(record.topic, record.key, record.value or b"", headers),
        record.partition,
        record.offset,
        record.timestamp / 1000,
    )
