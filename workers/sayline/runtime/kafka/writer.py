"""Writing records, and knowing that they arrived."""

import time
from collections.abc import Iterable
from typing import Any

from kafka import KafkaProducer

from sayline.runtime.kafka.cluster import Cluster, trying_to
from sayline.runtime.kafka.defects import close_at_once
from sayline.runtime.limits import CALL_SECONDS
from sayline.runtime.transport import Headers, Record

MAX_UNCONFIRMED = 1_000


class Writer:
    """An idempotent producer: its retries neither repeat nor reorder a key's records."""

    def __init__(self, cluster: Cluster, **settings: object) -> None:
        self._unconfirmed: list[Any] = []
        self.producer = cluster.connect(
            KafkaProducer,
            enable_idempotence=True,
            max_block_ms=CALL_SECONDS * 1000,
            metrics_enabled=False,
            **settings,
        )

    def write(self, records: Iterable[Record]) -> int:
        """Send each record as it comes, and return their count once the broker has them all."""
        count = 0
        try:
            for record in records:
                self.send(record.topic, record.key, record.value, record.headers)
                count += 1
        finally:  # what came before a bad line of a file is sent all the same
            self.confirm()
        return count

    def send(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        headers: Headers = (),
        partition: int | None = None,
    ) -> None:
        """Start a record on its way. It is not safe before `confirm`."""
        with trying_to("write"):
            self._unconfirmed.append(self.producer.send(topic, value, key, [*headers], partition))
        if len(self._unconfirmed) >= MAX_UNCONFIRMED:  # the producer's own buffer has no bound
            self.confirm()

    def confirm(self) -> None:
        """Wait for all that was sent. The producer's `flush` would only log a failed send."""
        deadline = time.monotonic() + CALL_SECONDS
        sent, self._unconfirmed = self._unconfirmed, []
        with trying_to("write"):
            for future in sent:
                future.get(max(0, deadline - time.monotonic()))

    def close(self) -> None:
        """Drop whatever is not confirmed."""
        close_at_once(self.producer)
