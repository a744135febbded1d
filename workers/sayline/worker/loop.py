"""The worker loop: receive a batch, process it, and commit the result."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import structlog

from sayline.worker.batch import BatchProcessor, Handled, OutputTopic
from sayline.worker.heap import release_memory
from sayline.worker.monitoring import WorkerStatus
from sayline.worker.processor import Handler
from sayline.worker.settings import BATCH_SECONDS, DEFAULT_FLUSH_AFTER
from sayline.worker.transport import (
    END,
    FORGET,
    IDLE,
    NotCommittedError,
    Record,
    Transport,
    TransportError,
    record_of,
)
from sayline_schemas.codec import Encoding, decode
from sayline_schemas.streams import StreamState, is_open

RETRY_SECONDS = 1
BATCHES_IN_A_BURST = 3
BUSY_BATCH = 8  # messages; after so many, more have surely come while they were answered
LEAST_BUSY_WAIT = 0.001
IDLE_CHECK_SECONDS = 0.2  # to check every stream after every batch would cost more than the batch
REMEMBER_SECONDS = 120  # an ended stream is kept as long as Kafka's clients try to send a message
RELEASE_SECONDS = 10  # between two releases of memory, each a pause of about 15 ms

log = structlog.get_logger()


@dataclass(frozen=True)
class Worker:
    """A handler, and where its answers and its failures go.

    `observe` is told of each committed batch, and of the seconds that its processing took.
    """

    handler: Handler[Any]
    output_topic: str
    dead_letter_topic: str
    encoding: Encoding = "msgpack"
    flush_after: float = DEFAULT_FLUSH_AFTER
    max_age: float = math.inf
    observe: Callable[[Sequence[Handled], float], None] = lambda handled, seconds: None
    clock: Callable[[], float] = time.monotonic
    batch_interval: float = 0

    def run(self, transport: Transport, until: Callable[[], bool]) -> None:
        """Serve batch after batch. `until` is asked only between batches.

        Every message yields its answers, its dead letter or words in a stream's state, and one
        commit covers all three. So if the process dies on any line, the batch is received again,
        with the streams as they were before it.
        """
        idle = IdleStreams(self.flush_after, self.clock, self.encoding)
        pace = Pace(self.batch_interval)
        while not until():
            batch = transport.receive(pace.wait(self.clock()) if transport.is_caught_up() else 0)
            began = self.clock()
            if batch:
                pace.note_batch(began, len(batch))
            is_late = partial(self._is_late, began)
            handled, result = self._processor(transport).process(batch, transport.states, is_late)
            seconds = self.clock() - began
            if rest := batch[len(handled) :]:
                transport.put_back(rest)
            flushes = idle.flushes(transport, _sessions_heard(handled))
            try:
                transport.commit(replace(result, records=[*result.records, *flushes]))
            except NotCommittedError as error:
                log.warning("not committed; going back to the last commit", reason=str(error))
            else:
                self.observe(handled, seconds)

    def _is_late(self, began: float) -> bool:
        return self.clock() - began >= BATCH_SECONDS

    def _processor(self, transport: Transport) -> BatchProcessor:
        """Return a processor for the topics' present limits, which an operator may change."""
        output, dead_letters = (
            OutputTopic(name, transport.max_record_bytes(name))
            for name in (self.output_topic, self.dead_letter_topic)
        )
        return BatchProcessor(self.handler, output, dead_letters, self.encoding, self.max_age)


class Pace:
    """Spaces batches out under load, so that the messages of an interval share one commit.

    A commit costs the same whatever its size. Back to back, commits would fill a core at any
    load, and an autoscaler could not tell how busy the worker is. After a quiet spell the first
    few batches do not wait, and nor does a backlog.

    A busy worker waits a moment even when its next batch is overdue. Without a wait, it would get
    only what its client fetched before the last batch, and newer messages would lose a turn.
    """

    def __init__(self, interval: float) -> None:
        self._interval = interval
        self._next_at = -math.inf
        self._least_wait = 0.0

    def note_batch(self, now: float, size: int) -> None:
        self._least_wait = min(LEAST_BUSY_WAIT, self._interval) if size >= BUSY_BATCH else 0
        earliest = now - BATCHES_IN_A_BURST * self._interval
        self._next_at = min(max(self._next_at, earliest), now) + self._interval

    def wait(self, now: float) -> float:
        """Return the seconds until the next batch is due."""
        return max(self._least_wait, self._next_at - now)


