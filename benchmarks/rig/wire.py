"""The load's client. It is librdkafka, to leave the broker most of the core that they share."""

from collections.abc import Iterable
from typing import Any

from confluent_kafka import Consumer, Producer, TopicPartition

from rig.loops.job import LIBRDKAFKA_CONSUMER, LIBRDKAFKA_PRODUCER, Job
from rig.processes import TrialError
from sayline.worker.transport import Record

PARTITIONS = 12


class LightWire:
    """To a job's new topics."""

    def __init__(self, job: Job) -> None:
        servers = {"bootstrap.servers": job.servers}
        unused = {"group.id": "unused", "enable.auto.commit": False}
        self._producer = Producer({**servers, **LIBRDKAFKA_PRODUCER})
        self._producer.list_topics(job.input)  # or the first message may wait a second for this
        self._consumer: Any = Consumer({**servers, **unused, **LIBRDKAFKA_CONSUMER})
        self._consumer.assign([TopicPartition(job.output, n, 0) for n in range(PARTITIONS)])

    def write(self, records: Iterable[Record]) -> None:
        for record in records:
            self._producer.produce(record.topic, record.value, record.key)
        if self._producer.flush(30):
            raise TrialError("the broker did not take the load")

    def receive(self) -> list[Record]:
        first = self._consumer.poll(0.1)
        batch = [] if first is None else [first, *self._consumer.consume(500, 0)]
        return [Record(each.topic(), each.key(), each.value()) for each in batch]

    def close(self) -> None:
        self._consumer.close()
        self._producer.close()
