"""A loop that only copies messages: the least time that librdkafka can take."""

import time
from typing import Any

from confluent_kafka import Consumer, Producer, TopicPartition

from loops.job import COMMIT_SECONDS, LIBRDKAFKA_CONSUMER, LIBRDKAFKA_PRODUCER, Job


def copy(job: Job) -> None:
    shared = {"bootstrap.servers": job.servers}
    group = {"group.id": job.input, "enable.auto.commit": False}
    name = {"transactional.id": job.input} if job.exactly_once else {}
    consumer: Any = Consumer({**shared, **group, **LIBRDKAFKA_CONSUMER})
    producer = Producer({**shared, **name, **LIBRDKAFKA_PRODUCER})
    consumer.subscribe([job.input])
    if job.exactly_once:
        producer.init_transactions()
    committed_at = time.monotonic()
    while True:
        if (first := consumer.poll(0.5)) is None:
            continue
        batch = [first, *consumer.consume(499, 0)]
        if job.exactly_once:
            producer.begin_transaction()
        for message in batch:
            producer.produce(job.output, message.value(), message.key())
        if job.exactly_once:
            ends = {message.partition(): message.offset() + 1 for message in batch}
            offsets = [TopicPartition(job.input, number, end) for number, end in ends.items()]
            producer.send_offsets_to_transaction(offsets, consumer.consumer_group_metadata())
            producer.commit_transaction()
        elif time.monotonic() - committed_at > COMMIT_SECONDS:
            producer.flush()
            consumer.commit(asynchronous=False)
            committed_at = time.monotonic()


if __name__ == "__main__":
    copy(Job.from_arguments())
