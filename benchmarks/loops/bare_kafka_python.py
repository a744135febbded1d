"""A loop that only copies messages: the least time that kafka-python can take."""

import time
from itertools import chain

from kafka import KafkaConsumer, KafkaProducer, OffsetAndMetadata

from loops.job import BACKOFF_MS, COMMIT_SECONDS, Job


def copy(job: Job) -> None:
    shared = {"bootstrap_servers": job.servers, "metrics_enabled": False}
    consumer = KafkaConsumer(
        job.input,
        group_id=job.input,
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        isolation_level="read_committed",
        **shared,
    )
    consumer.partitions_for_topic(job.input)  # or the first join assigns nothing
    name = job.input if job.exactly_once else None
    producer = KafkaProducer(
        enable_idempotence=True, transactional_id=name, retry_backoff_ms=BACKOFF_MS, **shared
    )
    if job.exactly_once:
        producer.init_transactions()
    committed_at = time.monotonic()
    while True:
        if not (batch := consumer.poll(500)):
            continue
        if job.exactly_once:
            producer.begin_transaction()
        for record in chain(*batch.values()):
            producer.send(job.output, record.value, record.key)
        if job.exactly_once:
            offsets = {
                partition: OffsetAndMetadata(records[-1].offset + 1)
                for partition, records in batch.items()
            }
            producer.send_offsets_to_transaction(offsets, consumer.group_metadata())
            producer.commit_transaction()
        elif time.monotonic() - committed_at > COMMIT_SECONDS:
            producer.flush()
            consumer.commit()
            committed_at = time.monotonic()


if __name__ == "__main__":
    copy(Job.from_arguments())
