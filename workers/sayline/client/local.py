"""`LocalClient`: the workers' own processor in this process, with no broker."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import structlog

from sayline.client.connection import Connection, Listeners, Reply
from sayline.client.turns import DEFAULT_TIMEOUT, AbstractClient
from sayline.worker.handlers import KINDS, load_handlers
from sayline.worker.processor import Handler, Incoming, Processor, Streams
from sayline.worker.settings import DEFAULT_FLUSH_AFTER, HandlerSettings
from sayline_schemas.codec import encode, unpack
from sayline_schemas.messages import Message

log = structlog.get_logger()

Paths = str | Path | Sequence[str | Path]


class LocalClient(AbstractClient):
    """Answers as the workers do, with models that it loads at the start of `async with`.

    The arguments are named after the workers' flags. `settings` are the other flags for
    punctuation, such as `lookahead` or `repunctuate`.
    """

    def __init__(
        self,
        nlg_model: Paths = KINDS["nlg"].model,
        punctuation_model: str | Path = KINDS["punctuation"].model,
        *,
        templates: Paths = (),
        spellings: str | Path | None = None,
        flush_after: float = DEFAULT_FLUSH_AFTER,
        timeout: float = DEFAULT_TIMEOUT,
        **settings: Any,
    ) -> None:
        super().__init__(timeout)
        shared = HandlerSettings(
            (),
            templates=tuple(map(Path, _listed(templates))),
            spellings=Path(spellings) if spellings else None,
            **settings,
        )
        self._settings = {
            "nlg": replace(shared, models=_listed(nlg_model)),
            "punctuation": replace(shared, models=_listed(punctuation_model)),
        }
        self._flush_after = flush_after

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Connection]:
        handlers = await asyncio.to_thread(load_handlers, self._settings)
        connection = _LocalConnection(handlers, self._flush_after)
        try:
            yield connection
        finally:
            await connection.close()


def _listed(paths: Paths) -> tuple[str, ...]:
    return tuple(map(str, [paths] if isinstance(paths, str | Path) else paths))


class _LocalConnection:
    """Runs each handler in one thread of its own.

    So the event loop stays free, messages keep their order, and no engine is used by two threads.
    """

    def __init__(self, handlers: Mapping[str, Handler[Any]], flush_after: float) -> None:
        self.listeners = Listeners()
        self._loop = asyncio.get_running_loop()
        self._processors = {kind: Processor(handler) for kind, handler in handlers.items()}
        self._threads = {kind: ThreadPoolExecutor(1, f"sayline-{kind}") for kind in handlers}
        self._states: dict[str, bytes] = {}  # only the punctuation thread uses them
        self._flush_after = flush_after
        self._idle_timers: dict[str, asyncio.TimerHandle] = {}

    @asynccontextmanager
    async def reading(self, kind: str, session: str) -> AsyncIterator[None]:
        try:
            yield
        finally:
            if KINDS[kind].streams:
                self._stop_idle_timer(session)

    def send(self, kind: str, request: Message, payload: bytes) -> "asyncio.Future[None]":
        session = request.session
        job = self._loop.run_in_executor(self._threads[kind], self._answer, kind, session, payload)
        if request.has_speech:
            self._stop_idle_timer(session)
            job.add_done_callback(lambda _: self._start_idle_timer(kind, session))
        # Nobody needs a cancelled turn's answer, but a stream needs all of its chunks.
        return asyncio.shield(job) if KINDS[kind].streams else job

    async def wait_for_refusals(self, session: str) -> None:
        """Do not wait, since refusals come in order with the answers."""

    async def close(self) -> None:
        self.listeners.end(ConnectionError("the client was closed"))
        for session in [*self._idle_timers]:
            self._stop_idle_timer(session)
        for thread in self._threads.values():
            await asyncio.to_thread(thread.shutdown)

    def _start_idle_timer(self, kind: str, session: str) -> None:
        self._stop_idle_timer(session)
        if self.listeners.has(kind, session):
            self._idle_timers[session] = self._loop.call_later(
                self._flush_after, self._threads[kind].submit, self._flush, kind, session
            )

    def _stop_idle_timer(self, session: str) -> None:
        if timer := self._idle_timers.pop(session, None):
            timer.cancel()

    def _flush(self, kind: str, session: str) -> None:
        if state := Streams(self._states).get(session):
            self._answer(kind, session, encode(state.flush()))

    def _answer(self, kind: str, session: str, payload: bytes) -> None:
        """Process one message in its handler's thread, and pass the replies to the event loop."""
        streams = Streams(self._states)
        [[outcome]] = self._processors[kind].process([Incoming(payload)], streams)
        if outcome.bug:
            log.error("a message failed", kind=kind, **outcome.bug._asdict())
        for changed, state in streams.changes.items():
            if state is None:
                del self._states[changed]
            else:
                self._states[changed] = state
        for value in [payload] if outcome.failure else outcome.encoded:
            reply = Reply(unpack(value), outcome.failure)
            self._loop.call_soon_threadsafe(self.listeners.tell, kind, session, reply)
