"""Which partitions a client reads, and from where.

The client looks up the ends of the reply topics every second. A session's partition is read from
the end that was known before its request was sent, so no reply is missed, and no request waits.
"""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from sayline.kafka.client import Offsets, Partition, partition_of

LINGER_SECONDS = 30
"""A partition is read for this long after its last session, whose next turn may come soon."""


class LivePartitions:
    """The partitions of the live sessions. `starts` has the first offset to read in each."""

    def __init__(self) -> None:
        self.starts: dict[Partition, int] = {}
        self._needed_at: dict[Partition, float] = {}
        self._live = Counter[tuple[str, bytes]]()
        self._ends: dict[str, Sequence[int]] = {}
        # After a topic has grown, a worker may go on using its old size for a few seconds.
        self._sizes: defaultdict[str, set[int]] = defaultdict(set)

    @contextmanager
    def holding(self, topic: str, key: bytes) -> Iterator[None]:
        """Read what is written with this key from now on, at least until the block ends."""
        self._live[topic, key] += 1
        self._need(topic, key)
        try:
            yield
        finally:
            self._live[topic, key] -= 1
            if not self._live[topic, key]:
                del self._live[topic, key]

    def ends_for(self, topic: str, key: bytes) -> Offsets:
        """Return the last known end of each partition that the key may be written to."""
        ends = self._ends[topic]
        numbers = (partition_of(key, size) for size in self._sizes[topic])
        return {(topic, n): ends[n] if n < len(ends) else 0 for n in numbers}

    def update(self, ends: Mapping[str, Sequence[int]]) -> None:
        """Take the topics' present ends, and let go of the partitions that nobody needs."""
        for topic, its in ends.items():
            self._sizes[topic] = {size for size in self._sizes[topic] if size < len(its)}
            self._sizes[topic].add(len(its))
        # If a topic grew, a reply may be in another partition already. So use the earlier ends.
        for topic, key in self._live:
            self._need(topic, key)
        self._ends |= ends
        oldest = time.monotonic() - LINGER_SECONDS
        self._needed_at = {each: at for each, at in self._needed_at.items() if at >= oldest}
        self.starts = {each: self.starts[each] for each in self._needed_at}

    def _need(self, topic: str, key: bytes) -> None:
        for partition, end in self.ends_for(topic, key).items():
            self.starts.setdefault(partition, end)
            self._needed_at[partition] = time.monotonic()
