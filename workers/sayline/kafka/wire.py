"""A caller's end of the workers: it writes requests, and reads what is committed from now on."""

from collections.abc import Iterable, Sequence
from contextlib import ExitStack, closing

from kafka import TopicPartition

from sayline.kafka.admin import count_partitions
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.reader import open_consumer, poll
from sayline.kafka.writer import Writer
from sayline.worker.transport import Record


class KafkaWire:
    """It joins no group, so it takes nothing from the topics' other readers."""

    def __init__(self, cluster: Cluster, answer_topics: Sequence[str]) -> None:
        counts = count_partitions(cluster, answer_topics).items()
        partitions = [TopicPartition(topic, n) for topic, count in counts for n in range(count)]
        with ExitStack() as clients, trying_to("read"):
            self._writer = clients.enter_context(closing(Writer(cluster)))
            self._consumer = clients.enter_context(closing(open_consumer(cluster)))
            self._consumer.assign(partitions)
            for partition, end in self._consumer.end_offsets(partitions).items():
                self._consumer.seek(partition, end)
            self._clients = clients.pop_all()

    def write(self, records: Iterable[Record]) -> int:
        return self._writer.write(records)

    def receive(self) -> list[Record]:
        return [received.record for received in poll(self._consumer)]

    def close(self) -> None:
        self._clients.close()
