"""The open streams, as the handler of one batch sees them."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from sayline.worker.settings import MAX_RECORD_BYTES, MAX_STATE_BYTES
from sayline.worker.transport import Received
from sayline.worker.transport_marks import END, IDLE, RETRY_OF, mark_on
from sayline.worker.transport_refusal import RefusedError
from sayline_schemas.codec import Encoding, decode, encode
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Message, NetworkRequest
from sayline_schemas.streams import IdleFlush, Retried, StreamState, is_open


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
