"""From a batch to what must be written for it: answers, or else a dead letter."""

import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import structlog

from sayline.runtime.failures import dead_letter, failure_of, log_failure
from sayline.runtime.handler import Handler
from sayline.runtime.monitoring.tracing import trace_fields, trace_headers
from sayline.runtime.refusal import RefusedError
from sayline.runtime.streams import Streams
from sayline.runtime.transport import Received, Record, record_of
from sayline_schemas.codec import Encoding, decode, unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message

log = structlog.get_logger()


@dataclass(frozen=True, slots=True)
class Outlet:
    """A topic to write to, and the size of the largest record that it takes."""

    topic: str
    room: int


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one message."""

    received: Received
    records: Sequence[Record]
    answers: Sequence[Message] = ()
    failure: Failure | None = None

    @property
    def name(self) -> str:
        """`answered`, `held`, or the failure's code."""
        if self.failure:
            return self.failure.code
        return "answered" if self.answers else "held"


def log_committed(outcomes: Iterable[Outcome]) -> None:
    """A line for each message that belongs to a trace and, when debugging, for any other."""
    batch_log = log.bind()  # or each call builds a logger anew
    for outcome in outcomes:
        received, trace = outcome.received, trace_fields(outcome.received.record)
        place = {"partition": received.partition, "offset": received.offset}
        say = batch_log.info if trace else batch_log.debug
        say("committed", outcome=outcome.name, **place, **trace)


@dataclass(frozen=True, slots=True)
class Answering:
    """The answering of one batch. It changes nothing but `streams`."""

    handler: Handler[Any]
    streams: Streams
    output: Outlet
    dead_letters: Outlet
    encoding: Encoding
    max_age: float

    def outcomes(self, batch: Sequence[Received]) -> list[Outcome]:
        """Answer the batch as a whole or, should that fail, each message by itself."""
        try:
            return self._answered(batch) if batch else []
        except Exception as error:
            if len(batch) == 1:
                return [self._failed(batch[0], error)]
        return [outcome for each in batch for outcome in self.outcomes([each])]

    def _answered(self, batch: Sequence[Received]) -> list[Outcome]:
        requests = [decode(self.handler.request_type, each.record.value) for each in batch]
        if time.time() - min(each.time for each in batch) > self.max_age:
            raise RefusedError("expired", f"the request is over {self.max_age:g} s old")
        self.streams.check_keys(requests, [each.record.key for each in batch])
        with self.streams.undone_on_failure():
            pairs = zip(batch, self.handler.answer(requests, self.streams), strict=True)
            outcomes = [Outcome(each, self._records(each, its), its) for each, its in pairs]
        self.streams.heard.update(request.session for request in requests if request.has_speech)
        return outcomes

    def _failed(self, received: Received, error: Exception) -> Outcome:
        log_failure(received, error)
        failure = failure_of(error)
        letter = dead_letter(received, failure, self.dead_letters.topic, self.dead_letters.room)
        return Outcome(received, [letter, *self._error_answers(received, failure)], (), failure)

    def _error_answers(self, received: Received, failure: Failure) -> list[Record]:
        # The fault may lie in `meta`, and an answer without it is better than silence.
        for override in ({}, {"meta": None}):
            with suppress(InputError):
                fields = unpack(received.record.value) | override
                return self._records(received, self.handler.answer_failure(fields, failure))
        return []

    def _records(self, cause: Received, answers: Iterable[Message]) -> list[Record]:
        headers, room = trace_headers(cause.record), self.output.room
        records = [record_of(each, self.output.topic, self.encoding, headers) for each in answers]
        if any(record.size > room for record in records):
            raise RefusedError(
                "too_large", f"the answer is over {room:,} bytes; send less at a time"
            )
        return records
