"""Open streams, kept in a compacted topic that is partitioned like the input."""

import json
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import closing
from typing import Any

import structlog
from kafka import TopicPartition

from sayline.kafka.admin import high_watermarks
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.reader import is_behind, open_consumer, poll
from sayline.kafka.writer import Writer
from sayline.worker.settings import SILENT_SECONDS
from sayline.worker.transport import TransportError
from sayline_schemas.codec import decode, encode
from sayline_schemas.errors import InputError
from sayline_schemas.streams import StreamState, is_open

log = structlog.get_logger()


class StoredStates:
    """The states of one member's partitions, each beside the partition that its session came on.

    A key is the JSON array `[group, session]`, so that groups can share the topic.
    """

    def __init__(self, cluster: Cluster, topic: str, group: str) -> None:
        self.values: dict[str, bytes] = {}
        self.partition_of: dict[str, int] = {}
        self._cluster, self._topic, self._group = cluster, topic, group
        self._prefix = self._key("").removesuffix(b'"]')
        self._whole: set[int] = set()

    def restore(self, admin: Any, ours: Collection[int], unmoved: set[int]) -> Iterator[None]:
        """Hold the states of just these partitions. Yields now and then, to let the loop turn.

        A state changes only together with its partition's offset. So where the group's offset is
        still the one that we committed, what we hold is current, whoever else was a member.
        """
        self._whole &= unmoved
        for session in [s for s, its in self.partition_of.items() if its not in self._whole]:
            self._put(session, None, 0)
        if missing := set(ours) - self._whole:
            began = time.monotonic()
            yield from self._read(admin, missing)
            self._check([session for session, its in self.partition_of.items() if its in missing])
            self._whole |= missing
            log.info(
                "restored", streams=len(self.values), seconds=round(time.monotonic() - began, 2)
            )

    def send(
        self, writer: Writer, changes: Mapping[str, bytes | None], came_on: Mapping[bytes, int]
    ) -> dict[str, int]:
        """Write the changes, and return their partitions. `came_on` has those of a batch's keys."""
        places = {}
        for session, value in changes.items():
            old = self.partition_of.get(session)
            if old is None or (value and not is_open(self.values[session])):
                places[session] = came_on[session.encode()]
            else:
                places[session] = old
            if old not in (None, places[session]):  # its stream ended there, and a new one is here
                writer.send(self._topic, self._key(session), None, partition=old)
            writer.send(self._topic, self._key(session), value, partition=places[session])
        return places

    def with_input_lost(self, partitions: Collection[int]) -> dict[str, bytes | None]:
        """The changes that keep these partitions' open streams from joining what comes next."""
        return {
            session: encode(
                decode(StreamState, value).model_copy(update={"input_lost": True}),
                "json" if value.startswith(b"{") else "msgpack",
            )
            for session, value in self.values.items()
            if self.partition_of[session] in partitions and is_open(value)
        }

    def note_committed(self, changes: Mapping[str, bytes | None], places: dict[str, int]) -> None:
        for session, value in changes.items():
            self._put(session, value, places[session])

    def _read(self, admin: Any, partitions: set[int]) -> Iterator[None]:
        with trying_to(f"restore from {self._topic}"):
            # The last stable offset would not do: an open transaction hides later commits from it.
            marks = high_watermarks(admin, self._topic, partitions)
            ends = {
                TopicPartition(self._topic, number): end for number, end in marks.items() if end
            }
            if not ends:
                return
            with closing(
                open_consumer(self._cluster, max_poll_records=5_000, fetch_max_wait_ms=20)
            ) as consumer:
                consumer.assign(list(ends))
                yield from self._catch_up(consumer, ends)

    def _catch_up(self, consumer: Any, ends: dict[Any, int]) -> Iterator[None]:
        found: dict[tuple[int, bytes], bytes] = {}  # by partition too, since a session can move
        moved_at = time.monotonic()
        while is_behind(consumer, ends):
            for received in poll(consumer, milliseconds=50):
                key, value = received.record.key or b"", received.record.value
                if value and key.startswith(self._prefix):
                    found[received.partition, key] = value
                else:
                    found.pop((received.partition, key), None)
                moved_at = time.monotonic()
            if time.monotonic() - moved_at > SILENT_SECONDS:
                raise TransportError(
                    f"{self._topic} cannot be read to its end: is a transaction hanging?"
                )
            yield
        for (partition, key), value in found.items():
            session = json.loads(key)[1]
            if is_open(value) or session not in self.values:
                self._put(session, value, partition)

    def _check(self, sessions: list[str]) -> None:
        """To go on without a state that a later release wrote would lose its words."""
        for session in sessions:
            try:
                decode(StreamState, self.values[session])
            except InputError as error:
                raise InputError(f"{self._topic}, a stream's state: {error}") from None

    def _put(self, session: str, value: bytes | None, partition: int) -> None:
        if value is None:
            del self.values[session], self.partition_of[session]
        else:
            self.values[session], self.partition_of[session] = value, partition

    def _key(self, session: str) -> bytes:
        return json.dumps(
            [self._group, session], ensure_ascii=False, separators=(",", ":")
        ).encode()
