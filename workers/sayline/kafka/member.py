"""What both kinds of delivery share: being a member of a consumer group, and rewinding in it."""

import re
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager

import structlog
from kafka import KafkaAdminClient

from sayline.kafka.admin import WorkerTopics, check_topics, first_offsets, high_watermarks
from sayline.kafka.clients import Library, Offsets, Producer
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.hanging import Hanging, end_hanging
from sayline.kafka.kafka_python import KAFKA_PYTHON
from sayline.kafka.monitor import BrokerMonitor
from sayline.kafka.unpacking import unpack_gradually
from sayline.worker.monitoring import WorkerStatus
from sayline.worker.settings import (
    DEFAULT_MAX_BATCH,
    MAX_RECORD_BYTES,
    SILENT_SECONDS,
    STUCK_SECONDS,
)
from sayline.worker.transport import (
    GROUP,
    NotCommittedError,
    Received,
    TransportError,
    UnreachableError,
)
from sayline_schemas.errors import InputError

BROKER_LIST_MS = 2_000  # listing transactions asks every known broker, and fails on a lost one
_CONSUMER_SETTINGS = {
    "session_timeout_ms": 6_000,  # the pause after a worker dies; a default broker allows no less
    "heartbeat_interval_ms": 500,  # members learn of a rebalance from a heartbeat
    "max_poll_interval_ms": STUCK_SECONDS * 1000,
    "fetch_max_wait_ms": 400,  # shorter costs CPU when idle; a new partition waits this long
}

log = structlog.get_logger()


def new_member_name(group: str) -> str:
    """Return a name for a worker's client id and transactional id, so each leads to the other."""
    return f"{group}-{uuid.uuid4().hex}"


def is_member_name(name: str, group: str | None = None) -> bool:
    """Whether this is the name of a worker of this group or, without one, of any group."""
    return re.fullmatch((re.escape(group) if group else ".+") + "-[0-9a-f]{32}", name) is not None


class GroupMember(ABC):
    """A worker's connections to Kafka. `ExactlyOnce` and `AtLeastOnce` make it a `Transport`."""

    def __init__(
        self,
        cluster: Cluster,
        topics: WorkerTopics,
        max_batch: int = DEFAULT_MAX_BATCH,
        status: WorkerStatus | None = None,
        library: Library = KAFKA_PYTHON,
    ) -> None:
        unpack_gradually()
        self.topic = topics.input
        self._cluster, self._topics, self._max_batch = cluster, topics, max_batch
        self._status, self._library = status or WorkerStatus(), library
        self._name = new_member_name(topics.group)
        self._starts: Offsets = {}  # where the last rewind went
        with ExitStack() as clients:
            admin = cluster.connect(KafkaAdminClient, metadata_max_age_ms=BROKER_LIST_MS)
            self._admin = clients.enter_context(closing(admin))
            self._connect_producer()
            clients.callback(lambda: self._producer.close())
            settings = {"client_id": self._name, "group_id": topics.group, **_CONSUMER_SETTINGS}
            self._consumer = consumer = library.consumer(cluster, topics.input, settings)
            clients.callback(consumer.close)
            consumer.join(self._last_offsets)
            self._monitor = BrokerMonitor(
                admin, topics, self._status, lambda: consumer.committed, self._end_own_hanging
            )
            clients.callback(self._monitor.close)
            self._clients = clients.pop_all()

    def max_record_bytes(self, topic: str) -> int:
        return self._max_record_bytes.get(topic, MAX_RECORD_BYTES)

    def is_caught_up(self) -> bool:
        return self._consumer.is_caught_up and self._monitor.is_steady

    def put_back(self, rest: Sequence[Received]) -> None:
        self._consumer.put_back(rest)

    def close(self) -> None:
        self._clients.close()

    @abstractmethod
    def _new_producer(self, batch_size: int) -> Producer: ...

    def _last_offsets(self) -> Offsets:
        """Return what must still be committed as the partitions are given up."""
        return {}

    def _connect_producer(self) -> None:
        self._max_record_bytes = check_topics(self._admin, self._topics)
        self._producer = self._new_producer(min(self._max_record_bytes.values()))

    def _raise_if_must_reconnect(self) -> None:
        if self._status.silence > SILENT_SECONDS:  # addresses or credentials may have changed
            raise UnreachableError(f"no broker has answered for {SILENT_SECONDS} s")
        if self._monitor.topics_changed:  # connecting again names what is wrong with them
            raise TransportError("a topic was deleted, or has new partitions")

    def _without_other_groups_flushes(self, polled: list[Received]) -> list[Received]:
        return [its for its in polled if not its.record.is_for_another(GROUP, self._topics.group)]

    @contextmanager
    def _starting_over_on_failure(self) -> Iterator[None]:
        """If the block fails, forget all that is not committed, and raise `NotCommittedError`.

        The producer is replaced too. One that has failed may refuse everything, or leak offsets
        into its next transaction.
        """
        try:
            yield
        except TransportError as error:
            self._consumer.discard_uncommitted()
            self._producer.close()
            self._connect_producer()
            raise NotCommittedError(str(error)) from error

    def _rewind(self) -> set[int]:
        """Go to the group's last commit in each partition or, if that is gone, to its beginning.

        Return the partitions whose commit is still the one that this member made or saw last.
        """
        self._status.rebalances += 1
        consumer = self._consumer
        try:
            committed = consumer.group_offsets()
        except TransportError:  # the broker withholds them while a transaction hangs
            self._status.offsets_withheld = True
            self._end_own_hanging()
            raise
        self._status.offsets_withheld = False
        with trying_to(f"look up the offsets of {self.topic}"):
            firsts = first_offsets(self._admin, self.topic, committed)
            ends = high_watermarks(self._admin, self.topic, committed)
        self._starts = {
            n: offset if offset is not None and firsts[n] <= offset <= ends[n] else firsts[n]
            for n, offset in committed.items()
        }
        unchanged = {partition for partition, _ in committed.items() & consumer.committed.items()}
        consumer.rewind(committed, self._starts)
        generation = consumer.membership and consumer.membership.generation
        log.info("assigned", partitions=list(committed), generation=generation)
        return unchanged

    def _skip_lost_input(self) -> dict[int, int]:
        """Let the next commit cover what the rewind had to skip. Return its size by partition.

        Retention has deleted that input. A group that is new to a partition has lost nothing.
        """
        self._consumer.skip_to(self._starts)
        return {
            partition: max(0, start - offset)
            for partition, start in self._starts.items()
            if (offset := self._consumer.committed[partition]) is not None and offset != start
        }

    def _report_lost_input(self, lost: dict[int, int]) -> None:
        self._status.lost_offsets += sum(lost.values())
        for partition, count in lost.items():
            log.error(
                "input was deleted before it was read; raise the topic's retention",
                topic=self.topic,
                partition=partition,
                offsets=count,
            )

    def _end_own_hanging(self) -> None:
        """End the group's hanging transactions, if the broker lets us."""

        def is_ours(hanging: Hanging) -> bool:
            return is_member_name(hanging.name, self._topics.group)

        try:
            for hanging, outcome in end_hanging(self._admin, self._topics.names, is_ours):
                topic, partition = hanging.partition
                log.warning(f"{outcome} a hanging transaction", topic=topic, partition=partition)
        except (TransportError, InputError) as error:
            log.warning("if a transaction hangs, run `sayline topics unblock`", reason=str(error))
