"""Finding hanging transactions, and ending each as it should have ended.

A transaction ends with a marker in each of its partitions. A lone broker that is shutting down can
report a transaction as complete without writing every marker. Readers of a partition that lacks
its marker then wait for ever.

Aborting such a transaction could lose answers whose input is committed. So we commit it if its
coordinator says that it was committed. If the producer has begun another transaction since, we
commit it if its consumer offsets were committed. Otherwise we abort it.
"""

import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from uuid import uuid4

from kafka import TopicPartition
from kafka.admin import AbortTransactionSpec, OffsetTimestamp
from kafka.errors import (
    ClusterAuthorizationFailedError,
    TransactionalIdAuthorizationFailedError,
    TransactionalIdNotFoundError,
    UnknownTopicOrPartitionError,
    for_code,
)
from kafka.protocol.consumer import FetchRequest
from kafka.record import MemoryRecords

from sayline.kafka.admin import high_watermarks, partitions_of
from sayline.kafka.config import trying_to
from sayline_schemas.errors import InputError

OFFSETS_TOPIC = "__consumer_offsets"
_SKEW_MS = 1_000  # by which a worker's clock may be ahead of the broker's
LONGEST_SECONDS = 900  # the longest transaction that a default broker allows
_FETCH_BYTES = 2**20
_UNFINISHED = ("Ongoing", "PrepareCommit", "PrepareAbort", "PrepareEpochFence")


@dataclass(frozen=True)
class Hanging:
    """A transaction that one partition has open, and that no coordinator will ever end there."""

    partition: Any  # a TopicPartition
    producer: Any  # the partition's ProducerState
    name: str  # the transactional id, or empty if the coordinators have forgotten it
    committed: bool  # as the coordinator says; it knows only the producer's last transaction


def end_hanging(
    admin: Any, topics: Collection[str], is_wanted: Callable[[Hanging], bool]
) -> Iterator[tuple[Hanging, str]]:
    """End the wanted hanging transactions in these topics and in the offsets topic.

    Yields each one, with "committed" or "aborted".
    """
    with trying_to("end hanging transactions"):
        # This fails without the right to see the offsets. Going on could abort committed work.
        [described] = admin.describe_topics([OFFSETS_TOPIC])
        no_groups = described["error_code"] == UnknownTopicOrPartitionError.errno
        counts = partitions_of(admin, [*topics] if no_groups else [*topics, OFFSETS_TOPIC])
        partitions = [
            TopicPartition(topic, n) for topic, count in counts.items() for n in range(count)
        ]
        found = list(filter(is_wanted, _find_hanging(admin, partitions)))
        offsets = [partition for partition in partitions if partition.topic == OFFSETS_TOPIC]
        # Decide every outcome before writing a marker, since the decisions read the markers.
        commits = [each.committed or _was_committed(admin, each, offsets) for each in found]
        for each, commit in zip(found, commits, strict=True):
            _write_marker(admin, each, commit)
            yield each, "committed" if commit else "aborted"


def _find_hanging(admin: Any, partitions: list[Any]) -> Iterator[Hanging]:
    """Yield the transactions that are open in a partition but not at their coordinator.

    The partitions are asked both before and after the coordinators. Otherwise a transaction that
    begins or ends in between would seem to hang.
    """
    if not (before := _open_transactions(admin, partitions)):
        return
    listings = admin.list_transactions(producer_id_filters=[*{key[1] for key in before}]).values()
    names = {each.producer_id: each.transactional_id for listing in listings for each in listing}
    described = admin.describe_transactions(names.values()).values()
    live = {
        (partition, each.producer_id)
        for each in described
        if each.state in _UNFINISHED
        for partition in each.topic_partitions
    }
    commits = {
        (each.producer_id, each.producer_epoch)
        for each in described
        if each.state == "CompleteCommit"
    }
    for key, producer in _open_transactions(admin, partitions).items():
        partition, producer_id, _ = key
        if key not in before or (partition, producer_id) in live:
            continue
        is_old = time.time() - producer.last_timestamp / 1000 > LONGEST_SECONDS
        if producer_id in names or (is_old and _may_describe_any(admin)):
            committed = (producer_id, producer.producer_epoch) in commits
            yield Hanging(partition, producer, names.get(producer_id, ""), committed)


