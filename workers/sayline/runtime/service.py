"""Keeping a worker at work, for as long as its process lives."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

import structlog

from sayline.runtime.answering import Outcome, log_committed
from sayline.runtime.transport import Transport, TransportError
from sayline.runtime.vitals import Vitals
from sayline.runtime.worker import Worker

RETRY_SECONDS = 1

log = structlog.get_logger()


def serve(
    worker: Worker, connect: Callable[[], Transport], vitals: Vitals, stop_asked: Callable[[], bool]
) -> None:
    """Run the loop until asked to stop. Whenever the broker fails it, connect anew."""

    def until(transport: Transport | None = None) -> bool:
        vitals.turned_at = vitals.clock()
        vitals.open_streams = len((transport and transport.states) or ())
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
