"""What carries a client's requests to the handlers, and their replies back.

A `kind` is a kind of worker: `nlg` or `punctuation`.
"""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, contextmanager
from typing import Any, NamedTuple, Protocol

from sayline.worker.processor import RefusedError
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline_schemas.codec import encode
from sayline_schemas.messages import Failure, Message


class Reply(NamedTuple):
    """The fields of an answer or, with a `failure`, of the request that was refused."""

    fields: dict[str, Any]
    failure: Failure | None = None


Listener = Callable[[Reply | Exception], None]
"""Takes each reply to a session, on the event loop. An exception means that no more will come."""


class Listeners:
    """The turns and streams that wait for replies. A reply that nobody waits for is dropped."""

    def __init__(self) -> None:
        self._waiting: dict[tuple[str, str], set[Listener]] = {}
        self._error: Exception | None = None

    @contextmanager
    def added(self, kind: str, session: str, listener: Listener) -> Iterator[None]:
        self.raise_if_ended()
        listeners = self._waiting.setdefault((kind, session), set())
        listeners.add(listener)
        try:
            yield
        finally:
            listeners.remove(listener)
            if not listeners:
                del self._waiting[kind, session]

    def has(self, kind: str, session: str) -> bool:
        return not self._error and (kind, session) in self._waiting

    def tell(self, kind: str, session: str, reply: Reply) -> None:
        for listener in self._waiting.get((kind, session), ()):
            listener(reply)

    def end(self, error: Exception) -> None:
        """Give the error to all who wait, now or later."""
        self._error = error
        for listeners in self._waiting.values():
            for listener in listeners:
                listener(error)

    def raise_if_ended(self) -> None:
        if self._error:
            raise self._error.with_traceback(None)


class Connection(Protocol):
    """The way to the handlers: through Kafka, or to threads of this process."""

    listeners: Listeners

    def reading(self, kind: str, session: str) -> AbstractAsyncContextManager[None]:
        """Give the session's listeners every reply to what is sent inside the block."""

    def send(self, kind: str, request: Message, payload: bytes) -> "asyncio.Future[None]":
        """Queue a request behind the earlier ones. The future ends once it cannot be lost.

        A stream's message is delivered even if the future is cancelled.
        """

    async def wait_for_refusals(self, session: str) -> None:
        """Wait until the listeners have every refusal so far of the session's speech."""


def payload_of(request: Message) -> bytes:
    """Encode a request. Refuse one that is too large for a worker to read, and so to answer."""
    if len(payload := encode(request)) > MAX_RECORD_BYTES:
        raise RefusedError(
            "too_large", f"the message is over {MAX_RECORD_BYTES:,} bytes; send less at a time"
        )
    return payload


@asynccontextmanager
async def deadline(seconds: float, kind: str) -> AsyncIterator[None]:
    """Do as `asyncio.timeout` does, and say in the error what to check."""
    try:
        async with asyncio.timeout(seconds):
            yield
    except TimeoutError:
        raise TimeoutError(
            f"no answer in {seconds:g} s; check that the {kind} workers and their broker are up"
        ) from None
