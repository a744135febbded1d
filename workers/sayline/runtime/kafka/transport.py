"""The Kafka transport, which delivers at least once."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing

import structlog
from kafka import OffsetAndMetadata, TopicPartition
from kafka.errors import CommitFailedError, RebalanceInProgressError

from sayline.runtime.kafka.cluster import Cluster, trying_to
from sayline.runtime.kafka.reader import open_consumer, poll
from sayline.runtime.kafka.writer import Writer
from sayline.runtime.limits import DEFAULT_MAX_BATCH
from sayline.runtime.transport import Received, Record

log = structlog.get_logger()


class KafkaTransport:
    """A `Transport` that shares its topic's partitions with the rest of its consumer group."""

    states = None  # a batch that is repeated would add its words to a stream twice

    def __init__(
        self, cluster: Cluster, topic: str, group: str, max_batch: int = DEFAULT_MAX_BATCH
    ) -> None:
        self.topic = topic
        self._drained = False
        with ExitStack() as clients, trying_to(f"subscribe to {topic}"):
            self._writer = clients.enter_context(closing(Writer(cluster)))
            self._consumer = open_consumer(
                cluster,
                group_id=group,
                max_poll_records=max_batch,
                session_timeout_ms=6_000,  # a dead worker's pause; a default broker allows no less
                heartbeat_interval_ms=500,  # members learn of a rebalance from a heartbeat
            )
            clients.callback(self._consumer.close, timeout_ms=5_000)
            self._consumer.subscribe([topic])
            self._consumer.partitions_for_topic(topic)  # or the first join may assign nothing
            self._clients = clients.pop_all()

    def drained(self) -> bool:
        return self._drained

    def receive(self) -> Sequence[Received]:
        batch = poll(self._consumer)
        self._drained = not batch
        return batch

    def write(self, records: Sequence[Record]) -> None:
        self._writer.write(records)

    def commit(self, batch: Sequence[Received], states: Mapping[str, bytes | None]) -> None:
        next_offsets = {
            TopicPartition(each.record.topic, each.partition): OffsetAndMetadata(each.offset + 1)
            for each in batch
        }
        with trying_to("commit"):
            try:
                self._consumer.commit(next_offsets)
                log.debug("committed", received=len(batch))
            except (CommitFailedError, RebalanceInProgressError):
                log.warning("the group moved on; this batch may be repeated", received=len(batch))

    def close(self) -> None:
        self._clients.close()
