"""Reading committed records."""

import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing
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
