"""The `Consumer` and the `Producer` on kafka-python, the default library."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from kafka import AsyncConsumerRebalanceListener, KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.errors import (
    KafkaError,
    LogTruncationError,
    NoOffsetForPartitionError,
    OffsetOutOfRangeError,
)
from kafka.structs import MemberState

from sayline.kafka.clients import Consumer, Library, Membership, Offsets, Producer, Settings
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.patches import close_at_once, fresh_committed_offset, within
from sayline.kafka.reader import open_consumer, poll
from sayline.worker.settings import CALL_SECONDS, LEAVE_SECONDS
from sayline.worker.transport import Headers, Received, TransportError

_NO_POSITION = (LogTruncationError, NoOffsetForPartitionError, OffsetOutOfRangeError)


class KafkaPythonConsumer(Consumer):
    def __init__(self, cluster: Cluster, topic: str, settings: Settings) -> None:
        super().__init__(topic)
        self._client = open_consumer(
            cluster, "read_committed", auto_offset_reset="none", **settings
        )
        self._positions_lost = 0

    def join(self, last_offsets: Callable[[], Offsets]) -> None:
        listener = _LastCommit(
            self._client, lambda: _by_topic_partition(self.topic, last_offsets())
        )
        with trying_to(f"subscribe to {self.topic}"):
            self._client.subscribe([self.topic], listener=listener)
            self._client.partitions_for_topic(self.topic)  # or the first join assigns nothing

    def _poll(self, limit: int, milliseconds: int) -> tuple[list[Received], Membership | None]:
        try:
            batch = poll(self._client, milliseconds, limit)
        except TransportError as error:
            if not isinstance(error.__cause__, _NO_POSITION):
                raise
            batch, self._positions_lost = [], self._positions_lost + 1
        # Read it now. Later it could be a newer membership, under which a stale batch would commit.
        metadata = self._client.group_metadata()
        membership = Membership(metadata.generation_id, metadata, self._positions_lost)
        return batch, membership if metadata.state == MemberState.STABLE else None

    def group_offsets(self) -> dict[int, int | None]:
        with trying_to("read the group's offsets, which a hanging transaction can prevent"):
            return {
                each.partition: fresh_committed_offset(self._client, each, CALL_SECONDS)
                for each in sorted(self._client.assignment())
            }

    def _seek(self, offsets: Offsets) -> None:
        with trying_to("read"):
            for each in self._client.assignment():
                self._client.seek(each, offsets[each.partition])

    def _position(self, partition: int) -> int | None:
        with trying_to("read"):
            offset: int | None = self._client.position(TopicPartition(self.topic, partition), 0)
        return offset

    def commit(self, offsets: Offsets) -> None:
        with trying_to("commit"):
            self._client.commit(
                _by_topic_partition(self.topic, offsets), timeout_ms=CALL_SECONDS * 1000
            )

    def close(self) -> None:
        with suppress(KafkaError):  # without a goodbye, the session just times out
            within(2 * LEAVE_SECONDS, lambda: self._client.close(timeout_ms=LEAVE_SECONDS * 1000))


class _LastCommit(AsyncConsumerRebalanceListener):  # type: ignore[misc]
    """Commits as the partitions are given up. It runs on the library's loop, and may not block."""

    def __init__(self, client: Any, last_offsets: Callable[[], dict[Any, Any]]) -> None:
        self._client, self._last_offsets = client, last_offsets

    async def on_partitions_revoked(self, _revoked: Any) -> None:
        if offsets := self._last_offsets():
            with suppress(KafkaError):  # their next owner then repeats a few messages
                await self._client.commit_async(offsets)

    async def on_partitions_assigned(self, _assigned: Any) -> None:
        pass


class KafkaPythonProducer(Producer):
    def __init__(self, cluster: Cluster, **settings: object) -> None:
        self._futures: list[Any] = []
        self.client = cluster.connect(
            KafkaProducer,
            enable_idempotence=True,
            max_block_ms=CALL_SECONDS * 1000,
            metrics_enabled=False,
            **settings,
        )

    def _produce(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        headers: Headers,
        partition: int | None,
    ) -> None:
        with trying_to("write"):
            self._futures.append(self.client.send(topic, value, key, [*headers], partition))

    def _flush(self) -> None:
        """Wait for each record in turn. The library's `flush` would only log a failed one."""
        deadline = time.monotonic() + CALL_SECONDS
        with trying_to("write"):
            for future in self._futures:
                future.get(max(0, deadline - time.monotonic()))
        self._futures.clear()

    def init_transactions(self) -> None:
        with trying_to("start transactions"):
            self.client.init_transactions()

    def begin_transaction(self) -> None:
        with trying_to("begin a transaction"):
            self.client.begin_transaction()

    def send_offsets(self, topic: str, offsets: Offsets, membership: Membership) -> None:
        with trying_to(f"commit the offsets of {topic}"):
            self.client.send_offsets_to_transaction(
                _by_topic_partition(topic, offsets), membership.metadata
            )

    def commit_transaction(self) -> None:
        with trying_to("commit"):
            self.client.commit_transaction()

    def close(self) -> None:
        close_at_once(self.client)


def _by_topic_partition(topic: str, offsets: Offsets) -> dict[Any, Any]:
    return {TopicPartition(topic, n): OffsetAndMetadata(offset) for n, offset in offsets.items()}


KAFKA_PYTHON = Library(KafkaPythonConsumer, KafkaPythonProducer)
