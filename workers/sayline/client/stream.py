"""A client's side of a stream: it numbers the chunks, and collects the sentences.

Every message carries the stream's own id in `meta`, which the worker copies to its answers. So a
late sentence from an earlier stream of the same session is never taken for one of ours.
"""

import asyncio
import secrets
from collections import deque
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any, Self

from sayline.client.connection import Connection, Reply, deadline, payload_of
from sayline.worker.processor import RefusedError
from sayline_schemas.codec import validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import Column

MAX_UNREAD = 10_000
"""With this many answers unread, a stream takes no more speech. That is many hours of it."""

_KIND = "punctuation"


class ClientStream:
    """Takes a session's speech in chunks. Iterate over it to get the sentences.

    A chunk that the worker refuses is raised by the iteration, as a RefusedError. The stream goes
    on without that chunk, and can be iterated again.
    """

    def __init__(self, connection: Connection, session: str, timeout: float) -> None:
        self._connection, self._session, self._timeout = connection, session, timeout
        self._meta = {"stream": secrets.token_hex(8)}
        self._end_meta = self._meta | {"end": True}
        self._seq = 0
        self._needs_flush = False
        self._is_closed = False
        self._unread: deque[PunctuatedNetwork | Exception] = deque()
        self._changed = asyncio.Event()
        self._all_answered = asyncio.Event()
        self._finished = asyncio.Event()

    async def feed(
        self,
        speech: str | Sequence[Column] | None = None,
        speaker: str | int | None = None,
        pause: float | None = None,
        partial: bool = False,
    ) -> None:
        """Send a chunk of text or columns, or only a `pause`: the seconds of silence so far.

        A `partial` chunk is a guess, which the next chunk replaces. It gets one partial answer.
        """
        self._check_open()
        if len(self._unread) >= MAX_UNREAD:
            raise RuntimeError(f"{MAX_UNREAD:,} answers are unread; iterate while you feed")
        words = {"text" if isinstance(speech, str) else "columns": speech}
        await self._confirm(
            self._send_chunk(**words, speaker=speaker, pause=pause, partial=partial)
        )

    async def flush(self) -> None:
        """End the speech, so that the held words come out. The next chunk begins a new speech."""
        self._check_open()
        await self._confirm(*self._send_flush())

    async def close(self) -> None:
        """Flush, and wait for the last sentence. The iteration ends once it has yielded that.

        Nothing tells how many answers a flush has. But a partial has exactly one, and answers keep
        their order. So an empty partial follows the flush, and its answer marks the end.
        """
        if self._is_closed:
            await self._finished.wait()
            return
        self._is_closed = True
        try:
            sent = *self._send_flush(), self._send_chunk(text="", partial=True, meta=self._end_meta)
            async with deadline(self._timeout, _KIND):
                await asyncio.gather(*sent)
                await self._all_answered.wait()
                self._connection.listeners.raise_if_ended()
                await self._connection.wait_for_refusals(self._session)
        finally:
            self._finish()

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> PunctuatedNetwork:
        while not self._unread:
            if self._finished.is_set():
                raise StopAsyncIteration
            self._changed.clear()
            await self._changed.wait()
        if isinstance(answer := self._unread.popleft(), Exception):
            raise answer
        return answer

    @asynccontextmanager
    async def opened(self) -> AsyncIterator[None]:
        """Listen for the answers during the block, and close the stream after it.

        If the block raises or is cancelled, send the flush but wait for nothing.
        """
        async with AsyncExitStack() as stack:
            stack.enter_context(self._connection.listeners.added(_KIND, self._session, self._take))
            async with deadline(self._timeout, _KIND):
                await stack.enter_async_context(self._connection.reading(_KIND, self._session))
            try:
                yield
                await self.close()
            finally:
                for sent in self._send_flush():
                    sent.cancel()
                self._finish()

    def _take(self, reply: Reply | Exception) -> None:
        if self._finished.is_set():
            return
        if isinstance(reply, Exception):
            self._unread.append(reply)
            self._needs_flush = False
            self._all_answered.set()
            self._finish()
            return
        fields, failure = reply
        if fields.get("meta") not in (self._meta, self._end_meta):
            return
        is_end = fields["meta"] == self._end_meta
        if failure:
            self._unread.append(RefusedError(failure.code, failure.message))
        elif not is_end:
            self._unread.append(validate(PunctuatedNetwork, fields | {"meta": None}))
        if is_end:
            self._all_answered.set()
        self._changed.set()

    def _send_chunk(self, **fields: Any) -> "asyncio.Future[None]":
        sent = self._send(seq=self._seq, more=True, **fields)
        if not fields.get("partial"):
            self._seq, self._needs_flush = self._seq + 1, True
        return sent

    def _send_flush(self) -> "list[asyncio.Future[None]]":
        """Send a flush, if a chunk has been sent since the last one.

        A flush must name the last chunk that the worker took, and it may have refused our last.
        So an empty chunk goes first.
        """
        if not self._needs_flush:
            return []
        sent = [self._send_chunk(pause=0.0), self._send(flush=self._seq - 1)]
        self._needs_flush = False
        return sent

    def _send(self, **fields: Any) -> "asyncio.Future[None]":
        request = validate(NetworkRequest, {"session": self._session, "meta": self._meta} | fields)
        return self._connection.send(_KIND, request, payload_of(request))

    async def _confirm(self, *sent: "asyncio.Future[None]") -> None:
        async with deadline(self._timeout, _KIND):
            await asyncio.gather(*sent)

    def _check_open(self) -> None:
        self._connection.listeners.raise_if_ended()
        if self._is_closed:
            raise InputError("the stream is closed; open another with `client.stream`")

    def _finish(self) -> None:
        self._is_closed = True
        self._finished.set()
        self._changed.set()
