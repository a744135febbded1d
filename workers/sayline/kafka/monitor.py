"""Asking the broker how things stand, beside the loop. To a consumer, an outage is just quiet."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Event, Thread
from typing import Any

import structlog

from sayline.kafka.admin import Route, held_back, high_watermarks
from sayline.kafka.config import trying_to
from sayline.kafka.transactions import end_own_hanging
from sayline.worker.monitoring import Vitals
from sayline.worker.settings import SILENT_SECONDS

EVERY_SECONDS = 2
SETTLE_SECONDS = 5
STALL_SECONDS = 5  # between two looks for transactions that stay open

log = structlog.get_logger()


class Pulse:
    """Keeps the vitals' silence, lag and stalls up to date, even while the loop is stuck."""

    def __init__(
        self,
        admin: Any,
        route: Route,
        committed: Callable[[], Mapping[int, int | None]],
        vitals: Vitals,
    ) -> None:
        self._admin, self._route, self._committed, self._vitals = admin, route, committed, vitals
        self._layout = self._look_up()
        self.topics_changed = False
        self._missed_at = -math.inf
        self._away = False
        self._looked_for_stalls_at = -math.inf
        self._closed = Event()
        vitals.answered_at = vitals.clock()
        Thread(target=self._beat, name="pulse", daemon=True).start()

    @property
    def steady(self) -> bool:
        """Whether the broker has been there for long enough that senders have found it again."""
        settled = self._vitals.clock() - self._missed_at > SETTLE_SECONDS
        return settled and self._vitals.silence < 2 * EVERY_SECONDS

    def close(self) -> None:
        self._closed.set()
        self._vitals.lag = {}

    def _beat(self) -> None:
        while not self._closed.wait(EVERY_SECONDS):
            try:
                self.topics_changed = self._look_up() != self._layout
            except Exception as error:  # a client that was closed meanwhile raises no KafkaError
                self._note_missed(error)
            else:
                self._note_answer()
                with suppress(Exception):  # a partition may be between leaders
                    self._measure_lag()
                    self._look_for_stalls()

    def _look_up(self) -> dict[str, int]:
        with trying_to("look the topics up"):
            topics = self._admin.describe_topics(self._route.topics)
        return {topic["name"]: len(topic["partitions"]) for topic in topics}

    def _note_missed(self, error: Exception) -> None:
        if not self._away and not self._closed.is_set():
            log.warning("waiting for the broker", reason=str(error))
        self._away = True

    def _note_answer(self) -> None:
        if self._away:
            log.info("the broker is back")
        if self._away or self._vitals.silence > 2 * EVERY_SECONDS:
            self._missed_at = self._vitals.clock()
        self._away, self._vitals.answered_at = False, self._vitals.clock()

    def _measure_lag(self) -> None:
        ends = high_watermarks(self._admin, self._route.input, self._committed())
        committed = self._committed()
        self._vitals.lag = {n: max(0, end - (committed[n] or 0)) for n, end in ends.items()}

    def _look_for_stalls(self) -> None:
        """A worker's transaction is open for a moment, and a dead worker's for under 30 s."""
        now, before = self._vitals.clock(), self._vitals.held_since
        if now - self._looked_for_stalls_at < STALL_SECONDS:
            return
        self._looked_for_stalls_at = now
        held = {at: before.get(at, now) for at in held_back(self._admin, self._layout)}
        stalled = {at[0] for at, since in held.items() if now - since > SILENT_SECONDS}
        self._vitals.held_since, self._vitals.stalled = held, sorted(stalled)
        if held.keys() & before.keys():
            end_own_hanging(self._admin, self._route)
