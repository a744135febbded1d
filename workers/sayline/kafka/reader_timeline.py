"""Reading several topics as one, in order of time, without joining a group."""

import heapq
import math
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from kafka import TopicPartition

from sayline.kafka.admin import count_partitions
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.reader import POLL_MS, open_consumer, poll, wait_for_transactions
from sayline.worker.transport import Received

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
