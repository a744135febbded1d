"""From a batch to what must be written for it: answers, or else a dead letter."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NamedTuple

import structlog

from sayline.worker.dead_letters import dead_letter, failure_of, log_failure
from sayline.worker.processor_handler import Handler
from sayline.worker.processor_streams import Streams, as_marked
from sayline.worker.settings import MAX_ANSWER_BYTES, MAX_BATCH_ANSWER_BYTES, MAX_RECORD_BYTES
from sayline.worker.transport import Received, Record, record_of
from sayline.worker.transport_refusal import RefusedError
from sayline.worker.transport_tracing import trace_fields, trace_headers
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


class _Checked(NamedTuple):
    """A message that is within the limits. A light one may be answered together with others."""

    received: Received
    request: Message
    is_light: bool


@dataclass(frozen=True, slots=True)
class Answering:
    """The answering of one batch. It changes nothing but `streams`."""

    handler: Handler[Any]
    streams: Streams
    output: Outlet
    dead_letters: Outlet
    encoding: Encoding
    max_age: float

    def outcomes(self, batch: Sequence[Received], is_late: Callable[[], bool]) -> list[Outcome]:
        """Answer the batch's first messages: one at least, and all unless they cost too much.

        It stops once it `is_late`, or has much to write.
        """
        outcomes, size = [], 0
        for some in self._in_steps(batch):
            outcomes += some
            size += sum(record.size for outcome in some for record in outcome.records)
            if is_late() or size > MAX_BATCH_ANSWER_BYTES:
                break
        return outcomes

    def _in_steps(self, batch: Sequence[Received]) -> Iterator[list[Outcome]]:
        """Answer each run of light messages together, and any other message by itself."""
        run: list[_Checked] = []
        for received in batch:
            try:
                checked = self._checked(received)
            except Exception as error:
                failed = self._failed(received, error)
                yield [*self._tried(run), failed]
                run = []
                continue
            if checked.is_light:
                run.append(checked)
            else:
                yield [*self._tried(run), *self._tried([checked])]
                run = []
        yield self._tried(run)

    def _checked(self, received: Received) -> _Checked:
        """Decode a message, and refuse it if it is over a limit."""
        if _is_oversize(received):
            raise _too_large(f"the message is over {MAX_RECORD_BYTES:,} bytes, uncompressed")
        request = as_marked(decode(self.handler.request_type, received.record.value), received)
        return _Checked(received, request, self.handler.check(request, self.streams))

    def _tried(self, run: Sequence[_Checked]) -> list[Outcome]:
        """Answer the run as a whole or, should that fail, each message by itself."""
        try:
            return self._answered(run) if run else []
        except Exception as error:
            if len(run) == 1:
                return [self._failed(run[0].received, error)]
        return [outcome for each in run for outcome in self._tried([each])]

    def _answered(self, run: Sequence[_Checked]) -> list[Outcome]:
        batch, requests = [each.received for each in run], [each.request for each in run]
        if time.time() - min(each.time for each in batch) > self.max_age:
            raise RefusedError("expired", f"the request is over {self.max_age:g} s old")
        requests = self.streams.admit(requests, batch)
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
        if _is_oversize(received):
            return []
        # The fault may lie in `meta`, and an answer without it is better than silence.
        with suppress(InputError):
            fields = unpack(received.record.value)
            for override in ({}, {"meta": None}):
                with suppress(InputError):
                    answers = self.handler.answer_failure(fields | override, failure)
                    return self._records(received, answers)
        return []

    def _records(self, cause: Received, answers: Iterable[Message]) -> list[Record]:
        headers, room = trace_headers(cause.record), self.output.room
        records, size = [], 0
        for answer in answers:
            records.append(record := record_of(answer, self.output.topic, self.encoding, headers))
            size += record.size
            if record.size > room:
                raise _too_large(f"the answer is over {room:,} bytes")
            if size > MAX_ANSWER_BYTES:
                raise _too_large(f"the answers come to over {MAX_ANSWER_BYTES:,} bytes")
        return records


def _is_oversize(received: Received) -> bool:
    """A broker limits only the compressed size."""
    return len(received.record.value) > MAX_RECORD_BYTES


def _too_large(cause: str) -> RefusedError:
    return RefusedError("too_large", f"{cause}; send less at a time")
