"""`Client`: requests go to the workers through Kafka, and the replies come back the same way."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing, suppress
from typing import Any, TypeVar

from sayline.client.connection import Connection, Listeners, Reply
from sayline.client.partitions import LivePartitions
from sayline.client.turns import DEFAULT_TIMEOUT, AbstractClient
from sayline.kafka.client import EndFinder, Reader, Writer
from sayline.kafka.config import Cluster, cluster_of
from sayline.worker.dead_letters import notes_on
from sayline.worker.handlers import DEAD_LETTER_TOPIC, KINDS, default_topics
from sayline.worker.transport import Record, TransportError
from sayline_schemas.codec import unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message

REFRESH_SECONDS = 1
RETRY_SECONDS = 0.5
_CHECK_SECONDS = 0.01

T = TypeVar("T")


class Client(AbstractClient):
    """Calls the workers of a Kafka cluster. It connects at the start of `async with`.

    `settings` are the commands' Kafka flags, such as `tls_ca` or `sasl_mechanism`. `topic_prefix`
    goes before each topic's default name, unless `topics` maps that name to another.
    """

    def __init__(
        self,
        bootstrap_servers: str = "127.0.0.1:9092",
        *,
        timeout: float = DEFAULT_TIMEOUT,
        topic_prefix: str = "",
        topics: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(timeout)
        self._cluster = cluster_of(bootstrap_servers, **settings)
        self._names = {name: topic_prefix + name for name in default_topics()}
        if unknown := sorted({*(topics or ())} - {*self._names}):
            raise InputError(f"topics: {unknown[0]} is not one of {', '.join(self._names)}")
        self._names |= topics or {}

    @asynccontextmanager
    async def _connect(self) -> AsyncIterator[Connection]:
        connection = _KafkaConnection(self._names)
        try:
            await connection.open(self._cluster)
            yield connection
        finally:
            await connection.close()


class _KafkaConnection:
    """Keeps its state on the event loop, and makes Kafka's blocking calls in threads."""

    def __init__(self, names: Mapping[str, str]) -> None:
        self.listeners = Listeners()
        self._names = names
        self._partitions = LivePartitions()
        self._clients = ExitStack()
        self._reader_thread = ThreadPoolExecutor(1, "sayline-reader")
        self._finder_thread = ThreadPoolExecutor(1, "sayline-finder")
        self._refreshing = asyncio.Lock()
        self._refreshed_at: dict[str, float] = {}  # by topic, when its last look-up began
        self._has_partitions = asyncio.Event()
        self._must_reconnect = False
        self._tasks: list[asyncio.Task[None]] = []

    async def open(self, cluster: Cluster) -> None:
        def connect() -> None:
            self._writer = self._clients.enter_context(closing(Writer(cluster)))
            self._reader = self._clients.enter_context(closing(Reader(cluster)))
            self._finder = self._clients.enter_context(closing(EndFinder(cluster)))

        await _call(self._reader_thread, connect)
        loops = self._keep_reading, self._keep_refreshing
        self._tasks = [asyncio.create_task(self._telling_of_failure(each)) for each in loops]

    async def close(self) -> None:
        def disconnect() -> None:
            self._reader_thread.shutdown()
            self._finder_thread.shutdown()
            self._clients.close()

        self.listeners.end(ConnectionError("the client was closed"))
        for task in self._tasks:
            task.cancel()
        await asyncio.to_thread(disconnect)

    @asynccontextmanager
    async def reading(self, kind: str, session: str) -> AsyncIterator[None]:
        # A refused turn has an error answer, but a refused chunk has only its dead letter.
        replies = [self._names[KINDS[kind].output_topic]]
        replies += [self._names[DEAD_LETTER_TOPIC]] if KINDS[kind].streams else []
        topics = [self._names[KINDS[kind].input_topic], *replies]  # each must exist
        if not self._is_fresh(topics):
            await self._refresh(topics)
        with ExitStack() as stack:
            for topic in replies:
                stack.enter_context(self._partitions.holding(topic, session.encode()))
            self._has_partitions.set()
            yield

    def send(self, kind: str, request: Message, payload: bytes) -> "asyncio.Future[None]":
        topic = self._names[KINDS[kind].input_topic]
        return asyncio.wrap_future(self._writer.write(topic, request.session.encode(), payload))

    async def wait_for_refusals(self, session: str) -> None:
        """Read the session's dead letters to their end. They may trail the later answers."""
        topic = self._names[DEAD_LETTER_TOPIC]
        await self._refresh([topic], since=time.monotonic())
        ends = self._partitions.ends_for(topic, session.encode())
        while True:
            self.listeners.raise_if_ended()
            with suppress(ConnectionError):
                if await _call(self._reader_thread, self._reader.has_reached, ends):
                    return
            await asyncio.sleep(_CHECK_SECONDS)

    async def _keep_reading(self) -> None:
        while True:
            await self._has_partitions.wait()
            starts = dict(self._partitions.starts)
            if not starts:
                self._has_partitions.clear()
            try:
                if self._must_reconnect:
                    await _call(self._reader_thread, self._reader.reconnect)
                    self._must_reconnect = False
                for received in await _call(self._reader_thread, self._reader.read, starts):
                    self._deliver(received.record)
            except ConnectionError:
                self._must_reconnect = True
                await asyncio.sleep(RETRY_SECONDS)

    async def _keep_refreshing(self) -> None:
        while True:
            await asyncio.sleep(REFRESH_SECONDS)
            with suppress(InputError):  # a broker that is starting may not know a topic yet
                await self._refresh([*self._refreshed_at], since=time.monotonic())

    def _is_fresh(self, topics: Sequence[str], since: float = -math.inf) -> bool:
        return all(self._refreshed_at.get(topic, -math.inf) > since for topic in topics)

    async def _refresh(self, topics: Sequence[str], since: float = -math.inf) -> None:
        """Look up where the topics end, unless another call has done so after `since`.

        So many callers share one look-up. It keeps trying while no broker answers.
        """
        while True:
            async with self._refreshing:
                self.listeners.raise_if_ended()
                if self._is_fresh(topics, since):
                    return
                with suppress(ConnectionError):
                    began = time.monotonic()
                    ends = await _call(self._finder_thread, self._finder.ends, topics)
                    self._partitions.update(ends)
                    self._refreshed_at |= dict.fromkeys(topics, began)
                    return
            self._must_reconnect = True  # a consumer with an old password would only fall silent
            await asyncio.sleep(RETRY_SECONDS)

    async def _telling_of_failure(self, loop: Callable[[], Awaitable[None]]) -> None:
        """Run a loop. If it fails for good, as for a missing ACL, fail all who wait for a reply."""
        try:
            await loop()
        except Exception as error:
            self.listeners.end(error)

    def _deliver(self, record: Record) -> None:
        session = (record.key or b"").decode(errors="replace")
        kind = "nlg" if record.topic == self._names[KINDS["nlg"].output_topic] else "punctuation"
        if not self.listeners.has(kind, session):
            return
        failure = None
        if record.topic == self._names[DEAD_LETTER_TOPIC]:
            notes = notes_on(record)
            if notes.get("topic") != self._names[KINDS[kind].input_topic]:
                return
            failure = Failure(code=notes.get("code", ""), message=notes.get("reason", ""))
        with suppress(InputError):  # then it is no reply to us, since we send only what decodes
            self.listeners.tell(kind, session, Reply(unpack(record.value), failure))


async def _call(thread: ThreadPoolExecutor, call: Callable[..., T], *arguments: object) -> T:
    """Make a blocking call in a thread. Raise ConnectionError if the broker fails."""
    try:
        return await asyncio.wrap_future(thread.submit(call, *arguments))
    except TransportError as error:
        raise ConnectionError(str(error)) from None
