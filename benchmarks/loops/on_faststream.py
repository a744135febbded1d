"""Sayline's handlers behind FastStream, at least once: it has no consume-and-produce transaction.

It runs in batch mode, since one acknowledged message at a time stops at under 1,000 a second.
"""

import asyncio
from collections.abc import Sequence
from typing import Any

from faststream import AckPolicy, FastStream
from faststream.kafka import KafkaBroker

from loops.job import Job
from sayline.worker.settings import DEFAULT_MAX_BATCH


def serve(job: Job) -> None:
    answer = job.load()
    broker = KafkaBroker(job.servers, enable_idempotence=True, apply_types=False, logger=None)

    async def handle(batch: Sequence[Any]) -> None:
        pairs = zip(batch, answer([record.value for record in batch]), strict=True)
        sent = [
            await broker.publish(value, job.output, key=record.key, no_confirm=True)
            for record, value in pairs
        ]
        await asyncio.gather(*sent)

    broker.subscriber(
        job.input,
        group_id=job.input,
        auto_offset_reset="earliest",
        isolation_level="read_committed",
        ack_policy=AckPolicy.ACK,
        batch=True,
        max_records=DEFAULT_MAX_BATCH,
        batch_timeout_ms=600_000,  # a poll ends at the first record, but an empty one then sleeps
        decoder=_records,
    )(handle)
    asyncio.run(FastStream(broker, logger=None).run())


async def _records(message: Any) -> Any:
    return message.raw_message


if __name__ == "__main__":
    serve(Job.from_arguments())
