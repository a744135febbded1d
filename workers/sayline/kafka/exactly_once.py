"""Exactly-once delivery: each message is answered once, and no held word is lost.

It rests on three rules.

- **One transaction** holds a batch's answers, dead letters, stream states and input offsets.
  Readers see all of them, or none. If the worker dies, the offsets have not moved, and the batch
  is answered again from the old states.
- **The broker fences a former member.** The offsets are sent with the group membership under which
  the batch was received. If a rebalance has ended it, the transaction cannot commit. So a worker
  that was frozen, and wakes up, cannot add its answers to those of its successor.
- **Memory never runs ahead of the broker.** The states in memory change only after a commit. After
  any failure or rebalance, the worker recovers from the broker before it answers again.

`ExactlyOnce.commit` and `ExactlyOnce.receive` have the steps.
"""

from collections.abc import Sequence
from contextlib import closing, suppress
from typing import Any

import structlog
from kafka.protocol.api_key import ApiKey

from sayline.kafka.admin import WorkerTopics, partitions_of
from sayline.kafka.clients import Library, Producer
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.kafka_python import KAFKA_PYTHON
from sayline.kafka.member import GroupMember, is_member_name
from sayline.kafka.patches import forget_coordinators, within
from sayline.kafka.placement import Placement
from sayline.kafka.state_store import StateStore
from sayline.worker.monitoring import WorkerStatus
from sayline.worker.settings import CALL_SECONDS, DEFAULT_MAX_BATCH
from sayline.worker.transport import (
    GROUP,
    IDLE,
    OUTPUT,
    BatchResult,
    NotCommittedError,
    Received,
    Record,
    TransportError,
)
from sayline_schemas.errors import InputError

ABORT_SECONDS = 3
FENCING_VERSION = 3  # of TxnOffsetCommit, from Kafka 2.5: the first that names the member
_TRANSACTION_REQUESTS = ("InitProducerId", "AddPartitionsToTxn", "AddOffsetsToTxn", "EndTxn")

log = structlog.get_logger()


class ExactlyOnce(GroupMember):
    """A `Transport` that commits records, states and offsets in one transaction."""

    def __init__(
        self,
        cluster: Cluster,
        topics: WorkerTopics,
        max_batch: int = DEFAULT_MAX_BATCH,
        status: WorkerStatus | None = None,
        library: Library = KAFKA_PYTHON,
    ) -> None:
        super().__init__(cluster, topics, max_batch, status, library)
        self._store = StateStore(cluster, topics.state or "", topics.group)
        self._placement = Placement(cluster, topics, self._store)
        self._clients.callback(self._store.close)
        self._clients.callback(self._placement.close)
        self._partition_counts: dict[str, int] = {}  # of the input and state topics
        self._is_recovering = False
        self.states = self._store.states if topics.state else None

    def commit(self, result: BatchResult) -> None:
        """Commit a batch's result and its offsets together, or raise `NotCommittedError`."""
        producer, consumer = self._producer, self._consumer
        offsets = consumer.uncommitted_offsets()
        if not offsets and not result.records:  # states change only when offsets do
            return
        # If a step fails, the batch is forgotten and the next `receive` begins a recovery.
        with self._starting_over_on_failure():
            # 1. Begin. Nothing that follows is visible to readers before step 5.
            producer.begin_transaction()

            # 2. Send the answers, the dead letters and the changed states.
            for record in result.records:
                self._send(record)
            self._store.send(producer, result)

            try:
                # 3. Send the offsets, with the membership under which the batch was received.
                #    The broker refuses them if the partitions may have a new owner. Only idle
                #    flushes are ever committed without offsets, and a repeat of one does nothing.
                if offsets:
                    assert consumer.membership, "a consumer has offsets only while it is a member"
                    producer.send_offsets(self.topic, offsets, consumer.membership)
            finally:
                # 4. Wait for every record, since a client may commit even after a failed send.
                #    If step 3 failed too, a record's failure is the better reason to give.
                producer.confirm()

            # 5. Commit. If this fails, we cannot know whether it took effect. Recovery finds out.
            producer.commit_transaction()

        # 6. Only now bring our memory up to date.
        consumer.note_committed()
        self._store.note_committed(result)

    def receive(self, linger: float = 0) -> Sequence[Received]:
        """Return the next batch. After a rebalance or a failed commit, recover first.

        Recovery may take many calls, each of which returns an empty batch. The loop thus keeps
        running, and the worker can still be stopped.
        """
        self._raise_if_must_reconnect()
        if self._is_recovering:
            self._continue_recovery()
            return []
        batch = self._consumer.receive(self._max_batch, self._screen, linger)
        if self._consumer.must_rewind:  # after a rebalance or a failed commit; the batch is empty
            self._begin_recovery()
        return batch

    def _begin_recovery(self) -> None:
        # 1. Abort what dead members left open. It would hold up the next two steps until it timed
        #    out. Our own failed transaction was settled when its producer was replaced.
        forget_coordinators(self._admin)
        abort_orphaned_transactions(self._cluster, self._admin, self._topics.group)

        # 2. Go back to the group's committed offsets. The broker gives them only once no
        #    transaction can still change them, so this settles which batches count.
        with_same_offset = self._rewind()
        self._placement.rewind()

        # 3. Read the states of our partitions. They were committed with those offsets, so they
        #    match them. Where an offset is unchanged, the states in memory are still right.
        if state_topic := self._topics.state:
            counts = self._partition_counts = partitions_of(self._admin, [self.topic, state_topic])
            # While topics grow, the state topic may have fewer partitions than the input.
            ours = [each for each in self._consumer.committed if each < counts[state_topic]]
            self._store.begin_restore(self._admin, ours, with_same_offset)
        self._is_recovering = True

    def _continue_recovery(self) -> None:
        if not self._store.continue_restore():  # step 3 has more to read
            return
        self._is_recovering = False

        # 4. If retention has deleted unread input, commit the skip together with a note in each
        #    open stream, so that no sentence is joined across the gap.
        if lost := self._skip_lost_input():
            with suppress(NotCommittedError):  # the next recovery finds the gap again
                self.commit(BatchResult(states=self._store.marked_input_lost(lost)))
                self._report_lost_input(lost)

    def _screen(self, polled: list[Received]) -> list[Received]:
        """Drop other groups' flushes, and mark the messages that came on the wrong partition."""
        ours = self._without_other_groups_flushes(polled)
        return self._placement.checked(ours, self._partition_counts) if self._topics.state else ours

    def _send(self, record: Record) -> None:
        """Send a record.

        An idle flush is a message that we write to our own input, to end a silent stream. It
        names this group, and goes to its stream's partition.
        """
        headers, partition = record.headers, None
        if record.key and record.header(IDLE):
            headers += (GROUP, self._topics.group.encode()), (OUTPUT, self._topics.output.encode())
            partition = self._store.partition_of.get(record.key.decode())
        self._producer.send(record.topic, record.key, record.value, headers, partition)

    def _new_producer(self, batch_size: int) -> Producer:
        _require_transactions(self._admin)
        return transactional_producer(
            self._cluster, self._name, self._library, batch_size=batch_size
        )


