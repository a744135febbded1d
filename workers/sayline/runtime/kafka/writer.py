"""Writing records, and knowing that they arrived."""

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from kafka import KafkaProducer
from kafka.errors import KafkaTimeoutError

from sayline.runtime.kafka.cluster import Cluster, trying_to
from sayline.runtime.transport import Record

DELIVERY_SECONDS = 60
MAX_UNCONFIRMED = 1_000


class Writer:
    """An idempotent producer: its retries neither repeat nor reorder a key's records."""

    def __init__(self, cluster: Cluster) -> None:
        self._producer = cluster.connect(
            KafkaProducer,
            enable_idempotence=True,
            allow_auto_create_topics=False,
            delivery_timeout_ms=DELIVERY_SECONDS * 1000,
            metrics_enabled=False,
        )

    def write(self, records: Iterable[Record]) -> int:
        """Send each record as it comes, and return their count once the broker has them all."""
        # The producer's buffer has no bound, and its flush() only logs a failed send.
        unconfirmed: deque[Any] = deque()
        count = 0
        with trying_to("write"):
            for record in records:
                unconfirmed.append(
                    self._producer.send(record.topic, record.value, record.key, [*record.headers])
                )
                count += 1
                if len(unconfirmed) > MAX_UNCONFIRMED:
                    unconfirmed.popleft().get(DELIVERY_SECONDS)
            for future in unconfirmed:
                future.get(DELIVERY_SECONDS)
        return count

    def close(self) -> None:
        # Records are left only by a write that raised, and that error is the one to report.
        with suppress(KafkaTimeoutError):
            self._producer.close(timeout=5)
