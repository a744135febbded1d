"""Keeping a stream in order when its session's messages come on more than one partition.

That happens when a topic gets more partitions, or when a sender does not place keys by their hash.
Kafka keeps no order between partitions, so such a stray could be answered before the words that
its stream holds. It is refused, and its stream ends the sentence where the stray is missing.

A session is looked up only when a `seq` above 0 does not follow the last one on its partition.
Senders that count from 0 cause no look-ups in a steady group.
"""

import math
import time
from collections import OrderedDict, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Any, NamedTuple

import structlog
from kafka import TopicPartition

from sayline.kafka.admin import WorkerTopics
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.reader import open_consumer, poll
from sayline.kafka.state_store import StateStore
from sayline.worker.processor import RefusedError
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import END, GROUP, IDLE, RETRY_OF, Received
from sayline_schemas.codec import decode, unpack
from sayline_schemas.errors import InputError
from sayline_schemas.streams import StreamState, is_open

log = structlog.get_logger()


LOOK_BACK_SECONDS = 60  # a message after a longer silence begins a new speech
FLUSH_SECONDS = 1  # for a flush to be handled, once it is written
MAX_RECORDS = 20_000  # to read in one look-up: the latest of each partition
LOOK_SECONDS = 3  # the most that look-ups may take in a row
LOOK_SHARE = 0.1  # of a worker's time, in the long run
KEEP_SECONDS = 30  # what a look-up has read serves those that follow within this time
MAX_SESSIONS = 20_000  # whose next `seq` is remembered
DISTRUST_SECONDS = 30  # after a stray, a session that cannot be looked up may well be one too

_REMEDY = (
    "keep a session on one partition, add partitions while no stream is open, "
    "and retry this letter to get its words"
)


class Step(NamedTuple):
    """What a message does to its stream, read without validating it. `seq` is a flush's number."""

    partition: int
    offset: int
    time: float
    seq: int
    more: bool
    partial: bool
    flush: bool
    idle: bool  # a flush that a worker wrote, because the stream was open there

    @classmethod
    def of(cls, received: Received) -> "Step | None":
        """Return None for a message that can have no part in a stream."""
        record = received.record
        if record.size > MAX_RECORD_BYTES or record.header(RETRY_OF) is not None:
            return None
        with suppress(InputError):
            fields = unpack(record.value)
            flush = fields.get("flush") is not None
            if isinstance(seq := fields.get("flush" if flush else "seq", 0), int):
                more, partial = bool(fields.get("more")), bool(fields.get("partial"))
                origin = received.partition, received.offset, received.time
                return cls(*origin, seq, more, partial, flush, record.header(IDLE) == END)
        return None


@dataclass(slots=True)
class _Session:
    """What a member has seen of a session: the partition and `seq` that should come next."""

    partition: int | None = None
    next_seq: int = 0
    skips_numbers: bool = False  # by its sender's choice, as far as a look-up could tell
    unknown_since: float = math.inf  # when it was first refused for want of a look-up


