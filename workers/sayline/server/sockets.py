"""`/v1/stream`: a WebSocket that takes speech, and sends sentences and their translations.

A socket reads its next frame only when the last one's answers have been sent, so a client that
sends faster than it reads is slowed down, and nothing piles up. However a socket ends, its stream
is flushed first.
"""

import asyncio
import math
import uuid
from collections.abc import Iterable
from dataclasses import dataclass

from pydantic import ValidationError
from starlette import status
from starlette.websockets import WebSocket, WebSocketDisconnect

from sayline.formats import FORMATS
from sayline.formats.results import ResultReader
from sayline.server.dispatcher import Dispatcher
from sayline.server.messages import Posted, refusal_of
from sayline.worker.processor import Outcome, RefusedError, failure_of
from sayline_schemas.codec import decode, encode, validate
from sayline_schemas.errors import InputError, describe
from sayline_schemas.messages import Message, NetworkRequest, PunctuatedNetwork
from sayline_schemas.streams import StreamState

SUBPROTOCOL = "sayline"
SEND_SECONDS = 10
"""A client that takes no frame for this long has stopped reading."""

MAX_CHANNELS = 16
_MAX_UNTRANSLATED = 100  # sentences
_LULL_SECONDS = 0.05  # when stopping, a wait this long shows that no frame is on its way
_DRAIN_SECONDS = 2  # when stopping, frames are read for no longer than this


class Sockets:
    """The open sockets, of which there may be `max_streams`."""

    def __init__(self, dispatcher: Dispatcher, max_streams: int, flush_after: float) -> None:
        self._dispatcher = dispatcher
        self._max_streams = max_streams
        self._flush_after = flush_after
        self._open: set[_Socket] = set()
        self.is_stopping = False

    def __len__(self) -> int:
        return len(self._open)

    async def serve(self, websocket: WebSocket, source: str | None, session: str | None) -> None:
        """Serve a socket to its end. `source` is a recogniser's format.

        A socket is accepted even to be refused, since a browser hides a failed handshake's reason.
        """
        offered = websocket.scope["subprotocols"]
        await websocket.accept(SUBPROTOCOL if SUBPROTOCOL in offered else None)
        client = _Client(websocket)
        if self.is_stopping or len(self._open) >= self._max_streams:
            why = "stopping" if self.is_stopping else f"at --max-streams {self._max_streams}"
            await client.refuse(RefusedError("busy", f"the server is {why}; try again later"))
            await client.close(status.WS_1013_TRY_AGAIN_LATER)
            return
        try:
            if session is not None:
                validate(Message, {"session": session})
            frames = _RecogniserFrames(source, session) if source else _MessageFrames(session)
        except InputError as error:
            await client.refuse(error)
            await client.close(status.WS_1008_POLICY_VIOLATION)
            return
        socket = _Socket(client, frames, self._dispatcher, self._flush_after)
        self._open.add(socket)
        try:
            await socket.run()
        finally:
            self._open.remove(socket)

    async def stop(self) -> None:
        """Have each socket flush its stream and close, and wait until all have."""
        self.is_stopping = True
        for socket in self._open:
            socket.stop()
        while self._open:
            await asyncio.sleep(_LULL_SECONDS)


class _Client:
    """The other end of a socket. Once it is gone, whatever is sent to it is dropped."""

    def __init__(self, websocket: WebSocket) -> None:
        self._websocket = websocket
        self.is_gone = False

    async def receive(self) -> bytes:
        """Return the next frame, or an empty one if the client has left."""
        event = await self._websocket.receive()
        self.is_gone |= event["type"] == "websocket.disconnect"
        return event.get("bytes") or (event.get("text") or "").encode()

    async def send(self, frame: bytes) -> None:
        await self._send_event({"type": "websocket.send", "text": frame.decode()})

    async def tell(self, outcome: Outcome) -> None:
        for frame in [refusal_of(outcome.failure)] if outcome.failure else outcome.encoded:
            await self.send(frame)

    async def refuse(self, error: InputError) -> None:
        await self.send(refusal_of(failure_of(error)))

    async def close(self, code: int) -> None:
        await self._send_event({"type": "websocket.close", "code": code})

    async def _send_event(self, event: dict[str, object]) -> None:
        if self.is_gone:
            return
        try:
            async with asyncio.timeout(SEND_SECONDS):
                await self._websocket.send(event)
        # Uvicorn raises RuntimeError if it has closed the socket itself, as for a frame too large.
        except (TimeoutError, WebSocketDisconnect, RuntimeError):
            self.is_gone = True


