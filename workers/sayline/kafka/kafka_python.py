"""The hot path on kafka-python."""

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

from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.library import Client, Membership, Offsets, Settings
from sayline.kafka.patches import close_at_once, fresh_committed_offset, within
from sayline.kafka.reader import POLL_MS, open_consumer, poll
from sayline.worker.settings import CALL_SECONDS, LEAVE_SECONDS
from sayline.worker.transport import Headers, Received, TransportError

_NO_POSITION = (LogTruncationError, NoOffsetForPartitionError, OffsetOutOfRangeError)


class _Subscription:
    def __init__(self, cluster: Cluster, topic: str, settings: Settings) -> None:
        self._topic = topic
        self._consumer = open_consumer(
            cluster, "read_committed", auto_offset_reset="none", **settings
        )
        self._positions_lost = 0

    def join(self, last_offsets: Callable[[], Offsets]) -> None:
        listener = _LastCommit(self._consumer, lambda: _places(self._topic, last_offsets()))
        with trying_to(f"subscribe to {self._topic}"):
            self._consumer.subscribe([self._topic], listener=listener)
            self._consumer.partitions_for_topic(self._topic)  # or the first join assigns nothing

    def poll(self, limit: int, *, wait: bool) -> tuple[list[Received], Membership | None]:
        try:
            batch = poll(self._consumer, POLL_MS if wait else 0, limit)
        except TransportError as error:
            if not isinstance(error.__cause__, _NO_POSITION):
                raise
            batch, self._positions_lost = [], self._positions_lost + 1
        # Taken any later, it could be a newer membership, and pass a stale batch for fresh.
        metadata = self._consumer.group_metadata()
        membership = Membership(metadata.generation_id, metadata, self._positions_lost)
        return batch, membership if metadata.state == MemberState.STABLE else None

    def committed(self) -> dict[int, int | None]:
        with trying_to("read the group's offsets, which a hanging transaction can prevent"):
            return {
                each.partition: fresh_committed_offset(self._consumer, each, CALL_SECONDS)
                for each in sorted(self._consumer.assignment())
            }

    def seek(self, offsets: Offsets) -> None:
        with trying_to("read"):
            for each in self._consumer.assignment():
                self._consumer.seek(each, offsets[each.partition])

    def position(self, partition: int) -> int | None:
        with trying_to("read"):
            offset: int | None = self._consumer.position(TopicPartition(self._topic, partition), 0)
        return offset

    def commit(self, offsets: Offsets) -> None:
        with trying_to("commit"):
            self._consumer.commit(_places(self._topic, offsets), timeout_ms=CALL_SECONDS * 1000)

    def close(self) -> None:
        with suppress(KafkaError):  # without a goodbye, the session just times out
            within(2 * LEAVE_SECONDS, lambda: self._consumer.close(timeout_ms=LEAVE_SECONDS * 1000))


class _LastCommit(AsyncConsumerRebalanceListener):  # type: ignore[misc]
    """Runs on the library's own loop, where a call that blocks is refused."""

    def __init__(self, consumer: Any, places: Callable[[], dict[Any, Any]]) -> None:
        self._consumer, self._places = consumer, places

    async def on_partitions_revoked(self, _revoked: Any) -> None:
        if places := self._places():
            with suppress(KafkaError):  # their next owner repeats a little
                await self._consumer.commit_async(places)

    async def on_partitions_assigned(self, _assigned: Any) -> None:
        pass


class _Sender:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        self._futures: list[Any] = []
        self.producer = cluster.connect(
            KafkaProducer,
            enable_idempotence=True,
            max_block_ms=CALL_SECONDS * 1000,
            metrics_enabled=False,
            **settings,
        )

    def send(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        headers: Headers,
        partition: int | None,
    ) -> None:
        with trying_to("write"):
            self._futures.append(self.producer.send(topic, value, key, [*headers], partition))

    def confirm(self) -> None:
        """The producer's `flush` would only log a failed send."""
        deadline = time.monotonic() + CALL_SECONDS
        with trying_to("write"):
            for future in self._futures:
                future.get(max(0, deadline - time.monotonic()))
        self._futures.clear()

    def start_transactions(self) -> None:
        with trying_to("start transactions"):
            self.producer.init_transactions()

    def begin(self) -> None:
        with trying_to("begin a transaction"):
            self.producer.begin_transaction()

    def commit(self, topic: str, offsets: Offsets, metadata: Any) -> None:
        with trying_to("commit"):
            try:
                if offsets:  # while the records are on their way
                    self.producer.send_offsets_to_transaction(_places(topic, offsets), metadata)
            finally:  # a commit can report success after a failed send
                self.confirm()
            self.producer.commit_transaction()

    def close(self) -> None:
        close_at_once(self.producer)


def _places(topic: str, offsets: Offsets) -> dict[Any, Any]:
    return {TopicPartition(topic, n): OffsetAndMetadata(offset) for n, offset in offsets.items()}


KAFKA_PYTHON = Client(_Subscription, _Sender)
