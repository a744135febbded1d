"""From a batch to what must be written for it: answers, or else a dead letter."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import structlog

from sayline.worker.dead_letters import dead_letter, failure_of, log_failure
from sayline.worker.settings import (
    MAX_ANSWER_BYTES,
    MAX_BATCH_ANSWER_BYTES,
    MAX_RECORD_BYTES,
    MAX_STATE_BYTES,
)
from sayline.worker.transport import (
    END,
    IDLE,
    RETRY_OF,
    Received,
    Record,
    RefusedError,
    mark_on,
    record_of,
    trace_fields,
    trace_headers,
)
from sayline_schemas.codec import Encoding, decode, encode, unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message, NetworkRequest
from sayline_schemas.streams import IdleFlush, Retried, StreamState, is_open

log = structlog.get_logger()

# The open streams, as the handler of one batch sees them.


class Streams:
    """Changes laid over the stored states, which only a commit alters.

    `stored` is None where no state can be kept. In `changes`, None ends a stream. `heard` has
    the sessions of the messages that had words and did not fail. `room` is that of the output
    topic.
    """

    def __init__(
        self,
        stored: Mapping[str, bytes] | None,
        encoding: Encoding = "msgpack",
        room: int = MAX_RECORD_BYTES,
    ) -> None:
        self.changes: dict[str, bytes | None] = {}
        self.heard: set[str] = set()
        self._may_open = stored is not None
        self._stored = stored or {}
        self._encoding = encoding
        self._max_bytes = MAX_STATE_BYTES * room // MAX_RECORD_BYTES

    def __iter__(self) -> Iterator[StreamState]:
        return filter(None, map(self.get, [*{**self._stored, **self.changes}]))

    def get(self, session: str) -> StreamState | None:
        """The session's stream, if one is open."""
        value = self._value(session)
        return decode(StreamState, value) if value and is_open(value) else None

    def get_ended(self, session: str) -> StreamState | None:
        """What is left of the session's stream, if it was lately ended for being idle."""
        value = self._value(session)
        return decode(StreamState, value) if value and not is_open(value) else None

    def put(self, state: StreamState) -> None:
        """Open a stream, or move it on."""
        if not self._may_open:
            raise RefusedError(
                "unsupported",
                "more: a stream needs exactly-once delivery; "
                "run the workers with --delivery exactly-once, or send whole segments",
            )
        value = encode(state, self._encoding)
        if len(value) > self._max_bytes:
            raise RefusedError(
                "too_large",
                f"the stream would hold over {self._max_bytes:,} bytes; cut down arcs or meta",
            )
        self.changes[state.session] = value

    def end(self, session: str) -> None:
        """Free a stream, open or ended."""
        if session in self._stored:
            self.changes[session] = None
        else:
            del self.changes[session]

    def admit(self, requests: Sequence[Message], batch: Sequence[Received]) -> list[Message]:
        """Return the requests, each as the type that its marks call for. Refuse a misplaced one.

        Only its session as the key brings a message to the partition that has its stream.
        """
        admitted = list(requests)
        streaming = {request.session for request in admitted if request.needs_stream}
        for request, received in zip(admitted, batch, strict=True):
            session = request.session
            if isinstance(request, Retried):
                continue
            if received.record.key != session.encode():
                if session in streaming or self.get(session):
                    raise InputError(
                        "the key is not the session; key each message of a stream by it"
                    )
            elif received.refusal:
                raise received.refusal
            elif received.follows_gap and (state := self.get(session)):
                self.put(state.model_copy(update={"input_lost": True}))
        return admitted

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        """A message that fails must leave its stream as it was."""
        before = dict(self.changes)
        try:
            yield
        except Exception:
            self.changes = before
            raise

    def _value(self, session: str) -> bytes | None:
        return self.changes.get(session, self._stored.get(session))


def as_marked(request: Message, received: Received) -> Message:
    if not isinstance(request, NetworkRequest):
        return request
    if mark_on(received.record, RETRY_OF) is not None:
        return Retried.model_construct(**vars(request))
    if mark_on(received.record, IDLE) == END:
        return IdleFlush.model_construct(**vars(request))
    return request


# What the worker loop needs of a kind of worker.

Request = TypeVar("Request", bound=Message)


class Handler(Protocol[Request]):
    """An adapter from messages to an engine."""

    @property
    def request_type(self) -> type[Request]:
        """What the input topic holds."""

    @property
    def models(self) -> Sequence[str]:
        """The ids of the models that answer."""

    def check(self, request: Request, streams: Streams) -> bool:
        """Raise if the request is over a limit, and tell whether it is light. Do none of the work.

        Light requests reach `answer` together, so a hundred must cost little, and none may change
        a stream. Any other comes by itself, and the batch may end after it.
        """

    def answer(self, requests: Sequence[Request], streams: Streams) -> Iterable[Sequence[Message]]:
        """Give each request its answers, in order, or raise if any request fails.

        It must change nothing but `streams`: after a failure that is undone, and it is asked
        again, a request at a time.
        """

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> Iterable[Message]:
        """Tell whoever waits on a failed request; raise `InputError` if it names nobody."""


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
