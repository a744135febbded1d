"""The worker loop."""

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sayline.runtime.failures import dead_letter, failure_of, log_failure
from sayline.runtime.handler import Handler
from sayline.runtime.idle import IdleWatch
from sayline.runtime.limits import DEFAULT_FLUSH_AFTER, MAX_RECORD_BYTES
from sayline.runtime.refusal import RefusedError
from sayline.runtime.streams import Streams
from sayline.runtime.transport import Received, Record, Transport, record_of
from sayline_schemas.codec import Encoding, decode, unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message


@dataclass(frozen=True)
class Worker:
    """A handler, and where its answers and its failures go."""

    handler: Handler[Any]
    output_topic: str
    dead_letter_topic: str
    encoding: Encoding = "msgpack"
    flush_after: float = DEFAULT_FLUSH_AFTER
    clock: Callable[[], float] = time.monotonic

    def run(self, transport: Transport, until: Callable[[], bool]) -> None:
        """Serve batch after batch. A batch that was begun is finished before `until` is asked.

        Nothing is lost: every message yields its answers, its dead letter or words in a stream's
        state. The commit stores that state, and comes only after the records are safe. Die on
        any line, and the batch is received again, with the streams as they were before it.
        """
        idle = IdleWatch(self.flush_after, self.clock, self.encoding)
        while not until():
            batch = transport.receive()
            streams = Streams(transport.states, self.encoding)
            if batch:
                transport.write(self._handle(batch, streams))
                transport.commit(batch, streams.changes)
            if flushes := idle.flushes(transport, streams.heard):
                transport.write(flushes)
                transport.commit([], {})

    def _handle(self, batch: Sequence[Received], streams: Streams) -> list[Record]:
        """Answer the batch as a whole or, should that fail, each message by itself."""
        try:
            requests = [decode(self.handler.request_type, each.record.value) for each in batch]
            streams.check_keys(requests, [each.record.key for each in batch])
            with streams.undone_on_failure():
                records = self._records(self.handler.answer(requests, streams))
            streams.heard.update(request.session for request in requests)
            return records
        except Exception as error:
            if len(batch) == 1:
                return self._fail(batch[0], error)
        return [record for each in batch for record in self._handle([each], streams)]

    def _fail(self, received: Received, error: Exception) -> list[Record]:
        log_failure(received, error)
        failure = failure_of(error)
        letter = dead_letter(received, failure, self.dead_letter_topic)
        return [letter, *self._error_answers(received.record, failure)]

    def _error_answers(self, request: Record, failure: Failure) -> list[Record]:
        # The fault may lie in `meta`, and an answer without it is better than silence.
        for override in ({}, {"meta": None}):
            with suppress(InputError):
                fields = unpack(request.value) | override
                return self._records(self.handler.answer_failure(fields, failure))
        return []

    def _records(self, answers: Iterable[Message]) -> list[Record]:
        records = [record_of(answer, self.output_topic, self.encoding) for answer in answers]
        if not all(record.fits for record in records):
            raise RefusedError(
                "too_large", f"the answer is over {MAX_RECORD_BYTES:,} bytes; send less at a time"
            )
        return records
