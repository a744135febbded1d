"""Open streams, kept in a compacted topic that is partitioned like the input.

A stream's state is on the partition with the number that its speech comes on, so the worker that
gets an input partition knows where to find its streams. A key is the JSON array
`[group, session]`, so that groups can share the topic.
"""

import json
import time
from collections.abc import Collection
from typing import Any

import structlog
from kafka import TopicPartition

from sayline.kafka.admin import high_watermarks
from sayline.kafka.clients import Producer
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.reader import is_behind, open_consumer, poll
from sayline.worker.settings import SILENT_SECONDS
from sayline.worker.transport import BatchResult, TransportError
from sayline_schemas.codec import decode, encode
from sayline_schemas.errors import InputError
from sayline_schemas.streams import StreamState, is_open

log = structlog.get_logger()


class StateStore:
    """The committed states of one member's partitions, by session."""

    def __init__(self, cluster: Cluster, topic: str, group: str) -> None:
        self.states: dict[str, bytes] = {}
        self.partition_of: dict[str, int] = {}
        self._cluster, self._topic, self._group = cluster, topic, group
        self._restored: set[int] = set()  # the partitions whose states are all in memory
        self._restore: _Restore | None = None

    def send(self, producer: Producer, result: BatchResult) -> None:
        """Send a batch's changed states in the producer's open transaction."""
        for session, state in result.states.items():
            partition, before = self._partition_for(session, result), self.partition_of.get(session)
            if before not in (None, partition):  # its stream ended there, and a new one is here
                producer.send(self._topic, self._key(session), None, partition=before)
            producer.send(self._topic, self._key(session), state, partition=partition)

    def note_committed(self, result: BatchResult) -> None:
        for session, state in result.states.items():
            if state is None:
                self._forget(session)
            else:
                self.partition_of[session] = self._partition_for(session, result)
                self.states[session] = state

    def marked_input_lost(self, partitions: Collection[int]) -> dict[str, bytes | None]:
        """Return these partitions' open states, each marked to end its sentence at the gap."""
        return {
            session: encode(
                decode(StreamState, state).model_copy(update={"input_lost": True}),
                "json" if state.startswith(b"{") else "msgpack",
            )
            for session, state in self.states.items()
            if self.partition_of[session] in partitions and is_open(state)
        }

    def begin_restore(self, admin: Any, ours: Collection[int], unchanged: set[int]) -> None:
        """Keep the states of the `unchanged` partitions, and start reading the rest of `ours`.

        A state changes only together with its partition's offset. So where the offset is
        unchanged, what we hold is current, whoever else has been a member.
        """
        self._restored &= unchanged
        for session, partition in list(self.partition_of.items()):
            if partition not in self._restored:
                self._forget(session)
        if missing := set(ours) - self._restored:
            prefix = self._key("").removesuffix(b'"]')
            with trying_to(f"restore from {self._topic}"):
                self._restore = _Restore(self._cluster, admin, self._topic, missing, prefix)

    def continue_restore(self) -> bool:
        """Read for a moment, and return whether all the states are now in memory."""
        if not (restore := self._restore):
            return True
        with trying_to(f"restore from {self._topic}"):
            if not restore.read():
                return False
        self.close()
        for (partition, key), state in restore.found.items():
            session = json.loads(key)[1]
            if is_open(state) or session not in self.states:
                self._check(state)
                self.states[session], self.partition_of[session] = state, partition
        self._restored |= restore.partitions
        seconds = round(time.monotonic() - restore.began, 2)
        log.info("restored", streams=len(self.states), seconds=seconds)
        return True

    def close(self) -> None:
        if self._restore:
            self._restore.close()
        self._restore = None

    def _partition_for(self, session: str, result: BatchResult) -> int:
        if result.states[session] is not None and session in result.partitions:
            return result.partitions[session]
        return self.partition_of[session]

    def _check(self, state: bytes) -> None:
        """Raise if a later release wrote this state. To go on without it would lose its words."""
        try:
            decode(StreamState, state)
        except InputError as error:
            raise InputError(f"{self._topic}, a stream's state: {error}") from None

    def _forget(self, session: str) -> None:
        del self.states[session], self.partition_of[session]

    def _key(self, session: str) -> bytes:
        key = json.dumps([self._group, session], ensure_ascii=False, separators=(",", ":"))
        return key.encode()


class _Restore:
    """One reading of some partitions of the state topic, up to where they end now."""

    def __init__(
        self, cluster: Cluster, admin: Any, topic: str, partitions: set[int], key_prefix: bytes
    ) -> None:
        self.partitions = partitions
        self.found: dict[tuple[int, bytes], bytes] = {}  # by partition too, as a session can move
        self.began = self._progressed_at = time.monotonic()
        self._topic, self._key_prefix = topic, key_prefix
        # The last stable offset would not do: an open transaction hides later commits from it.
        ends = high_watermarks(admin, topic, partitions)
        self._ends = {TopicPartition(topic, number): end for number, end in ends.items() if end}
        self._consumer: Any = None
        if self._ends:
            self._consumer = open_consumer(cluster, max_poll_records=5_000, fetch_max_wait_ms=20)
            self._consumer.assign(list(self._ends))

    def read(self) -> bool:
        """Take one poll's records, and return whether the end had been reached."""
        if not is_behind(self._consumer, self._ends):
            return True
        for received in poll(self._consumer, milliseconds=50):
            key, state = received.record.key or b"", received.record.value
            if state and key.startswith(self._key_prefix):
                self.found[received.partition, key] = state
            else:
                self.found.pop((received.partition, key), None)
            self._progressed_at = time.monotonic()
        if time.monotonic() - self._progressed_at > SILENT_SECONDS:
            raise TransportError(
                f"{self._topic} cannot be read to its end: is a transaction hanging?"
            )
        return False

    def close(self) -> None:
        if self._consumer:
            self._consumer.close()
        self._consumer = None
