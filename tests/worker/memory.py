"""The in-process transport: topics are lists, each a single partition."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from sayline.worker.settings import DEFAULT_MAX_BATCH, MAX_RECORD_BYTES
from sayline.worker.transport import BatchResult, Received, Record


class MemoryBroker:
    """Topics, and what each group has committed in them: an offset, and its open streams."""

    def __init__(self) -> None:
        self.topics: defaultdict[str, list[Record]] = defaultdict(list)
        self.committed: defaultdict[tuple[str, str], int] = defaultdict(int)
        self.states: defaultdict[tuple[str, str], dict[str, bytes]] = defaultdict(dict)

    def write(self, records: Iterable[Record]) -> None:
        for record in records:
            self.topics[record.topic].append(record)


class MemoryTransport:
    """A `Transport` that is the only member of its group on a `MemoryBroker`."""

    def __init__(
        self, broker: MemoryBroker, topic: str, group: str, max_batch: int = DEFAULT_MAX_BATCH
    ) -> None:
        self.topic = topic
        self.states = broker.states[group, topic]
        self._broker = broker
        self._records = broker.topics[topic]
        self._reader = (group, topic)
        self._position = broker.committed[self._reader]
        self._max_batch = max_batch

    def max_record_bytes(self, topic: str) -> int:
        return MAX_RECORD_BYTES

    def is_caught_up(self) -> bool:
        return self._position == len(self._records)

    def receive(self, linger: float = 0) -> Sequence[Received]:
        start = self._position
        self._position = min(start + self._max_batch, len(self._records))
        return [Received(self._records[at], 0, at) for at in range(start, self._position)]

    def put_back(self, rest: Sequence[Received]) -> None:
        self._position -= len(rest)

    def commit(self, result: BatchResult) -> None:
        self._broker.write(result.records)
        self._broker.committed[self._reader] = self._position
        for session, state in result.states.items():
            if state is None:
                del self.states[session]
            else:
                self.states[session] = state

    def close(self) -> None:
        """A sole member has nobody to tell."""
