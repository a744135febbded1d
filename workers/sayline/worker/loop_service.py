"""Keeping a worker at work, for as long as its process lives."""

import gc
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace

import structlog

from sayline.worker.loop import Worker
from sayline.worker.monitoring_vitals import Vitals
from sayline.worker.processor import Outcome, log_committed
from sayline.worker.transport import Transport, TransportError

RETRY_SECONDS = 1
OBJECTS_BETWEEN_COLLECTIONS = 100_000

log = structlog.get_logger()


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
