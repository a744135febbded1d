"""The hot path on kafka-python."""

import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kafka import KafkaProducer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaError
from kafka.structs import MemberState

from sayline.runtime.kafka.client import Client, Membership, Settings
from sayline.runtime.kafka.cluster import Cluster, trying_to
from sayline.runtime.kafka.defects import close_at_once, fresh_committed_offset, within
from sayline.runtime.kafka.reader import open_consumer, poll
from sayline.runtime.limits import CALL_SECONDS, LEAVE_SECONDS
from sayline.runtime.transport import Headers, Received


class _Subscription:
    def __init__(self, cluster: Cluster, topic: str, max_batch: int, settings: Settings) -> None:
        self._topic = topic
        self._consumer = open_consumer(
            cluster, "read_committed", max_poll_records=max_batch, **settings
        )

    def join(self) -> None:
        with trying_to(f"subscribe to {self._topic}"):
            self._consumer.subscribe([self._topic])
            self._consumer.partitions_for_topic(self._topic)  # or the first join assigns nothing

    def poll(self) -> tuple[list[Received], Membership | None]:
        batch = poll(self._consumer)
        # Taken any later, it could be a newer membership, and pass a stale batch for fresh.
        metadata = self._consumer.group_metadata()
        is_stable = metadata.state == MemberState.STABLE
        return batch, Membership(metadata.generation_id, metadata) if is_stable else None

    def rewind(self) -> dict[int, int | None]:
        committed: dict[int, int | None] = {}
        with trying_to("read the group's offsets, which a hanging transaction can prevent"):
            for each in sorted(self._consumer.assignment()):
                offset = fresh_committed_offset(self._consumer, each, CALL_SECONDS)
                committed[each.partition] = offset
                if offset is None:
                    self._consumer.seek_to_beginning(each)
                else:
                    self._consumer.seek(each, offset)
        return committed

    def seek(self, partition: int, offset: int) -> None:
        self._consumer.seek(TopicPartition(self._topic, partition), offset)

    def position(self, partition: int) -> int | None:
        with trying_to("read"):
            offset: int | None = self._consumer.position(TopicPartition(self._topic, partition), 0)
        return offset

    def commit(self, offsets: Mapping[int, int]) -> None:
        with trying_to("commit"):
            self._consumer.commit(_places(self._topic, offsets), timeout_ms=CALL_SECONDS * 1000)

    def close(self) -> None:
        with suppress(KafkaError):  # without a goodbye, the session just times out
            within(2 * LEAVE_SECONDS, lambda: self._consumer.close(timeout_ms=LEAVE_SECONDS * 1000))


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
        sent, self._futures = self._futures, []
        with trying_to("write"):
            for future in sent:
                future.get(max(0, deadline - time.monotonic()))

    def start_transactions(self) -> None:
        with trying_to("start transactions"):
            self.producer.init_transactions()

    def begin(self) -> None:
        with trying_to("begin a transaction"):
            self.producer.begin_transaction()

    def commit(self, topic: str, offsets: Mapping[int, int], metadata: Any) -> None:
        def finish() -> None:
            if offsets:
                self.producer.send_offsets_to_transaction(_places(topic, offsets), metadata)
            self.producer.commit_transaction()

        self.confirm()  # a commit can report success after a failed send
        with trying_to("commit"):
            within(CALL_SECONDS, finish)

    def close(self) -> None:
        close_at_once(self.producer)


def _places(topic: str, offsets: Mapping[int, int]) -> dict[Any, Any]:
    return {TopicPartition(topic, n): OffsetAndMetadata(offset) for n, offset in offsets.items()}


KAFKA_PYTHON = Client(_Subscription, _Sender)
