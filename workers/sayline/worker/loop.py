"""The worker loop."""

import gc
import math
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

import structlog

from sayline.worker.monitoring import Vitals
from sayline.worker.processor import Answering, Handler, Outcome, Outlet, Streams, log_committed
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

log = structlog.get_logger()

# Noticing that a stream has gone quiet.

LOOK_SECONDS = 0.2  # a look at every stream after every batch would cost more than the batch
REMEMBER_SECONDS = 120  # an ended stream; for as long, Kafka's clients try to deliver a message


class IdleWatch:
    """Asks for a flush through the input topic, so that the topic alone decides the output."""

    def __init__(self, seconds: float, clock: Callable[[], float], encoding: Encoding) -> None:
        self._seconds = seconds
        self._clock = clock
        self._encoding = encoding
        self._heard_at: dict[str, float] = {}
        self._looked_at = -math.inf

    def flushes(self, transport: Transport, heard: Collection[str]) -> list[Record]:
        """Note who was just heard, if only in a partial, and give the flushes that are due.

        Neither a dead letter nor a message without words is heard, or its stream might never end.
        """
        now, states = self._clock(), transport.states or {}
        self._heard_at |= dict.fromkeys(heard, now)
        if now - self._looked_at < LOOK_SECONDS:
            return []
        self._looked_at = now
        # A stream that another worker left behind is timed from when it is first seen here.
        self._heard_at = {each: self._heard_at.get(each, now) for each in chain(states, heard)}
        idle = [
            session
            for session, at in self._heard_at.items()
            if now - at >= self._seconds
            and (is_open(states[session]) or now - at >= REMEMBER_SECONDS)
        ]
        if not idle or not transport.drained():  # the rest of the speech may be waiting unread
            return []
        self._heard_at |= dict.fromkeys(idle, now)  # ask once, not until the flush comes back
        return [self._flush(decode(StreamState, states[each]), transport.topic) for each in idle]

    def _flush(self, state: StreamState, topic: str) -> Record:
        marks = ((IDLE, FORGET if state.ended else END),)
        return record_of(state.flush(), topic, self._encoding, marks)


Observer = Callable[[Sequence[Outcome], float], None]
"""Told of each committed batch, and of the seconds that its handling took."""


@dataclass(frozen=True)
class Worker:
    """A handler, and where its answers and its failures go."""

    handler: Handler[Any]
    output_topic: str
    dead_letter_topic: str
    encoding: Encoding = "msgpack"
    flush_after: float = DEFAULT_FLUSH_AFTER
    max_age: float = math.inf
    observe: Observer = lambda outcomes, seconds: None
    clock: Callable[[], float] = time.monotonic

    def run(self, transport: Transport, until: Callable[[], bool]) -> None:
        """Serve batch after batch. A batch that was begun is finished before `until` is asked.

        Nothing is lost: every message yields its answers, its dead letter or words in a stream's
        state. The commit stores that state, and comes only after the records are safe. Die on
        any line, and the batch is received again, with the streams as they were before it.
        """
        idle = IdleWatch(self.flush_after, self.clock, self.encoding)
        while not until():
            batch = transport.receive()
            began = self.clock()
            answering = self._answering(transport)
            outcomes = answering.outcomes(batch, partial(self._is_late, began))
            seconds, streams = self.clock() - began, answering.streams
            if rest := batch[len(outcomes) :]:
                transport.put_back(rest)
            records = [record for outcome in outcomes for record in outcome.records]
            try:
                transport.write(records + idle.flushes(transport, streams.heard))
                transport.commit(streams.changes)
            except NotCommittedError as error:
                log.warning("not committed; going back to the last commit", reason=str(error))
            else:
                self.observe(outcomes, seconds)

    def _is_late(self, began: float) -> bool:
        return self.clock() - began >= BATCH_SECONDS

    def _answering(self, transport: Transport) -> Answering:
        output = Outlet(self.output_topic, transport.room(self.output_topic))
        dead_letters = Outlet(self.dead_letter_topic, transport.room(self.dead_letter_topic))
        streams = Streams(transport.states, self.encoding, output.room)
        return Answering(self.handler, streams, output, dead_letters, self.encoding, self.max_age)


# Keeping a worker at work, for as long as its process lives.

RETRY_SECONDS = 1
OBJECTS_BETWEEN_COLLECTIONS = 100_000


def spare_the_garbage_collector() -> None:
    """Call once the models are loaded. They stay for good, and a batch's objects form no cycles.

    By default, searching both for garbage takes a quarter of a backlog's time.
    """
    gc.freeze()
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def serve(
    worker: Worker, connect: Callable[[], Transport], vitals: Vitals, stop_asked: Callable[[], bool]
) -> None:
    """Run the loop until asked to stop. Whenever the broker fails it, connect anew."""

    def until(transport: Transport | None = None) -> bool:
        vitals.turned_at = vitals.clock()
        vitals.states = (transport and transport.states) or {}
        return stop_asked()

    def observe(outcomes: Sequence[Outcome], seconds: float) -> None:
        worker.observe(outcomes, seconds)
        log_committed(outcomes)

    vitals.models = tuple(worker.handler.models)
    while not until():
        try:
            with closing(connect()) as transport:
                log.info("started", models=vitals.models, reads=transport.topic)
                replace(worker, observe=observe).run(transport, lambda: until(transport))
        except TransportError as error:
            log.warning("waiting for the broker", reason=str(error))
            time.sleep(RETRY_SECONDS)
    log.info("stopped")
