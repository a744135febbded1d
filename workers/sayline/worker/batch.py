"""Running a topic's records through the processor, and making records of what comes out.

The worker loop and replay both come this way. Each answer is keyed by its session and carries its
request's trace. Each failure becomes a dead letter.
"""

import math
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import structlog

from sayline.worker.dead_letters import dead_letter, origin_fields
from sayline.worker.processor import Handler, Incoming, Outcome, Processor, RefusedError, Streams
from sayline.worker.settings import MAX_BATCH_ANSWER_BYTES, MAX_RECORD_BYTES, MAX_STATE_BYTES
from sayline.worker.transport import END, IDLE, RETRY_OF, BatchResult, Received, Record, size_of
from sayline_schemas.codec import Encoding
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Message, NetworkRequest
from sayline_schemas.streams import IdleFlush, Retried

log = structlog.get_logger()


class OutputTopic(NamedTuple):
    """A topic to write to, and the size of the largest record that it takes."""

    name: str
    max_record_bytes: int = MAX_RECORD_BYTES


class Handled(NamedTuple):
    """A record that was read, what became of its message, and the records to write for it."""

    received: Received
    outcome: Outcome
    records: Sequence[Record]


@dataclass(frozen=True, slots=True)
class BatchProcessor:
    """A handler, and the topics of its answers and dead letters."""

    handler: Handler[Any]
    output: OutputTopic
    dead_letters: OutputTopic
    encoding: Encoding = "msgpack"
    max_age: float = math.inf

    def process(
        self,
        batch: Sequence[Received],
        states: Mapping[str, bytes] | None,
        is_late: Callable[[], bool] = lambda: False,
    ) -> tuple[list[Handled], BatchResult]:
        """Handle the batch's first messages, and return them with the result to commit.

        That is all of them, unless it `is_late` or has much to write. It is always at least one.
        """
        limit = self.output.max_record_bytes
        streams = Streams(states, self.encoding, MAX_STATE_BYTES * limit // MAX_RECORD_BYTES)
        partitions: dict[str, int] = {}
        messages = (
            Incoming(
                received.record.value,
                partial(self._admit, received, streams, partitions),
                size_of(received.record.trace_headers()),
            )
            for received in batch
        )
        handled: list[Handled] = []
        size = 0
        for outcomes in Processor(self.handler, self.encoding, limit).process(messages, streams):
            for outcome in outcomes:
                handled.append(self._with_records(batch[len(handled)], outcome))
                size += sum(record.size for record in handled[-1].records)
            if is_late() or size + streams.bytes_put > MAX_BATCH_ANSWER_BYTES:
                break
        records = [record for each in handled for record in each.records]
        return handled, BatchResult(records, streams.changes, partitions)

    def _admit(
        self, received: Received, streams: Streams, partitions: dict[str, int], request: Message
    ) -> Message:
        """Apply the rules that come from a record's timestamp, headers, key and partition."""
        if time.time() - received.time > self.max_age:
            raise RefusedError("expired", f"the request is over {self.max_age:g} s old")
        record, session = received.record, request.session
        is_speech = isinstance(request, NetworkRequest)
        if is_speech and record.header(RETRY_OF) is not None:
            return Retried.model_construct(**vars(request))
        if record.key != session.encode():
            # Only that key brings a message to the partition that has its stream.
            if request.needs_stream or streams.get(session):
                raise InputError("the key is not the session; key each message of a stream by it")
            return request
        if received.refusal:
            raise received.refusal
        if received.follows_gap and (state := streams.get(session)):
            # This stands even if the message then fails, since the gap is there all the same.
            streams.put(state.model_copy(update={"input_lost": True}))
        if _is_chunk(request):
            partitions[session] = received.partition
        if is_speech and record.header(IDLE) == END:
            return IdleFlush.model_construct(**vars(request))
        return request

    def _with_records(self, received: Received, outcome: Outcome) -> Handled:
        headers = received.record.trace_headers()
        records = [
            Record(self.output.name, answer.session.encode(), value, headers)
            for answer, value in zip(outcome.answers, outcome.encoded, strict=True)
        ]
        if failure := outcome.failure:
            fields = origin_fields(received) | received.record.trace_fields()
            if outcome.bug:
                log.error("dead letter", **fields, code=failure.code, **outcome.bug._asdict())
            else:
                log.warning("dead letter", **fields, code=failure.code)
            records.insert(0, dead_letter(received, failure, *self.dead_letters))
        return Handled(received, outcome, records)


def _is_chunk(request: Message) -> bool:
    """Whether the request leaves its stream open on the partition where it came."""
    if not isinstance(request, NetworkRequest):
        return False
    return request.more and not request.partial and request.flush is None
