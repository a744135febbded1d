"""Reading several topics as one, in order of time, without joining a group."""

import heapq
from collections import deque
from collections.abc import Iterator, Sequence
from typing import Any

from kafka import TopicPartition

from sayline.runtime.kafka.cluster import Cluster, trying_to
from sayline.runtime.kafka.reader import POLL_MS, open_consumer, poll
from sayline.runtime.kafka.topics import count_partitions
from sayline.runtime.transport import Received

FETCH_BYTES = 2**18  # for each partition, and all of them are in memory at once


class Timeline:
    """Each partition keeps its own order, even where its timestamps do not rise."""

    def __init__(self, cluster: Cluster, topics: Sequence[str], since: float) -> None:
        counts = count_partitions(cluster, topics)
        partitions = [TopicPartition(t, number) for t in topics for number in range(counts[t])]
        self._waiting: dict[Any, deque[Received]] = {each: deque() for each in partitions}
        self._consumer = open_consumer(
            cluster, fetch_max_wait_ms=10, max_partition_fetch_bytes=FETCH_BYTES
        )
        with trying_to("read"):
            self._consumer.assign(partitions)
            # The ends come first, or a record that is written in between would be passed over.
            ends = self._consumer.end_offsets(partitions)
            times = dict.fromkeys(partitions, int(max(0, since) * 1000))
            for each, first in self._consumer.offsets_for_times(times).items():
                self._consumer.seek(each, first.offset if first else ends[each])

    def catch_up(self) -> Iterator[Received]:
        """Yield what is committed by now and was not yielded before."""
        with trying_to("read"):
            ends = self._consumer.end_offsets(list(self._waiting))
            partitions = (self._read(each, end) for each, end in ends.items())
            yield from heapq.merge(*partitions, key=lambda received: received.time)

    def close(self) -> None:
        self._consumer.close()

    def _read(self, partition: Any, end: int) -> Iterator[Received]:
        waiting = self._waiting[partition]
        while True:
            while waiting and waiting[0].offset < end:
                yield waiting.popleft()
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