class _TooManyChannelsError(RefusedError):
    """The socket cannot go on."""


class _MessageFrames:
    """Reads frames that are `asr.networks` messages, which may leave out `session` and `seq`."""

    def __init__(self, session: str | None) -> None:
        self._session = session
        self._seq = 0

    def read(self, frame: bytes) -> Iterable[tuple[str, bytes]]:
        """Return the frame's message, with its session."""
        posted = Posted.read(frame)
        session = self._session or _new_session()
        payload, fields = posted.with_defaults({"session": session, "seq": self._seq})
        session = validate(Message, {"session": fields["session"]}).session
        if self._session not in (None, session):
            raise InputError("session: a socket has one session; open another socket for this one")
        self._session = session
        if not fields.get("partial") and fields.get("flush") is None:
            self._seq += 1
        return [(session, payload)]

    def note_taken(self, request: NetworkRequest) -> None:
        """Count on from a chunk's own `seq`. A refused one may be no use to count from."""
        if not request.partial:
            self._seq = max(self._seq, request.seq + 1)

    def finish(self) -> Iterable[tuple[str, bytes]]:
        return []


class _RecogniserFrames:
    """Reads frames that are a recogniser's own JSON documents. Each channel is a stream."""

    def __init__(self, source: str, session: str | None) -> None:
        readers = {name: each.result_reader for name, each in FORMATS.items() if each.result_reader}
        if source not in readers:
            raise InputError(f"from: no such recogniser; give one of {', '.join(readers)}")
        self._reader: ResultReader = readers[source]()
        self._session = session or _new_session()
        # The reader's own last partial may have been refused, or replaced by a refused result.
        self._partials: dict[str, NetworkRequest] = {}

    def read(self, frame: bytes) -> Iterable[tuple[str, bytes]]:
        """Yield the document's messages, each with its session."""
        unheard = self._sessions_with_partials()
        try:
            for request in self._reader.take(Posted.read(frame).fields, self._session):
                self._check_channels()
                unheard.discard(request.session)
                yield _as_chunk(request)
        except ValidationError as error:
            raise InputError(describe(error)) from None
        self._check_channels()  # a channel counts even if it has said nothing
        for session in unheard - self._sessions_with_partials():  # an empty result took it back
            self._partials.pop(session, None)

    def note_taken(self, request: NetworkRequest) -> None:
        """Keep a channel's partial until its next chunk is taken."""
        if request.partial:
            self._partials[request.session] = request
        else:
            self._partials.pop(request.session, None)

    def finish(self) -> Iterable[tuple[str, bytes]]:
        """Return the partials that were never replaced, as final."""
        partials = self._partials.values()
        return [_as_chunk(each.model_copy(update={"partial": False})) for each in partials]

    def _sessions_with_partials(self) -> set[str]:
        return {request.session for request in self._reader.finish()}

    def _check_channels(self) -> None:
        if len(self._reader.sessions) > MAX_CHANNELS:
            raise _TooManyChannelsError("too_large", f"over {MAX_CHANNELS} channels on one socket")


def _as_chunk(request: NetworkRequest) -> tuple[str, bytes]:
    return request.session, encode(request.model_copy(update={"more": True}), "json")


def _new_session() -> str:
    return f"stream-{uuid.uuid4().hex[:12]}"


@dataclass
class _Stream:
    """An open stream: its encoded state, and when it will count as idle."""

    state: bytes
    idle_at: float