def _may_describe_any(admin: Any) -> bool:
    """Whether our ACLs let us describe a made-up transactional id, and so presumably all ids.

    If not, a transaction that no coordinator lists may be live but hidden from us. Its age proves
    nothing, since a producer chooses its records' timestamps.
    """
    try:
        with suppress(TransactionalIdNotFoundError):
            admin.describe_transactions([uuid4().hex])
    except TransactionalIdAuthorizationFailedError:
        return False
    return True


def _open_transactions(admin: Any, partitions: list[Any]) -> dict[tuple[Any, int, int], Any]:
    """Return each open transaction's producer, by partition, producer id and first offset."""
    return {
        (partition, each.producer_id, each.current_transaction_start_offset): each
        for partition, state in admin.describe_producers(partitions).items()
        for each in state.active_producers
        if each.current_transaction_start_offset >= 0
    }


def _was_committed(admin: Any, hanging: Hanging, offsets: list[Any]) -> bool:
    """Whether the offsets that were sent after the transaction's last record have been committed.

    A worker starts a new epoch after any failure, so only offsets of the same epoch can be its own.
    """
    producer = hanging.producer
    sent: list[int] = []  # when each batch of offsets was written
    commits: dict[int, bool] = {}  # by the same times
    for partition, state in admin.describe_producers(offsets).items():
        if all(each.producer_id != producer.producer_id for each in state.active_producers):
            continue
        for batch in _batches_since(admin, partition, producer.last_timestamp - _SKEW_MS):
            if batch.producer_id != producer.producer_id:
                continue
            if batch.is_control_batch:
                commits = dict.fromkeys(sent, any(each.commit for each in batch)) | commits
                if sent and sent[-1] >= producer.last_timestamp:
                    break
            elif batch.producer_epoch == producer.producer_epoch:
                sent.append(batch.max_timestamp)
    return bool(sent) and commits.get(sent[-1], False)


def _batches_since(admin: Any, partition: Any, milliseconds: int) -> Iterator[Any]:
    """Yield a partition's raw batches from a time on. A consumer hides producers and markers."""
    wanted = {partition: OffsetTimestamp(max(0, milliseconds))}
    offset = admin.list_partition_offsets(wanted)[partition].offset
    end = high_watermarks(admin, partition.topic, [partition.partition])[partition.partition]
    while 0 <= offset < end:
        topic = FetchRequest.FetchTopic
        part = topic.FetchPartition(
            partition=partition.partition, fetch_offset=offset, partition_max_bytes=_FETCH_BYTES
        )
        request = FetchRequest(
            max_version=11,  # later ones name topics by their ids
            replica_id=-1,
            max_wait_ms=0,
            min_bytes=0,
            max_bytes=_FETCH_BYTES,
            topics=[topic(topic=partition.topic, partitions=[part])],
        )
        [fetched] = _ask_leader(admin, partition, request).responses[0].partitions
        if fetched.error_code:
            raise for_code(fetched.error_code)
        records = MemoryRecords(fetched.records)
        if not records.has_next():
            return
        while batch := records.next_batch():
            offset = batch.next_offset
            yield batch


def _write_marker(admin: Any, hanging: Hanging, commit: bool) -> None:
    """Write a commit or abort marker. The admin client can only abort, so edit its request."""
    producer = hanging.producer
    spec = AbortTransactionSpec(
        hanging.partition, producer.producer_id, producer.producer_epoch, producer.coordinator_epoch
    )
    request = admin._abort_transaction_request(spec)
    request.markers[0].transaction_result = commit
    try:
        admin._abort_transaction_process_response(
            _ask_leader(admin, hanging.partition, request), spec
        )
    except ClusterAuthorizationFailedError:
        raise InputError("could not end a transaction: allow Alter on the cluster") from None


def _ask_leader(admin: Any, partition: Any, request: Any) -> Any:
    async def ask() -> Any:
        [leader] = await admin._async_get_leader_for_partitions([partition])
        return await admin._manager.send(request, node_id=leader)

    return admin._manager.run(ask)