class Placement:
    """A stream lives on one partition, and needs the state topic's partition of that number."""

    def __init__(self, cluster: Cluster, topics: WorkerTopics, store: StateStore) -> None:
        self._topics, self._store = topics, store
        self._history = InputHistory(cluster, topics)
        self._sessions: OrderedDict[int, _Session] = OrderedDict()  # by the key's hash
        self._stray_seen_at = -math.inf

    def checked(self, batch: Sequence[Received], partitions: Mapping[str, int]) -> list[Received]:
        """Return the batch, with a `refusal` on each stray and `follows_gap` on what follows it.

        A stray flush is dropped. It has no words, and an idle flush will end its stream.
        """
        steps = [(its.record.key or b"", Step.of(its) if its.record.key else None) for its in batch]
        homes = {key: self._home(key) for key, step in steps if step}
        skipped = {
            step: seqs
            for key, step in steps
            if step and not step.flush and (seqs := self._skipped(key, step, homes[key]))
        }
        if skipped and partitions[self._topics.input] > 1:
            self._history.look_up([step.time for step in skipped], partitions[self._topics.input])
        else:
            self._history.close_if_unused()
        doubtful = {key for key, step in steps if step in skipped}
        state_partitions, checked = partitions[self._topics.state or ""], []
        for received, (key, step) in zip(batch, steps, strict=True):
            if not step or step.flush:
                if not step or homes[key] in (None, step.partition):
                    checked.append(received)
            elif refusal := self._stray(key, step, homes[key], key in doubtful) or (
                self._without_state(step, state_partitions)
            ):
                checked.append(replace(received, refusal=refusal))
                self._session(key).partition = None  # so that its next message is looked up too
            else:
                has_gap = homes[key] is not None and self._has_gap(key, step, skipped.get(step))
                checked.append(replace(received, follows_gap=True) if has_gap else received)
                if step.more and not step.partial:
                    homes[key] = step.partition
        return checked

    def rewind(self) -> None:
        """Forget which messages were seen, since those after the last commit will come again."""
        self._sessions.clear()

    def close(self) -> None:
        self._history.close()

    def _home(self, key: bytes) -> int | None:
        """Return the partition of the session's open stream, if this member has it."""
        session = key.decode(errors="replace")
        state = self._store.states.get(session)
        return self._store.partition_of[session] if state and is_open(state) else None

    def _session(self, key: bytes) -> _Session:
        session = self._sessions[hash(key)] = self._sessions.pop(hash(key), _Session())
        if len(self._sessions) > MAX_SESSIONS:
            self._sessions.popitem(last=False)
        return session

    def _skipped(self, key: bytes, step: Step, home: int | None) -> range:
        """Note the message, and return the numbers before it that should be looked up."""
        session = self._session(key)
        if session.partition is None and home is not None:
            state = decode(StreamState, self._store.states[key.decode(errors="replace")])
            session.partition, session.next_seq = home, state.seq + 1
        goes_on = session.partition == step.partition and step.seq >= session.next_seq - 1
        skipped = range(session.next_seq if goes_on else 0, step.seq)
        session.partition, session.next_seq = step.partition, step.seq + (not step.partial)
        return range(0) if home == step.partition and session.skips_numbers else skipped

    def _stray(
        self, key: bytes, step: Step, home: int | None, is_doubtful: bool
    ) -> RefusedError | None:
        """Return a refusal if the session's stream is open on another partition, or may be."""
        if home is None and is_doubtful and step.seq:
            home = self._history.open_elsewhere(key, step)
            if home is None and self._cannot_be_cleared(key, step):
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

    def _cannot_be_cleared(self, key: bytes, step: Step) -> bool:
        """Whether sessions are moving, and the look-up was too short to rule this one out.

        A session that has been here for as long as a whole look-up reaches back is cleared.
        """
        if self._history.is_whole or self._history.elsewhere(key, step):
            return False
        if time.monotonic() - self._stray_seen_at >= DISTRUST_SECONDS:
            return False
        session = self._session(key)
        session.unknown_since = min(session.unknown_since, step.time)
        return step.time - session.unknown_since <= LOOK_BACK_SECONDS

    def _without_state(self, step: Step, state_partitions: int) -> RefusedError | None:
        if not step.more or step.partial or step.partition < state_partitions:
            return None
        return RefusedError(
            "unsupported",
            f"more: {self._topics.state} has no partition {step.partition} to keep the stream "
            f"in; give it as many partitions as {self._topics.input}",
        )

    def _has_gap(self, key: bytes, step: Step, skipped: range | None) -> bool:
        """Whether one of the skipped messages came on another partition."""
        if not skipped:
            return False
        others = [each for each in self._history.elsewhere(key, step) if not each.flush]
        self._session(key).skips_numbers = not others
        return any(each.seq in skipped and not each.partial for each in others)


