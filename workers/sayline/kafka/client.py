"""The Kafka clients of a program that calls the workers: it writes requests, and reads replies.

Each class is for one thread at a time. Each replaces its client after a failure, and so takes up
a rotated password or certificate.
"""

import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Any

from kafka import KafkaAdminClient, TopicPartition
from kafka.errors import KafkaError
from kafka.partitioner import murmur2

from sayline.kafka.admin import high_watermarks, partitions_of
from sayline.kafka.config import Cluster, failure_to, trying_to
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.patches import within
from sayline.kafka.reader import is_behind, open_consumer, poll
from sayline.worker.settings import CALL_SECONDS, LEAVE_SECONDS
from sayline.worker.transport import Received, TransportError

Partition = tuple[str, int]
Offsets = Mapping[Partition, int]

MAX_QUEUED = 20_000  # records: enough for a burst from thousands of calls, and a bound in an outage
METADATA_MS = 1_000  # so that all senders soon agree on a key's partition in a topic that grew
FETCH_WAIT_MS = 50  # a partition that is added to the reader waits for the fetch that is under way


def partition_of(key: bytes, count: int) -> int:
    """Return the partition of a key in a topic with `count` partitions, as producers choose it."""
    return int(murmur2(key) & 0x7FFFFFFF) % count


class Writer:
    """Writes records in order and without repeats. It has a thread, since the producer may wait."""

    def __init__(self, cluster: Cluster) -> None:
        self._connect = partial(KafkaPythonProducer, cluster, metadata_max_age_ms=METADATA_MS)
        self._producer = self._connect()
        self._failed: KafkaPythonProducer | None = None
        self._room = threading.Semaphore(MAX_QUEUED)
        self._thread = ThreadPoolExecutor(1, "sayline-writer")
        self._is_closed = False

    def write(self, topic: str, key: bytes, value: bytes) -> Future[None]:
        """Queue a record for good. The future ends once the broker has it.

        It fails with ConnectionError if the broker does, or with InputError if an ACL is missing.
        """
        stored: Future[None] = Future()
        stored.set_running_or_notify_cancel()
        if self._room.acquire(blocking=False):
            stored.add_done_callback(lambda _: self._room.release())
            self._thread.submit(self._send, topic, key, value, stored)
        else:
            stored.set_exception(ConnectionError(f"{MAX_QUEUED:,} messages wait for the broker"))
        return stored

    def close(self) -> None:
        """Give the queued records a moment to leave, and drop the rest."""
        with suppress(KafkaError, TimeoutError):
            self._thread.submit(lambda: None).result(LEAVE_SECONDS)
            self._producer.client.close(LEAVE_SECONDS)
        self._is_closed = True
        self._thread.shutdown()
        self._producer.close()

    def _send(self, topic: str, key: bytes, value: bytes, stored: Future[None]) -> None:
        try:
            if self._is_closed:
                raise ConnectionError("the client was closed")
            if self._failed is self._producer:  # an idempotent producer may never recover
                self._producer.close()
                self._producer = self._connect()
            sent = self._producer.client.send(topic, value, key)
        except Exception as error:
            self._fail(self._producer, stored, error)
        else:
            sent.add_callback(lambda _: stored.set_result(None))
            sent.add_errback(self._fail, self._producer, stored)

    def _fail(self, producer: KafkaPythonProducer, stored: Future[None], error: Exception) -> None:
        if producer is self._producer:
            self._failed = producer
        if isinstance(error, KafkaError):
            error = failure_to("write", error)
        stored.set_exception(ConnectionError(error) if isinstance(error, TransportError) else error)


class Reader:
    """Reads the committed records of a changing set of partitions. It joins no group."""

    def __init__(self, cluster: Cluster) -> None:
        self._connect = partial(open_consumer, cluster, fetch_max_wait_ms=FETCH_WAIT_MS)
        self._consumer = self._connect()
        self._assigned: set[Partition] = set()
        self._next: dict[Partition, int] = {}

    def read(self, starts: Offsets) -> list[Received]:
        """Return the next records of these partitions only. A new one begins at its offset here."""
        self._assign(starts)
        batch = poll(self._consumer, FETCH_WAIT_MS)
        self._next |= {(each.record.topic, each.partition): each.offset + 1 for each in batch}
        return batch

    def has_reached(self, ends: Offsets) -> bool:
        """Whether `read` has returned all that lies before these offsets."""
        if not ends.keys() <= self._assigned:
            return False
        with trying_to("read"):
            return not is_behind(self._consumer, {TopicPartition(*at): ends[at] for at in ends})

    def reconnect(self) -> None:
        """Replace the consumer. The new one goes on from the last records that were returned."""
        consumer = self._connect()
        self.close()
        self._consumer, self._assigned = consumer, set()

    def close(self) -> None:
        with suppress(KafkaError):
            within(2 * LEAVE_SECONDS, self._consumer.close)

    def _assign(self, starts: Offsets) -> None:
        if starts.keys() == self._assigned:
            return
        self._next = {each: self._next.get(each, start) for each, start in starts.items()}
        with trying_to("read"):
            self._consumer.assign([TopicPartition(*each) for each in starts])
            for each in starts.keys() - self._assigned:
                self._consumer.seek(TopicPartition(*each), self._next[each])
        self._assigned = {*starts}


class EndFinder:
    """Looks up where partitions end. On the reader's connection, that would wait for a fetch."""

    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._admin: Any = None

    def ends(self, topics: Sequence[str]) -> dict[str, list[int]]:
        """Return the end of each partition of each topic. Raise InputError if one is missing.

        The topics are counted again afterwards. So all that lies before these ends was written
        while the topics had no more partitions than this.
        """
        self._admin = self._admin or self._cluster.connect(KafkaAdminClient)
        try:
            with trying_to("look the topics up"):
                return within(CALL_SECONDS, partial(_ends, self._admin, topics))
        except TransportError:
            self.close()
            raise

    def close(self) -> None:
        admin, self._admin = self._admin, None
        if admin:
            with suppress(KafkaError):
                within(2 * LEAVE_SECONDS, admin.close)


def _ends(admin: Any, topics: Sequence[str]) -> dict[str, list[int]]:
    counts = partitions_of(admin, topics)
    found = {topic: high_watermarks(admin, topic, range(counts[topic])) for topic in topics}
    if partitions_of(admin, topics) != counts:
        return _ends(admin, topics)
    return {topic: [ends[n] for n in range(counts[topic])] for topic, ends in found.items()}
