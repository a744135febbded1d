"""Looking back in a topic, from a time or an offset."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from kafka import TopicPartition

from sayline.kafka.admin import count_partitions
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.reader import open_consumer, read_to_the_end
from sayline.worker.transport import Received, Record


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