class InputHistory:
    """What the input topic's recent messages did to their streams, on every partition.

    Another worker may have a session's stream, or may not have read it yet. So the evidence is
    the input topic itself.
    """

    def __init__(self, cluster: Cluster, topics: WorkerTopics) -> None:
        self.is_whole = True  # the last look-up read all that it wanted to
        self._cluster, self._topics = cluster, topics
        self._consumer: Any = None
        self._steps: defaultdict[int, list[Step]] = defaultdict(list)  # by the key's hash
        self._read: dict[int, range] = {}  # the offsets that `_steps` covers
        self._count = 0  # of the steps
        self._used_at = 0.0
        self._rested_at = 0.0  # when the time for look-ups is whole again
        self._warned = False

    def elsewhere(self, key: bytes, step: Step) -> list[Step]:
        """Return the session's earlier steps on other partitions, in order.

        Those before an idle flush on this partition are left out. The stream was here, so they
        were refused.
        """
        known = [each for each in self._steps.get(hash(key), ()) if each.time <= step.time]
        flushes = (each.time for each in known if each.idle and each.partition == step.partition)
        since = max([step.time - LOOK_BACK_SECONDS, *flushes])
        return sorted(its for its in known if its.partition != step.partition and its.time >= since)

    def open_elsewhere(self, key: bytes, step: Step) -> int | None:
        """Return the other partition, if any, where the session's stream was open at the time."""
        for partition, steps in groupby(self.elsewhere(key, step), attrgetter("partition")):
            open_at = None
            for each in steps:
                if each.flush:
                    if each.seq == open_at and each.time + FLUSH_SECONDS <= step.time:
                        open_at = None
                elif not each.partial:
                    open_at = each.seq if each.more else None
            if open_at is not None and open_at < step.seq:
                return int(partition)
        return None

    def look_up(self, times: Collection[float], partitions: int) -> None:
        """Read what came shortly before these times, unless look-ups have used up their time."""
        began = self._used_at = time.monotonic()
        rested_at = max(began, self._rested_at)
        deadline = began + LOOK_SECONDS - (rested_at - began) * LOOK_SHARE
        if deadline - began < LOOK_SECONDS / 2:
            if not self._warned:
                log.warning("too many sessions to look up; number each session's messages from 0")
            self._warned, self.is_whole = True, False
            return
        if not self._consumer:
            # Uncommitted, or an open transaction would hide all that was written after it began.
            self._consumer = open_consumer(self._cluster, "read_uncommitted", fetch_max_wait_ms=10)
        with trying_to(f"look for open streams in {self._topics.input}"):
            for received in self._records(self._unread(times, partitions), deadline):
                key = received.record.key
                ours = not received.record.is_for_another(GROUP, self._topics.group)
                if key and ours and (step := Step.of(received)):
                    self._steps[hash(key)].append(step)
                    self._count += 1
        self._rested_at = rested_at + (time.monotonic() - began) / LOOK_SHARE

    def close_if_unused(self) -> None:
        """Free the steps and the consumer's buffers. Most look-ups follow a rebalance, and end."""
        if self._consumer and time.monotonic() - self._used_at >= KEEP_SECONDS:
            self.close()

    def close(self) -> None:
        """Close the consumer and forget the steps. The next look-up begins afresh."""
        if self._consumer:
            self._consumer.close()
        self._consumer = None
        self._forget()

    def _forget(self) -> None:
        self._steps, self._read, self._count = defaultdict(list), {}, 0

    def _unread(self, times: Collection[float], partitions: int) -> dict[int, range]:
        """Return the offsets of that time which are yet to be read, by partition."""
        topic_partitions = [
            TopicPartition(self._topics.input, number) for number in range(partitions)
        ]
        ends = self._consumer.end_offsets(topic_partitions)

        def offsets_at(seconds: float) -> list[int]:
            found = self._consumer.offsets_for_times(
                dict.fromkeys(topic_partitions, max(0, round(seconds * 1000)))
            )
            return [found[each].offset if found[each] else ends[each] for each in topic_partitions]

        starts, stops = offsets_at(min(times) - LOOK_BACK_SECONDS), offsets_at(max(times) + 1)
        wanted = {
            number: range(max(start, stop - MAX_RECORDS // partitions), stop)
            for number, (start, stop) in enumerate(zip(starts, stops, strict=True))
        }
        self.is_whole = all(wanted[number].start == start for number, start in enumerate(starts))
        goes_back = any(wanted[number].start < read.start for number, read in self._read.items())
        if goes_back or self._count > 2 * MAX_RECORDS:
            self._forget()
        for number, offsets in wanted.items():
            if number not in self._read or self._read[number].stop < offsets.start:
                self._read[number] = range(offsets.start, offsets.start)
        return {n: range(self._read[n].stop, offsets.stop) for n, offsets in wanted.items()}

    def _records(self, unread: dict[int, range], deadline: float) -> Iterator[Received]:
        consumer = self._consumer
        left = {TopicPartition(self._topics.input, n): its for n, its in unread.items() if its}
        consumer.assign(list(left))
        for at, offsets in left.items():
            consumer.seek(at, offsets.start)
        while left and time.monotonic() < deadline:
            yield from poll(consumer, milliseconds=50)
            for at in list(left):
                position = consumer.position(at, 0) or left[at].start
                self._read[at.partition] = range(self._read[at.partition].start, position)
                if position >= left[at].stop:
                    consumer.pause(at)
                    del left[at]
        self.is_whole &= not left
        consumer.assign([])
