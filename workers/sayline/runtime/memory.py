"""The in-process transport: topics are lists, each a single partition."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sayline.runtime.limits import DEFAULT_MAX_BATCH
from sayline.runtime.transport import Received, Record


class MemoryBroker:
    """Topics, and how far each group has committed in them."""

    def __init__(self) -> None:
        self.topics: defaultdict[str, list[Record]] = defaultdict(list)
        self.committed: defaultdict[tuple[str, str], int] = defaultdict(int)

    def write(self, records: Iterable[Record]) -> None:
        for record in records:
            self.topics[record.topic].append(record)


class MemoryTransport:
    """A `Transport` that is the only member of its group on a `MemoryBroker`."""

    def __init__(
        self, broker: MemoryBroker, topic: str, group: str, max_batch: int = DEFAULT_MAX_BATCH
    ) -> None:
        self._broker = broker
        self._records = broker.topics[topic]
        self._reader = (group, topic)
        self._position = broker.committed[self._reader]
        self._max_batch = max_batch

    def drained(self) -> bool:
        """Whether all that the topic holds has been received."""
        return self._position == len(self._records)

    def receive(self) -> Sequence[Received]:
        start = self._position
        self._position = min(start + self._max_batch, len(self._records))
        return [Received(self._records[at], 0, at) for at in range(start, self._position)]

    def write(self, records: Sequence[Record]) -> None:
        self._broker.write(records)

    def commit(self, batch: Sequence[Received]) -> None:
        self._broker.committed[self._reader] = batch[-1].offset + 1

    def close(self) -> None:
        """A sole member has nobody to tell."""
