"""Keeping a stream in order when its session's messages come on more than one partition.

That happens when a topic gets more partitions, or when a sender does not place keys by their hash.
Kafka keeps no order between partitions, so such a stray could be answered before the words that
its stream holds. It is refused, and its stream ends the sentence where the stray is missing.

A session is looked up only when a `seq` above 0 does not follow the last one on its partition.
Senders that count from 0 cause no look-ups in a steady group.
"""

import math
import time
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from sayline.kafka.admin_route import Route
from sayline.kafka.config import Cluster
from sayline.kafka.placement_strays import InputHistory, Step
from sayline.kafka.state_store import StoredStates
from sayline.worker.transport import Received
from sayline.worker.transport_refusal import RefusedError
from sayline_schemas.codec import decode
from sayline_schemas.streams import StreamState, is_open

MAX_SESSIONS = 20_000  # to remember
DISTRUST_SECONDS = 30  # after a stray, a session that cannot be looked up may well be one too

_REMEDY = (
    "keep a session on one partition, add partitions while no stream is open, "
    "and retry this letter to get its words"
)


class Placement:
    """A stream lives on one partition, and needs the state topic's partition of that number."""

    def __init__(self, cluster: Cluster, route: Route, stored: StoredStates) -> None:
        self._route, self._stored = route, stored
        self._history = InputHistory(cluster, route)
        self._expected: OrderedDict[int, tuple[int, int]] = OrderedDict()  # partition and seq
        self._stray_seen_at = -math.inf

    def checked(self, batch: Sequence[Received], partitions: Mapping[str, int]) -> list[Received]:
        """Return the batch, with a `refusal` on each stray and `follows_gap` on what follows it."""
        steps = {
            index: (key, step)
            for index, each in enumerate(batch)
            if (key := each.record.key) and (step := Step.of(each)) and not step.flush
        }
        skipped = {step: seqs for key, step in steps.values() if (seqs := self._skipped(key, step))}
        if skipped and partitions[self._route.input] > 1:
            self._history.look_up([step.time for step in skipped], partitions[self._route.input])
        doubtful = {key for key, step in steps.values() if step in skipped}
        homes = {key: self._home(key) for key, _ in steps.values()}
        checked = list(batch)
        for index, (key, step) in steps.items():
            refusal = self._stray(key, step, homes[key], key in doubtful)
            if refusal := refusal or self._without_state(step, partitions[self._route.state or ""]):
                checked[index] = replace(batch[index], refusal=refusal)
                self._expected.pop(hash(key), None)
                continue
            if homes[key] is not None and self._went_elsewhere(key, step, skipped.get(step)):
                checked[index] = replace(batch[index], follows_gap=True)
            if not step.partial:
                homes[key] = step.partition if step.more else None
        return checked

    def close(self) -> None:
        self._history.close()

    def _home(self, key: bytes) -> int | None:
        """Return the partition of the session's open stream, if this member has it."""
        session = key.decode(errors="replace")
        state = self._stored.values.get(session)
        return self._stored.partition_of[session] if state and is_open(state) else None

    def _skipped(self, key: bytes, step: Step) -> range:
        """Note the message, and return the numbers before it that did not come on its partition."""
        partition, seq = self._expected.pop(hash(key), None) or self._expected_by_state(key)
        self._expected[hash(key)] = step.partition, step.seq + (not step.partial)
        if len(self._expected) > MAX_SESSIONS:
            self._expected.popitem(last=False)
        goes_on = partition == step.partition and step.seq >= seq - 1
        return range(seq if goes_on else 0, step.seq)

    def _expected_by_state(self, key: bytes) -> tuple[int | None, int]:
        if (home := self._home(key)) is None:
            return None, 0
        return home, decode(StreamState, self._stored.values[key.decode(errors="replace")]).seq + 1

    def _stray(
        self, key: bytes, step: Step, home: int | None, is_doubtful: bool
    ) -> RefusedError | None:
        """Return a refusal if the session's stream is open on another partition, or may be."""
        if home is None and is_doubtful:
            home = self._history.open_elsewhere(key, step)
            is_unknown = not self._history.is_whole and not self._history.elsewhere(key, step)
            if is_unknown and time.monotonic() - self._stray_seen_at < DISTRUST_SECONDS:
                return RefusedError(
                    "out_of_order",
                    "sessions are moving between partitions, and the topic is too busy to tell "
                    f"whether this one has a stream open on another; {_REMEDY}",
                )
        if home in (None, step.partition):
            return None
        self._stray_seen_at = time.monotonic()
        return RefusedError(
            "out_of_order",
            f"the session's stream is open on partition {home}, and this came on "
            f"{step.partition}; {_REMEDY}",
        )

    def _without_state(self, step: Step, state_partitions: int) -> RefusedError | None:
        if not step.more or step.partial or step.partition < state_partitions:
            return None
        return RefusedError(
            "unsupported",
            f"more: {self._route.state} has no partition {step.partition} to keep the stream "
            f"in; give it as many partitions as {self._route.input}",
        )

    def _went_elsewhere(self, key: bytes, step: Step, skipped: range | None) -> bool:
        """Whether one of the skipped messages came on another partition."""
        return skipped is not None and any(
            each.seq in skipped and not each.partial and not each.flush
            for each in self._history.elsewhere(key, step)
        )
