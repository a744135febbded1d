"""Running the workers' processors beside the event loop, so that no message holds up the others.

The engines change nothing once they are loaded, except their caches, so threads share them.
A stream's state goes in with its message and comes out with the outcome, so threads share none.

A message is answered in one of three places, and the place never changes the answer:

1. On a thread of its kind's own pool. This is the rule.
2. On the event loop, if it is an act that the handler has in its cache.
3. In a batch with other streams' messages, if it is a short message of a stream.
"""

import asyncio
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import structlog

from sayline.formats.requests import count_words
from sayline.server.messages import Posted
from sayline.server.recorder import Recorder
from sayline.worker.handlers import CACHED_TURNS, is_cacheable
from sayline.worker.monitoring import MessageCounts
from sayline.worker.processor import Handler, Incoming, Outcome, Processor, Streams
from sayline.worker.settings import MAX_TOGETHER
from sayline_schemas.codec import decode
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest, NetworkRequest

THREADS = 8
"""For each kind. So many slow messages can be under way before the next one has to wait."""

_SEEN_ACTS = CACHED_TURNS // 2  # so the handler still has each, in whatever order threads finish
_SHORT_BYTES = 8_000
_SHORT_WORDS = 50

log = structlog.get_logger()


@dataclass
class _Chunk:
    """A stream's message that waits for a batch, with the stream's state before it."""

    session: str
    payload: bytes
    state: bytes | None
    answered: asyncio.Future[tuple[Outcome, bytes | None]]


class Dispatcher:
    """Has each message answered, and then counts and records it. `handlers` are by kind."""

    def __init__(
        self,
        handlers: Mapping[str, Handler[Any]],
        counts: MessageCounts,
        recorder: Recorder | None = None,
    ) -> None:
        self._handlers = dict(handlers)
        self._counts = counts
        self._recorder = recorder
        self._pools = {kind: ThreadPoolExecutor(THREADS, kind) for kind in handlers}
        self._batch_thread = ThreadPoolExecutor(1, "streams")
        self._seen_acts: OrderedDict[int, None] = OrderedDict()
        self._waiting: list[_Chunk] = []
        self._batching: asyncio.Task[None] | None = None

    @property
    def translates(self) -> bool:
        return "translation" in self._handlers

    @property
    def records(self) -> bool:
        return self._recorder is not None

    def use_generators(self, handler: Handler[Any]) -> None:
        """Say acts with this handler from now on. Those under way keep the old one."""
        self._handlers["nlg"] = handler
        self._seen_acts = OrderedDict()

    async def say(self, posted: Posted) -> Outcome:
        """Answer an act. For one that is cached, a thread would cost more than the answer."""
        seen = self._seen_acts
        act = hash(repr((posted.fields.get("domain"), posted.fields.get("act"))))
        if act in seen and len(posted.payload) <= _SHORT_BYTES:
            began = time.monotonic()
            [outcome] = _process(self._handlers["nlg"], [posted.payload], Streams(None))
            after_the_reply = asyncio.get_running_loop().call_soon
            after_the_reply(self._report, "nlg", posted.payload, outcome, began)
        else:
            outcome = await self.answer("nlg", posted.payload)
        if isinstance(outcome.request, ActRequest) and is_cacheable(outcome.request.act):
            seen[act] = None
            seen.move_to_end(act)
            if len(seen) > _SEEN_ACTS:
                seen.popitem(last=False)
        return outcome

    async def answer(self, kind: str, payload: bytes) -> Outcome:
        """Answer a message that belongs to no stream."""
        began = time.monotonic()
        work = self._pools[kind].submit(_process, self._handlers[kind], [payload], Streams(None))
        [outcome] = await asyncio.wrap_future(work)
        self._report(kind, payload, outcome, began)
        return outcome

    async def advance(
        self, session: str, payload: bytes, state: bytes | None
    ) -> tuple[Outcome, bytes | None]:
        """Answer a stream's message, and return the stream's new state too. None is no stream."""
        began = time.monotonic()
        chunk = _Chunk(session, payload, state, asyncio.get_running_loop().create_future())
        if _is_short(payload):
            self._waiting.append(chunk)
            if not self._batching or self._batching.done():
                self._batching = asyncio.create_task(self._run_batches())
        else:
            await self._run_batch([chunk], self._pools["punctuation"])
        outcome, state = await chunk.answered
        self._report("punctuation", payload, outcome, began)
        return outcome, state

    async def _run_batches(self) -> None:
        """Answer the waiting chunks. Those that come during one batch make up the next."""
        while self._waiting:
            batch: dict[str, _Chunk] = {}
            waiting, self._waiting = self._waiting, []
            for chunk in waiting:
                # Two sockets may name the same session, and must not see each other's words.
                if chunk.session in batch or len(batch) == MAX_TOGETHER:
                    self._waiting.append(chunk)
                else:
                    batch[chunk.session] = chunk
            await self._run_batch([*batch.values()], self._batch_thread)

    async def _run_batch(self, batch: Sequence[_Chunk], pool: ThreadPoolExecutor) -> None:
        streams = Streams({chunk.session: chunk.state for chunk in batch if chunk.state})
        payloads = [chunk.payload for chunk in batch]
        work = pool.submit(_process, self._handlers["punctuation"], payloads, streams)
        for chunk, outcome in zip(batch, await asyncio.wrap_future(work), strict=True):
            if not chunk.answered.cancelled():
                chunk.answered.set_result(
                    (outcome, streams.changes.get(chunk.session, chunk.state))
                )

    def _report(self, kind: str, payload: bytes, outcome: Outcome, began: float) -> None:
        seconds = time.monotonic() - began
        self._counts.count(outcome, seconds)
        if outcome.bug:
            log.error("a message failed", kind=kind, **outcome.bug._asdict())
        if self._recorder:
            self._recorder.write(kind, payload, outcome, seconds)


def _process(handler: Handler[Any], payloads: Sequence[bytes], streams: Streams) -> list[Outcome]:
    outcomes = Processor(handler, "json").process(map(Incoming, payloads), streams)
    return list(chain.from_iterable(outcomes))


def _is_short(payload: bytes) -> bool:
    """Whether a stream's message is so little work that others may wait for it in a batch."""
    if len(payload) <= _SHORT_BYTES:
        with suppress(InputError):
            request = decode(NetworkRequest, payload)
            return count_words(request) * len(request.nbest or [None]) <= _SHORT_WORDS
    return False
