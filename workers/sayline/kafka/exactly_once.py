"""The Kafka transports, one for each guarantee of delivery."""

import gc
import math
import time
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress

import structlog
from kafka import KafkaAdminClient

from sayline.kafka.admin import Route, check_route, partitions_of
from sayline.kafka.config import Cluster
from sayline.kafka.kafka_python import KAFKA_PYTHON
from sayline.kafka.library import Client, Offsets
from sayline.kafka.member import Member
from sayline.kafka.monitor import Pulse
from sayline.kafka.patches import forget_coordinators
from sayline.kafka.placement import Placement, Step
from sayline.kafka.state_store import StoredStates
from sayline.kafka.transactions import (
    Transactions,
    end_own_hanging,
    fence_the_dead,
    new_member_name,
    require_transactions,
)
from sayline.kafka.writer import Writer
from sayline.worker.monitoring import Vitals
from sayline.worker.settings import (
    COMMIT_SECONDS,
    DEFAULT_MAX_BATCH,
    MAX_RECORD_BYTES,
    SILENT_SECONDS,
)
from sayline.worker.transport import (
    GROUP,
    IDLE,
    OUTPUT,
    NotCommittedError,
    Received,
    Record,
    TransportError,
    UnreachableError,
    is_for_another,
    mark_on,
)
from sayline_schemas.errors import InputError

BROKER_LIST_MS = 2_000  # fencing asks every broker on the list, and fails while a lost one is on it

log = structlog.get_logger()


class KafkaTransport(ABC):
    """A `Transport` that shares its topic's partitions with the rest of its consumer group."""

    _writer: Writer

    def __init__(
        self,
        cluster: Cluster,
        route: Route,
        max_batch: int = DEFAULT_MAX_BATCH,
        vitals: Vitals | None = None,
        client: Client = KAFKA_PYTHON,
    ) -> None:
        self.topic = route.input
        self._cluster, self._route, self._vitals = cluster, route, vitals or Vitals()
        self._client, self._name = client, new_member_name(route.group)
        self._resuming: Iterator[None] = iter(())
        with ExitStack() as clients:
            admin = cluster.connect(KafkaAdminClient, metadata_max_age_ms=BROKER_LIST_MS)
            self._admin = clients.enter_context(closing(admin))
            self._start_writing()
            clients.callback(lambda: self._writer.close())
            self._member = member = Member(cluster, client, route, self._name, max_batch)
            clients.callback(member.close)
            member.join(self._last_offsets)
            pulse = Pulse(self._admin, route, lambda: member.committed, self._vitals)
            self._pulse = clients.enter_context(closing(pulse))
            self._clients = clients.pop_all()

    def room(self, topic: str) -> int:
        return self._room.get(topic, MAX_RECORD_BYTES)

    def drained(self) -> bool:
        return self._member.caught_up and self._pulse.steady

    def receive(self) -> Sequence[Received]:
        if self._vitals.silence > SILENT_SECONDS:  # addresses or credentials may have changed
            raise UnreachableError(f"no broker has answered for {SILENT_SECONDS} s")
        if self._pulse.topics_changed:  # connecting anew names what is wrong with them
            raise TransportError("a topic was deleted, or has new partitions")
        for _ in self._resuming:  # one step of it, if any is left
            return []
        batch = self._member.receive(self._screen)
        if self._member.joined and not self._member.in_place:
            self._vitals.rebalances += 1
            self._resuming = self._resume()
        return batch

    def put_back(self, rest: Sequence[Received]) -> None:
        self._member.put_back(rest)

    def close(self) -> None:
        self._resuming = iter(())
        self._clients.close()

    @abstractmethod
    def _new_writer(self, batch_size: int) -> Writer: ...

    @abstractmethod
    def _take_up(self) -> Iterator[None]:
        """Rewind, and get ready to answer from there, in steps that are each short."""

    @abstractmethod
    def _commit_gaps(self, partitions: Collection[int]) -> None:
        """Commit the offsets after the input that these partitions have lost."""

    def _screen(self, polled: list[Received]) -> list[Received]:
        return [its for its in polled if not is_for_another(its.record, GROUP, self._route.group)]

    def _resume(self) -> Iterator[None]:
        """Take up the partitions at the group's last commit, in steps that are each short."""
        yield from self._take_up()
        # Closed clients are cycles of old objects, which the collector may never come round to.
        gc.collect()
        if gaps := self._member.pass_gaps():
            with suppress(NotCommittedError):  # the next rewind finds the gaps again
                self._commit_gaps(gaps)
                self._vitals.lost_offsets += sum(gaps.values())
                for partition, count in gaps.items():
                    log.error(
                        "input was deleted before it was read; raise the topic's retention",
                        topic=self.topic,
                        partition=partition,
                        offsets=count,
                    )

    def _rewind(self) -> set[int]:
        """Go to the group's commits. The broker withholds them while a transaction hangs."""
        try:
            committed = self._member.group_offsets()
        except TransportError:
            self._vitals.offsets_withheld = True
            end_own_hanging(self._admin, self._route)
            raise
        self._vitals.offsets_withheld = False
        return self._member.rewind(self._admin, committed)

    def _last_offsets(self) -> Offsets:
        """What is safe to commit but not yet committed, as the partitions are taken away."""
        with suppress(TransportError, InputError):
            if self._member.handled:
                self._writer.confirm()
                return self._member.handled
        return {}

    def _start_writing(self) -> None:
        self._room = check_route(self._admin, self._route)
        self._writer = self._new_writer(min(self._room.values()))

    @contextmanager
    def _or_back_to_last_commit(self) -> Iterator[None]:
        """A producer that has failed can leak offsets into its next transaction, or refuse all."""
        try:
            yield
        except TransportError as error:
            self._member.lose_place()
            self._writer.close()
            self._start_writing()
            raise NotCommittedError(str(error)) from error


