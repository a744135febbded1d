"""Writing records, and knowing that they arrived."""

from collections.abc import Iterable

from sayline.kafka.config import Cluster
from sayline.kafka.kafka_python import KAFKA_PYTHON
from sayline.kafka.library import Client
from sayline.worker.transport import Headers, Record

MAX_UNCONFIRMED = 1_000


class Writer:
    """An idempotent producer: its retries neither repeat nor reorder a key's records."""

    def __init__(self, cluster: Cluster, client: Client = KAFKA_PYTHON, **settings: object) -> None:
        self._sender = client.sender(cluster, settings)
        self._unconfirmed = 0
        self.producer = self._sender.producer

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
        self._sender.send(topic, key, value, headers, partition)
        self._unconfirmed += 1
        if self._unconfirmed >= MAX_UNCONFIRMED:  # kafka-python's own buffer has no bound
            self.confirm()

    def confirm(self) -> None:
        """Wait for all that was sent."""
        self._unconfirmed = 0
        self._sender.confirm()

    def close(self) -> None:
        """Drop whatever is not confirmed."""
        self._sender.close()