def _sessions_heard(handled: Sequence[Handled]) -> set[str]:
    """Return the sessions that spoke, if only in a partial.

    Failed and wordless messages do not count, or they could keep a stream open for ever.
    """
    requests = (each.outcome.request for each in handled)
    return {request.session for request in requests if request and request.has_speech}


class IdleStreams:
    """Finds the streams that have gone quiet, and writes a flush for each to the input topic.

    The topic alone thus decides the output, and a replay gives the same.
    """

    def __init__(self, seconds: float, clock: Callable[[], float], encoding: Encoding) -> None:
        self._seconds = seconds
        self._clock = clock
        self._encoding = encoding
        self._heard_at: dict[str, float] = {}
        self._checked_at = -math.inf

    def flushes(self, transport: Transport, heard: Collection[str]) -> list[Record]:
        """Note the sessions that were just heard, and return the flushes that are due."""
        now, states = self._clock(), transport.states or {}
        self._heard_at |= dict.fromkeys(heard, now)
        if now - self._checked_at < IDLE_CHECK_SECONDS:
            return []
        self._checked_at = now
        # A stream that another worker left behind is timed from when it is first seen here.
        self._heard_at = {each: self._heard_at.get(each, now) for each in chain(states, heard)}
        idle = [
            session
            for session, at in self._heard_at.items()
            if now - at >= self._seconds
            and (is_open(states[session]) or now - at >= REMEMBER_SECONDS)
        ]
        if not idle or not transport.is_caught_up():  # the rest of the speech may be unread
            return []
        self._heard_at |= dict.fromkeys(idle, now)  # so as not to ask again before it comes back
        return [self._flush(decode(StreamState, states[each]), transport.topic) for each in idle]

    def _flush(self, state: StreamState, topic: str) -> Record:
        headers = ((IDLE, FORGET if state.ended else END),)
        return record_of(state.flush(), topic, self._encoding, headers)


def run_until_stopped(
    worker: Worker,
    connect: Callable[[], Transport],
    status: WorkerStatus,
    stop_asked: Callable[[], bool],
) -> None:
    """Run the loop until asked to stop. Whenever the broker fails, connect again."""
    released_at = status.clock()

    def until(transport: Transport | None = None) -> bool:
        nonlocal released_at
        status.looped_at = status.clock()
        if status.looped_at - released_at >= RELEASE_SECONDS:
            release_memory()
            released_at = status.looped_at
        status.states = (transport and transport.states) or {}
        return stop_asked()

    def observe(handled: Sequence[Handled], seconds: float) -> None:
        worker.observe(handled, seconds)
        _log_committed(handled)

    status.models = tuple(worker.handler.models)
    while not until():
        try:
            with closing(connect()) as transport:
                log.info("started", models=status.models, reads=transport.topic)
                replace(worker, observe=observe).run(transport, lambda: until(transport))
        except TransportError as error:
            log.warning("waiting for the broker", reason=str(error))
            time.sleep(RETRY_SECONDS)
    log.info("stopped")


def _log_committed(handled: Sequence[Handled]) -> None:
    """Log a line for each message that belongs to a trace and, when debugging, for the others."""
    batch_log = log.bind()  # or each call would build a logger again
    for received, outcome, _ in handled:
        trace = received.record.trace_fields()
        location = {"partition": received.partition, "offset": received.offset}
        write = batch_log.info if trace else batch_log.debug
        write("committed", outcome=outcome.name, **location, **trace)