class AtLeastOnce(KafkaTransport):
    """Writes at once. Now and then it waits until all is safe, and commits the offsets.

    To die in between repeats the batches since the last commit.
    """

    states = None  # a batch that is repeated would add its words to a stream twice
    _committed_at = -math.inf

    def write(self, records: Sequence[Record]) -> None:
        """A key's record goes only once its last one is safe, or it could pass a refused one."""
        with self._or_back_to_last_commit():
            for each in _in_rounds(records):
                if each.key and (each.topic, each.key) in self._unconfirmed:
                    self._confirm()
                self._writer.send(each.topic, each.key, each.value, each.headers)
                self._unconfirmed.add((each.topic, each.key))

    def commit(self, states: Mapping[str, bytes | None]) -> None:
        self._member.handled = self._member.uncommitted()
        if time.monotonic() - self._committed_at >= COMMIT_SECONDS:
            with self._or_back_to_last_commit():
                self._confirm()
                self._member.commit()
            self._committed_at = time.monotonic()

    def _new_writer(self, batch_size: int) -> Writer:
        self._unconfirmed: set[tuple[str, bytes | None]] = set()
        return Writer(self._cluster, self._client, batch_size=batch_size)

    def _confirm(self) -> None:
        self._writer.confirm()
        self._unconfirmed.clear()

    def _take_up(self) -> Iterator[None]:
        self._rewind()
        yield from ()

    def _commit_gaps(self, partitions: Collection[int]) -> None:
        with self._or_back_to_last_commit():
            self._member.commit()


def _in_rounds(records: Sequence[Record]) -> list[Record]:
    """Every key's first record, then every second, and so on: few waits serve all the keys."""
    counts = Counter[tuple[str, bytes | None]]()

    def round_of(record: Record) -> int:
        counts[record.topic, record.key] += 1
        return counts[record.topic, record.key]

    return sorted(records, key=round_of)


class ExactlyOnce(KafkaTransport):
    """Commits records, states and offsets in one transaction."""

    _writer: Transactions

    def __init__(
        self,
        cluster: Cluster,
        route: Route,
        max_batch: int = DEFAULT_MAX_BATCH,
        vitals: Vitals | None = None,
        client: Client = KAFKA_PYTHON,
    ) -> None:
        self._stored = StoredStates(cluster, route.state or "", route.group)
        self.states = self._stored.values if route.state else None
        self._came_on: dict[bytes, int] = {}
        self._partitions: dict[str, int] = {}  # of the input and state topics
        self._placement = Placement(cluster, route, self._stored)
        super().__init__(cluster, route, max_batch, vitals, client)
        self._clients.callback(self._placement.close)

    def receive(self) -> Sequence[Received]:
        batch = super().receive()
        for each in batch:
            if each.record.key and not each.refusal:
                step = Step.of(each) if self._route.state else None
                if each.record.key not in self._came_on or (
                    step and step.more and not step.partial
                ):
                    self._came_on[each.record.key] = each.partition
        return batch

    def write(self, records: Sequence[Record]) -> None:
        with self._or_back_to_last_commit():
            for each in records:
                self._writer.begin()
                if each.key and mark_on(each, IDLE):
                    self._send_flush(each, each.key.decode())
                else:
                    self._writer.send(each.topic, each.key, each.value, each.headers)

    def commit(self, states: Mapping[str, bytes | None]) -> None:
        offsets, came_on, self._came_on = self._member.uncommitted(), self._came_on, {}
        if not offsets and not self._writer.is_open:
            return
        with self._or_back_to_last_commit():
            self._writer.begin()
            places = self._stored.send(self._writer, states, came_on)
            self._writer.commit(self.topic, offsets, self._member.membership)
        self._member.note_committed()
        self._stored.note_committed(states, places)

    def _new_writer(self, batch_size: int) -> Transactions:
        require_transactions(self._admin)
        return Transactions(self._cluster, self._name, self._client, batch_size=batch_size)

    def _take_up(self) -> Iterator[None]:
        """Each step makes the next one safe: the offsets are known before states are read."""
        forget_coordinators(self._admin)
        fence_the_dead(self._cluster, self._admin, self._route.group)
        unmoved = self._rewind()
        if state := self._route.state:
            self._partitions = partitions_of(self._admin, [self.topic, state])
            ours = [each for each in self._member.committed if each < self._partitions[state]]
            yield from self._stored.restore(self._admin, ours, unmoved)

    def _commit_gaps(self, partitions: Collection[int]) -> None:
        self.commit(self._stored.with_input_lost(partitions))

    def _screen(self, polled: list[Received]) -> list[Received]:
        ours = super()._screen(polled)
        return self._placement.checked(ours, self._partitions) if self._route.state else ours

    def _send_flush(self, flush: Record, session: str) -> None:
        """It is for this group alone, and goes to its stream's partition, whatever the key's."""
        marks = (GROUP, self._route.group.encode()), (OUTPUT, self._route.output.encode())
        partition = self._stored.partition_of.get(session)
        self._writer.send(flush.topic, flush.key, flush.value, flush.headers + marks, partition)
