"""Noticing that a stream has gone quiet."""

import math
from collections.abc import Callable, Collection
from itertools import chain

from sayline.worker.transport import Record, Transport, record_of
from sayline.worker.transport_marks import END, FORGET, IDLE
from sayline_schemas.codec import Encoding, decode
from sayline_schemas.streams import StreamState, is_open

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
