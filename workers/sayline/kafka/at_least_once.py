"""At-least-once delivery: answers are sent at once, and offsets are committed now and then.

A worker that dies repeats the batches since its last commit. It keeps no streams, since a repeated
batch would add its words to a stream twice.
"""

import math
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from sayline.kafka.clients import Offsets, Producer
from sayline.kafka.member import GroupMember
from sayline.worker.transport import (
    BatchResult,
    NotCommittedError,
    Received,
    Record,
    TransportError,
)
from sayline_schemas.errors import InputError

COMMIT_SECONDS = 0.2  # between commits; each costs more than a lone message does


class AtLeastOnce(GroupMember):
    """A `Transport` that commits an offset some time after its answers are safe."""

    states = None
    _committed_at = -math.inf
    _answered: Offsets | None = None  # their answers were sent, so a commit may cover them

    def receive(self, linger: float = 0) -> Sequence[Received]:
        """Return the next batch. After a rebalance or a failure, go back to the last commit."""
        self._raise_if_must_reconnect()
        batch = self._consumer.receive(self._max_batch, self._without_other_groups_flushes, linger)
        if not self._consumer.is_positioned:
            self._answered = None
        if self._consumer.must_rewind:  # the batch is then empty
            self._rewind()
            if lost := self._skip_lost_input():
                with suppress(NotCommittedError):  # the next rewind finds the gap again
                    self._commit_offsets()
                    self._report_lost_input(lost)
        return batch

    def commit(self, result: BatchResult) -> None:
        """Send the records, and commit the offsets if that is due.

        A key's record is sent only once its last one is safe, or it could pass a refused one.
        """
        with self._starting_over_on_failure():
            for each in _in_rounds(result.records):
                if each.key and (each.topic, each.key) in self._unconfirmed:
                    self._confirm()
                self._producer.send(each.topic, each.key, each.value, each.headers)
                self._unconfirmed.add((each.topic, each.key))
        self._answered = self._consumer.uncommitted_offsets()
        if time.monotonic() - self._committed_at >= COMMIT_SECONDS:
            self._commit_offsets()

    def _commit_offsets(self) -> None:
        with self._starting_over_on_failure():
            self._confirm()
            if offsets := self._consumer.uncommitted_offsets():
                self._consumer.commit(offsets)
        self._consumer.note_committed()
        self._answered, self._committed_at = None, time.monotonic()

    def _confirm(self) -> None:
        self._producer.confirm()
        self._unconfirmed.clear()

    def _last_offsets(self) -> Offsets:
        """Return the offsets whose commit was put off, if their answers have all arrived."""
        with suppress(TransportError, InputError):
            if self._answered and self._consumer.is_positioned:
                self._producer.confirm()
                return self._answered
        return {}

    def _new_producer(self, batch_size: int) -> Producer:
        self._unconfirmed: set[tuple[str, bytes | None]] = set()
        return self._library.producer(self._cluster, batch_size=batch_size)


def _in_rounds(records: Sequence[Record]) -> list[Record]:
    """Return every key's first record, then every second, and so on, so that keys share waits."""
    counts = Counter[tuple[str, bytes | None]]()

    def round_of(record: Record) -> int:
        counts[record.topic, record.key] += 1
        return counts[record.topic, record.key]

    return sorted(records, key=round_of)