def transactional_producer(
    cluster: Cluster, name: str, library: Library = KAFKA_PYTHON, **settings: object
) -> Producer:
    """Return a producer with this transactional id, once the id's last transaction has ended."""
    producer = library.producer(
        cluster,
        transactional_id=name,
        transaction_timeout_ms=CALL_SECONDS * 1000,
        retry_backoff_ms=2,  # or a transaction straight after another may sleep for 100 ms
        **settings,
    )
    try:
        producer.init_transactions()
    except TransportError as error:
        producer.close()
        raise TransportError(
            f"{error}; if this lasts, check that the cluster has as many brokers as its "
            "transaction.state.log.replication.factor, or give --delivery at-least-once"
        ) from error
    except BaseException:
        producer.close()
        raise
    return producer


def abort_orphaned_transactions(cluster: Cluster, admin: Any, group: str) -> None:
    """Abort the open transactions of workers that have left the group, by taking over their ids.

    This only saves time. If it fails, the broker aborts them when they time out.
    """

    def abort() -> None:
        # Transactions first: a worker that joins between the two calls must not be taken for dead.
        listings = admin.list_transactions(state_filters=["Ongoing"]).values()
        members = admin.describe_groups([group])[group]["members"]
        ongoing = {each.transactional_id for listing in listings for each in listing}
        for name in ongoing - {member["client_id"] for member in members}:
            if is_member_name(name, group):
                with closing(transactional_producer(cluster, name)):
                    log.info("aborted a former member's transaction", member=name)

    try:
        with trying_to("abort former members' transactions"):
            within(ABORT_SECONDS, abort)
    except (TransportError, InputError) as error:
        log.info("left former members' transactions to the broker", reason=str(error))


def _require_transactions(admin: Any) -> None:
    """Refuse a broker that has no transactions, or that cannot fence a former member."""
    versions = admin._manager.broker_version_data.api_versions
    newest = {key: last for key, (_, last) in versions.items()}
    if not all(ApiKey[name].value in newest for name in _TRANSACTION_REQUESTS):
        fault = "has no transactions"
    elif newest.get(ApiKey.TxnOffsetCommit.value, 0) < FENCING_VERSION:
        fault = "is too old to refuse the commit of a worker that has lost its partitions"
    else:
        return
    raise InputError(
        f"exactly-once delivery: the broker {fault}; "
        "use Kafka 2.5 or later, or give --delivery at-least-once"
    )