class _Socket:
    """One client's streams, from its first frame to its last sentence."""

    def __init__(
        self,
        client: _Client,
        frames: _MessageFrames | _RecogniserFrames,
        dispatcher: Dispatcher,
        flush_after: float,
    ) -> None:
        self._client = client
        self._frames = frames
        self._dispatcher = dispatcher
        self._flush_after = flush_after
        self._now = asyncio.get_running_loop().time
        self._streams: dict[str, _Stream] = {}
        self._untranslated = asyncio.Queue[bytes | None](_MAX_UNTRANSLATED)
        self._wait: asyncio.Timeout | None = None
        self._stop_at: float | None = None

    async def run(self) -> None:
        """Answer frames until the socket ends. Then flush, finish translating, and close."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._translate())
            code = await self._answer_frames()
            for session, payload in self._frames.finish():
                await self._answer(session, payload)
            await self._flush(idle_by=math.inf)
            await self._untranslated.put(None)
        await self._client.close(code)

    def stop(self) -> None:
        """End the socket once it has answered the frames that have come."""
        self._stop_at = self._now() + _DRAIN_SECONDS
        if self._wait and not self._wait.expired():
            self._wait.reschedule(self._deadline())

    async def _answer_frames(self) -> int:
        """Answer frames until there are no more, and return the code to close with."""
        while not self._client.is_gone:
            frame = await self._next_frame()
            if frame == b"":
                break
            try:
                for session, payload in self._frames.read(frame) if frame else ():
                    await self._answer(session, payload)
            except InputError as error:
                await self._client.refuse(error)
                if isinstance(error, _TooManyChannelsError):
                    return status.WS_1008_POLICY_VIOLATION
            if self._stop_at and (frame is None or self._now() > self._stop_at):
                return status.WS_1012_SERVICE_RESTART
        return status.WS_1000_NORMAL_CLOSURE

    async def _next_frame(self) -> bytes | None:
        """Return the next frame, or None if a stream fell idle first and has been flushed.

        A frame that has come already wins, since it may hold the rest of the speech.
        """
        try:
            async with asyncio.timeout_at(self._deadline()) as self._wait:
                return await self._client.receive()
        except TimeoutError:
            pass
        finally:
            self._wait = None
        await self._flush(idle_by=self._now())
        return None

    def _deadline(self) -> float | None:
        if self._stop_at:
            return self._now() + _LULL_SECONDS
        return min((stream.idle_at for stream in self._streams.values()), default=None)

    async def _answer(self, session: str, payload: bytes) -> None:
        before = self._streams.pop(session, None)
        state = before.state if before else None
        outcome, state = await self._dispatcher.advance(session, payload, state)
        taken = None if outcome.failure else outcome.request
        if isinstance(taken, NetworkRequest) and taken.flush is None:
            self._frames.note_taken(taken)
        await self._client.tell(outcome)
        for answer, encoded in zip(outcome.answers, outcome.encoded, strict=True):
            is_final = isinstance(answer, PunctuatedNetwork) and not answer.partial
            if is_final and self._dispatcher.translates:
                await self._untranslated.put(encoded)
        if state:
            # Failed and wordless messages do not count, or they could hold words back for ever.
            spoke = taken and taken.has_speech
            idle_at = before.idle_at if before and not spoke else self._now() + self._flush_after
            self._streams[session] = _Stream(state, idle_at)

    async def _flush(self, idle_by: float) -> None:
        """End the streams that are idle by this time. It takes a message, so a replay does too."""
        for session, stream in list(self._streams.items()):
            if stream.idle_at <= idle_by:
                await self._answer(
                    session, encode(decode(StreamState, stream.state).flush(), "json")
                )
                self._streams.pop(session, None)  # a flush that failed would only fail again

    async def _translate(self) -> None:
        """Translate the sentences in order. Later sentences do not wait for their translations."""
        while sentence := await self._untranslated.get():
            if self._dispatcher.records or not self._client.is_gone:
                await self._client.tell(await self._dispatcher.answer("translation", sentence))
