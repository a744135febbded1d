"""The processor: encoded messages in, answers or failures out.

It knows nothing of how a message travels, so every way into Sayline gives the same answers.
For each message it:

1. decodes it, and has the handler check it against the limits;
2. has the handler answer it, which may change its stream;
3. encodes the answers, and checks their size.

If any step raises, the message fails, its stream is left as it was, and the next one goes on.
"""

import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple, Protocol, TypeVar

from sayline.worker.settings import (
    MAX_ANSWER_BYTES,
    MAX_RECORD_BYTES,
    MAX_STATE_BYTES,
    MAX_TOGETHER,
)
from sayline_schemas.codec import Encoding, decode, encode, pack, unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message
from sayline_schemas.streams import StreamState, is_open

MAX_REASON_LENGTH = 1_000

_SMALL_STATE_BYTES = 10_000  # a long sentence, with its times and a few arcs a word
_SMALL_META_BYTES = 500  # once decoded, nested maps take a hundred times their size

Request = TypeVar("Request", bound=Message)


class RefusedError(InputError):
    """Bad input with a failure code of its own. Any other `InputError` has the code `invalid`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Streams:
    """The streams that a handler reads and changes, by session.

    The `stored` states are never altered here. New values collect in `changes`, where None
    deletes a state, and `bytes_put` adds up their sizes. Without `stored`, no stream can be opened.
    """

    def __init__(
        self,
        stored: Mapping[str, bytes] | None,
        encoding: Encoding = "msgpack",
        max_state_bytes: int = MAX_STATE_BYTES,
    ) -> None:
        self.changes: dict[str, bytes | None] = {}
        self.bytes_put = 0
        self._may_open = stored is not None
        self._stored = stored or {}
        self._encoding = encoding
        self._max_state_bytes = max_state_bytes

    def __iter__(self) -> Iterator[StreamState]:
        return filter(None, map(self.get, [*{**self._stored, **self.changes}]))

    def __contains__(self, session: str) -> bool:
        """Tell whether the session has a state, whether open or ended."""
        return bool(self._value(session))

    def get(self, session: str) -> StreamState | None:
        """Return the session's stream, if one is open."""
        value = self._value(session)
        if not value or not is_open(value):
            return None
        return _small_state(value) or decode(StreamState, value)

    def is_small(self, session: str) -> bool:
        """Tell whether the session's state, if it has one, costs little to read and to keep."""
        value = self._value(session)
        return not value or _small_state(value) is not None

    def get_ended(self, session: str) -> StreamState | None:
        """Return what is left of the session's stream, if it was lately ended for being idle."""
        value = self._value(session)
        return decode(StreamState, value) if value and not is_open(value) else None

    def put(self, state: StreamState) -> None:
        """Open a stream, or replace its state."""
        if not self._may_open:
            raise RefusedError(
                "unsupported",
                "more: a stream needs exactly-once delivery; "
                "run the workers with --delivery exactly-once, or send whole segments",
            )
        value = encode(state, self._encoding)
        if len(value) > self._max_state_bytes:
            raise RefusedError(
                "too_large",
                f"the stream would hold over {self._max_state_bytes:,} bytes; "
                "cut down arcs or meta",
            )
        self.changes[state.session] = value
        self.bytes_put += len(value)

    def end(self, session: str) -> None:
        """Delete a stream's state, whether it is open or ended."""
        if session in self._stored:
            self.changes[session] = None
        else:
            del self.changes[session]

    @contextmanager
    def undone_on_failure(self) -> Iterator[None]:
        """Undo the block's changes if it raises."""
        before = dict(self.changes)
        try:
            yield
        except Exception:
            self.changes = before
            raise

    def _value(self, session: str) -> bytes | None:
        return self.changes.get(session, self._stored.get(session))


def _small_state(value: bytes) -> StreamState | None:
    """Return the decoded state if it is small enough to keep in the cache, or else None."""
    return _cached_state(value) if len(value) <= _SMALL_STATE_BYTES else None


@lru_cache(maxsize=128)  # a state is read to check a message, and again to answer its batch
def _cached_state(value: bytes) -> StreamState | None:
    state = decode(StreamState, value)
    return None if state.meta and len(pack(state.meta, "json")) > _SMALL_META_BYTES else state


class Handler(Protocol[Request]):
    """An adapter from messages to an engine."""

    @property
    def request_type(self) -> type[Request]:
        """The class of the messages that it answers."""

    @property
    def models(self) -> Sequence[str]:
        """The ids of the models that answer."""

    def check(self, request: Request, streams: Streams) -> bool:
        """Raise if the request is over a limit, and return whether it is light. Do no work.

        Light requests reach `answer` together, up to a hundred, so each must cost little. A
        stream's request is the last of its session among them. Any other request comes by itself.
        """

    def answer(self, requests: Sequence[Request], streams: Streams) -> Iterable[Sequence[Message]]:
        """Return each request's answers, in order, or raise if any request fails.

        It must change nothing but `streams`. After a failure those changes are undone, and it is
        asked again, one request at a time.
        """

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> Iterable[Message]:
        """Return the error answers to a failed request. Raise `InputError` if it names nobody."""


class Incoming(NamedTuple):
    """An encoded message, and what its carrier has to say about it.

    `admit` sees the decoded request first, and may replace it or raise. `header_bytes` is what
    the carrier will add to each answer.
    """

    payload: bytes
    admit: Callable[[Message], Message] | None = None
    header_bytes: int = 0


