"""The worker loop."""

import math
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import structlog

from sayline.worker.loop_idle import IdleWatch
from sayline.worker.processor import Answering, Outcome, Outlet
from sayline.worker.processor_handler import Handler
from sayline.worker.processor_streams import Streams
from sayline.worker.settings import BATCH_SECONDS, DEFAULT_FLUSH_AFTER
from sayline.worker.transport import NotCommittedError, Transport
from sayline_schemas.codec import Encoding

log = structlog.get_logger()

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
