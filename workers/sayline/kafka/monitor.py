"""Watching the broker from a thread, since to a consumer an outage looks like an empty topic."""

import math
from collections.abc import Callable, Mapping
from contextlib import suppress
from threading import Event, Thread
from typing import Any

import structlog

from sayline.kafka.admin import WorkerTopics, held_back, high_watermarks
from sayline.kafka.config import trying_to
from sayline.worker.monitoring import WorkerStatus
from sayline.worker.settings import SILENT_SECONDS

EVERY_SECONDS = 2
SETTLE_SECONDS = 5
STALL_SECONDS = 5  # between two looks for transactions that stay open

log = structlog.get_logger()


class BrokerMonitor:
    """Keeps the status's silence, lag and stalls up to date, even while the loop is stuck.

    `committed` gives the member's offsets. `on_stall` is called when a transaction stays open.
    """

    def __init__(
        self,
        admin: Any,
        topics: WorkerTopics,
        status: WorkerStatus,
        committed: Callable[[], Mapping[int, int | None]],
        on_stall: Callable[[], None],
    ) -> None:
        self._admin, self._topics, self._status = admin, topics, status
        self._committed, self._on_stall = committed, on_stall
        self._partition_counts = self._count_partitions()
        self.topics_changed = False
        self._missed_at = -math.inf
        self._is_away = False
        self._looked_for_stalls_at = -math.inf
        self._closed = Event()
        status.answered_at = status.clock()
        Thread(target=self._watch, name="broker-monitor", daemon=True).start()

    @property
    def is_steady(self) -> bool:
        """Whether the broker has been there for long enough that senders have found it again."""
        settled = self._status.clock() - self._missed_at > SETTLE_SECONDS
        return settled and self._status.silence < 2 * EVERY_SECONDS

    def close(self) -> None:
        self._closed.set()
        self._status.lag = {}

    def _watch(self) -> None:
        while not self._closed.wait(EVERY_SECONDS):
            try:
                self.topics_changed = self._count_partitions() != self._partition_counts
            except Exception as error:  # a client that was closed meanwhile raises no KafkaError
                self._note_missed(error)
            else:
                self._note_answer()
                with suppress(Exception):  # a partition may be between leaders
                    self._measure_lag()
                    self._look_for_stalls()

    def _count_partitions(self) -> dict[str, int]:
        with trying_to("look the topics up"):
            described = self._admin.describe_topics(self._topics.names)
        return {topic["name"]: len(topic["partitions"]) for topic in described}

    def _note_missed(self, error: Exception) -> None:
        if not self._is_away and not self._closed.is_set():
            log.warning("waiting for the broker", reason=str(error))
        self._is_away = True

    def _note_answer(self) -> None:
        if self._is_away:
            log.info("the broker is back")
        if self._is_away or self._status.silence > 2 * EVERY_SECONDS:
            self._missed_at = self._status.clock()
        self._is_away, self._status.answered_at = False, self._status.clock()

    def _measure_lag(self) -> None:
        ends = high_watermarks(self._admin, self._topics.input, self._committed())
        committed = self._committed()
        self._status.lag = {n: max(0, end - (committed[n] or 0)) for n, end in ends.items()}

    def _look_for_stalls(self) -> None:
        """Note the transactions that stay open. Even a dead worker's ends within 30 s."""
        now, before = self._status.clock(), self._status.held_since
        if now - self._looked_for_stalls_at < STALL_SECONDS:
            return
        self._looked_for_stalls_at = now
        held = {at: before.get(at, now) for at in held_back(self._admin, self._partition_counts)}
        stalled = {at[0] for at, since in held.items() if now - since > SILENT_SECONDS}
        self._status.held_since, self._status.stalled = held, sorted(stalled)
        if held.keys() & before.keys():
            self._on_stall()