class Bug(NamedTuple):
    """An unexpected exception's class and call stack. Its text is left out: it may quote speech."""

    error: str
    calls: Sequence[str]


@dataclass(frozen=True, slots=True)
class Outcome:
    """What became of one message. `encoded` has the bytes of each of the `answers`.

    A message that failed has a `failure` and no `request`. Its answers are then the handler's
    error answers, if it has any.
    """

    request: Message | None
    answers: Sequence[Message]
    encoded: Sequence[bytes]
    failure: Failure | None = None
    bug: Bug | None = None

    @property
    def name(self) -> str:
        """`answered`, `held`, or the failure's code."""
        if self.failure:
            return self.failure.code
        return "answered" if self.answers else "held"


@dataclass(frozen=True, slots=True)
class Processor:
    """A handler, with the encoding of its answers and the size that one may have."""

    handler: Handler[Any]
    encoding: Encoding = "msgpack"
    max_record_bytes: int = MAX_RECORD_BYTES

    def process(self, messages: Iterable[Incoming], streams: Streams) -> Iterator[list[Outcome]]:
        """Yield an outcome for each message, in order, a few at a time.

        Light messages in a row are answered together, which is quicker. The caller may stop after
        any list, and the messages that are left have not been answered.
        """
        light: list[tuple[Incoming, Message]] = []
        streaming: set[str] = set()  # the sessions whose streams the light messages may change
        for incoming in messages:
            try:
                request = self._decode(incoming)
                # A stream's message must find its stream up to date.
                if request.session in streaming or len(light) == MAX_TOGETHER:
                    yield self._try(light, streams)
                    light, streaming = [], set()
                request = incoming.admit(request) if incoming.admit else request
                is_light = self.handler.check(request, streams)
            except Exception as error:
                yield [*self._try(light, streams), self._fail(incoming, error)]
                light, streaming = [], set()
                continue
            if is_light:
                light.append((incoming, request))
                if request.needs_stream or request.session in streams:
                    streaming.add(request.session)
            else:
                yield [*self._try(light, streams), *self._try([(incoming, request)], streams)]
                light, streaming = [], set()
        if light:
            yield self._try(light, streams)

    def answer(self, request: Message, streams: Streams) -> Sequence[Message]:
        """Answer a decoded request of any size, or raise and leave its stream as it was.

        This is for the user's own files, which need no protection from large messages.
        """
        with streams.undone_on_failure():
            [answers] = self.handler.answer([request], streams)
        return answers

    def _decode(self, incoming: Incoming) -> Message:
        if len(incoming.payload) > MAX_RECORD_BYTES:  # a broker limits only the compressed size
            raise _too_large(f"the message is over {MAX_RECORD_BYTES:,} bytes, uncompressed")
        request: Message = decode(self.handler.request_type, incoming.payload)
        return request

    def _try(self, group: Sequence[tuple[Incoming, Message]], streams: Streams) -> list[Outcome]:
        """Answer the messages together. If that fails, answer each by itself to find the cause."""
        if not group:
            return []
        try:
            with streams.undone_on_failure():
                answered = self.handler.answer([request for _, request in group], streams)
                return [
                    Outcome(request, answers, self._encode(incoming, answers))
                    for (incoming, request), answers in zip(group, answered, strict=True)
                ]
        except Exception as error:
            if len(group) == 1:
                return [self._fail(group[0][0], error)]
        return [outcome for each in group for outcome in self._try([each], streams)]

    def _encode(self, incoming: Incoming, answers: Iterable[Message]) -> list[bytes]:
        """Encode the answers, and raise as soon as one of them, or their sum, is too large."""
        encoded, total = [], 0
        for answer in answers:
            encoded.append(payload := encode(answer, self.encoding))
            size = len(payload) + len(answer.session.encode()) + incoming.header_bytes
            if size > self.max_record_bytes:
                raise _too_large(f"the answer is over {self.max_record_bytes:,} bytes")
            if (total := total + size) > MAX_ANSWER_BYTES:
                raise _too_large(f"the answers come to over {MAX_ANSWER_BYTES:,} bytes")
        return encoded

    def _fail(self, incoming: Incoming, error: Exception) -> Outcome:
        """Return the outcome of a failed message, with an error answer if one can be written."""
        failure, bug = failure_of(error), _bug_of(error)
        if len(incoming.payload) <= MAX_RECORD_BYTES:
            with suppress(InputError):
                fields = unpack(incoming.payload)
                # The fault may lie in `meta`, and an answer without it is better than silence.
                for attempt in (fields, fields | {"meta": None}):
                    with suppress(InputError):
                        answers = list(self.handler.answer_failure(attempt, failure))
                        return Outcome(None, answers, self._encode(incoming, answers), failure, bug)
        return Outcome(None, (), (), failure, bug)


def failure_of(error: Exception) -> Failure:
    """Return the code and the reason that a failed message's sender is given."""
    if not isinstance(error, InputError):
        return Failure(code="internal", message=f"the worker raised {type(error).__name__}")
    code = error.code if isinstance(error, RefusedError) else "invalid"
    # A reason may quote the input, which can be long, and in JSON need not be valid Unicode.
    reason = str(error)[:MAX_REASON_LENGTH].encode(errors="replace").decode()
    return Failure(code=code, message=reason)


def _bug_of(error: Exception) -> Bug | None:
    if isinstance(error, InputError):
        return None
    frames = traceback.extract_tb(error.__traceback__)
    calls = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
    return Bug(type(error).__name__, calls)


def _too_large(cause: str) -> RefusedError:
    return RefusedError("too_large", f"{cause}; send less at a time")
