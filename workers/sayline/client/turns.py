"""The methods that both clients have, and how a turn finds its response."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, AsyncExitStack, asynccontextmanager
from functools import lru_cache
from itertools import count
from typing import Any, Self

from sayline.client.connection import Connection, Reply, deadline, payload_of
from sayline.client.stream import ClientStream
from sayline.worker.handlers import default_seed
from sayline.worker.processor import RefusedError
from sayline_schemas.codec import validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest, Message, Response
from sayline_schemas.turns import WrittenTurn

DEFAULT_TIMEOUT = 30.0
"""Seconds. This outlasts a worker's death, and most restarts of a broker."""

_REMEMBERED_SESSIONS = 10_000


class AbstractClient(ABC):
    """Says turns and punctuates streams, for any number of sessions, on one event loop."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._connection: Connection | None = None
        self._on_exit = AsyncExitStack()
        self._last_turn = 0
        # A session's seed rises by one for each turn, so a repeated act gets its next wording.
        self._seeds = lru_cache(_REMEMBERED_SESSIONS)(lambda each: count(default_seed(each, 0)))

    @abstractmethod
    def _connect(self) -> AbstractAsyncContextManager[Connection]: ...

    async def __aenter__(self) -> Self:
        if self._connection:
            raise RuntimeError("the client is open already")
        self._connection = await self._on_exit.enter_async_context(self._connect())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._connection = None
        await self._on_exit.aclose()

    async def say(
        self,
        session: str,
        act: WrittenTurn,
        domain: str | None = None,
        meta: dict[str, Any] | None = None,
        timeout: float | None = None,
        *,
        seed: int | None = None,
    ) -> Response:
        """Return the response to a turn. `timeout` is in seconds, and defaults to the client's.

        Raises InputError if the turn is malformed, RefusedError if the worker answers with an
        error, and TimeoutError. An answer that comes after a timeout or a cancellation is dropped.
        """
        connection = self._open_connection()
        fields = {"session": session, "act": act, "domain": domain, "meta": meta, "seed": seed}
        request = validate(ActRequest, fields | {"turn": self._next_turn()})
        if seed is None:
            request = request.model_copy(update={"seed": next(self._seeds(session))})
        replies: asyncio.Queue[Reply | Exception] = asyncio.Queue()

        def take(reply: Reply | Exception) -> None:
            if isinstance(reply, Exception) or reply.fields.get("turn") == request.turn:
                replies.put_nowait(reply)

        with connection.listeners.added("nlg", session, take):
            async with (
                deadline(self._timeout if timeout is None else timeout, "nlg"),
                connection.reading("nlg", session),
            ):
                await connection.send("nlg", request, payload_of(request))
                reply = await replies.get()
        if isinstance(reply, Exception):
            raise reply
        response = validate(Response, reply.fields)
        if failure := reply.failure or response.error:
            raise RefusedError(failure.code, failure.message)
        return response

    @asynccontextmanager
    async def stream(self, session: str) -> AsyncIterator[ClientStream]:
        """Open a stream of the session's speech. The end of the block closes it."""
        connection = self._open_connection()
        validate(Message, {"session": session})
        if connection.listeners.has("punctuation", session):
            raise InputError("session: it has a stream already; give each speech its own session")
        stream = ClientStream(connection, session, self._timeout)
        async with stream.opened():
            yield stream

    def _open_connection(self) -> Connection:
        if not self._connection:
            raise RuntimeError("the client is not open; use it inside `async with`")
        return self._connection

    def _next_turn(self) -> int:
        """Return the time in microseconds. No earlier turn has it, even from another client."""
        self._last_turn = max(self._last_turn + 1, time.time_ns() // 1_000)
        return self._last_turn
