"""Finding hanging transactions, and ending each as it should have ended.

A transaction ends with a marker in each of its partitions. A sole broker that is shutting down can
call a transaction complete without having written them all. Readers of a partition that lacks its
marker then wait for ever.

To abort such a transaction could lose answers whose input is committed. So it is committed if its
coordinator says that it was or, once the producer has gone on, if its offsets were.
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
SKEW_MS = 1_000  # by which a worker's clock may be ahead of the broker's
LONGEST_SECONDS = 900  # that a default broker lets a transaction last
FETCH_BYTES = 2**20
_UNFINISHED = ("Ongoing", "PrepareCommit", "PrepareAbort", "PrepareEpochFence")


@dataclass(frozen=True)
class Hanging:
    """A transaction that one partition has open, and that no coordinator will ever end there."""

    place: Any  # a TopicPartition
    producer: Any  # the partition's ProducerState
    name: str  # the transactional id, or empty if the coordinators have forgotten it
    committed: bool  # by the coordinator's word, which covers only the producer's last transaction


def end_hanging(
    admin: Any, topics: Collection[str], is_wanted: Callable[[Hanging], bool]
) -> Iterator[tuple[Hanging, str]]:
    """End the wanted ones in these topics and in the groups' offsets. Yield each, and its end."""
    with trying_to("end hanging transactions"):
        # Without the right to see the offsets this must fail, or it would abort what was committed.
        [described] = admin.describe_topics([OFFSETS_TOPIC])
        no_groups = described["error_code"] == UnknownTopicOrPartitionError.errno
        counts = partitions_of(admin, [*topics] if no_groups else [*topics, OFFSETS_TOPIC])
        places = [TopicPartition(topic, n) for topic, count in counts.items() for n in range(count)]
        found = list(filter(is_wanted, _find(admin, places)))
        offsets = [place for place in places if place.topic == OFFSETS_TOPIC]
        # All are judged before any marker is written, since markers are the evidence.
        commits = [each.committed or _was_committed(admin, each, offsets) for each in found]
        for each, commit in zip(found, commits, strict=True):
            _write_marker(admin, each, commit)
            yield each, "committed" if commit else "aborted"


def _find(admin: Any, places: list[Any]) -> Iterator[Hanging]:
    """Ask the partitions both before and after the coordinators, or a live one could seem hung."""
    if not (before := _open_in(admin, places)):
        return
    listings = admin.list_transactions(producer_id_filters=[*{key[1] for key in before}]).values()
    names = {each.producer_id: each.transactional_id for listing in listings for each in listing}
    described = admin.describe_transactions(names.values()).values()
    live = {
        (place, each.producer_id)
        for each in described
        if each.state in _UNFINISHED
        for place in each.topic_partitions
    }
    commits = {
        (each.producer_id, each.producer_epoch)
        for each in described
        if each.state == "CompleteCommit"
    }
    for key, producer in _open_in(admin, places).items():
        place, producer_id, _ = key
        if key not in before or (place, producer_id) in live:
            continue
        is_old = time.time() - producer.last_timestamp / 1000 > LONGEST_SECONDS
        if producer_id in names or (is_old and _may_describe_any(admin)):
            committed = (producer_id, producer.producer_epoch) in commits
            yield Hanging(place, producer, names.get(producer_id, ""), committed)


def _may_describe_any(admin: Any) -> bool:
    """Whether we may describe a made-up transactional id, and so presumably all.

    If not, a coordinator's silence may hide a live transaction. Its age cannot tell, since a
    producer chooses its records' times.
    """
    try:
        with suppress(TransactionalIdNotFoundError):
            admin.describe_transactions([uuid4().hex])
    except TransactionalIdAuthorizationFailedError:
        return False
    return True


def _open_in(admin: Any, places: list[Any]) -> dict[tuple[Any, int, int], Any]:
    """The open transactions' producers, by partition, producer id and first offset."""
    return {
        (place, each.producer_id, each.current_transaction_start_offset): each
        for place, state in admin.describe_producers(places).items()
        for each in state.active_producers
        if each.current_transaction_start_offset >= 0
    }


def _was_committed(admin: Any, hanging: Hanging, offsets: list[Any]) -> bool:
    """Whether the offsets that were sent after the transaction's last record have been committed.

    A worker starts a new epoch after any failure, so only offsets of the same epoch can be its own.
    """
    ours = hanging.producer
    sent: list[int] = []  # when each batch of offsets was written
    commits: dict[int, bool] = {}  # by the same times
    for place, state in admin.describe_producers(offsets).items():
        if all(each.producer_id != ours.producer_id for each in state.active_producers):
            continue
        for batch in _batches_since(admin, place, ours.last_timestamp - SKEW_MS):
            if batch.producer_id != ours.producer_id:
                continue
            if batch.is_control_batch:
                commits = dict.fromkeys(sent, any(each.commit for each in batch)) | commits
                if sent and sent[-1] >= ours.last_timestamp:
                    break
            elif batch.producer_epoch == ours.producer_epoch:
                sent.append(batch.max_timestamp)
    return bool(sent) and commits.get(sent[-1], False)


def _batches_since(admin: Any, place: Any, milliseconds: int) -> Iterator[Any]:
    """A partition's record batches. A consumer would hide their producers, and the markers."""
    wanted = {place: OffsetTimestamp(max(0, milliseconds))}
    offset = admin.list_partition_offsets(wanted)[place].offset
    end = high_watermarks(admin, place.topic, [place.partition])[place.partition]
    while 0 <= offset < end:
        topic = FetchRequest.FetchTopic
        part = topic.FetchPartition(
            partition=place.partition, fetch_offset=offset, partition_max_bytes=FETCH_BYTES
        )
        request = FetchRequest(
            max_version=11,  # later ones name topics by their ids
            replica_id=-1,
            max_wait_ms=0,
            min_bytes=0,
            max_bytes=FETCH_BYTES,
            topics=[topic(topic=place.topic, partitions=[part])],
        )
        [fetched] = _ask_leader(admin, place, request).responses[0].partitions
        if fetched.error_code:
            raise for_code(fetched.error_code)
        records = MemoryRecords(fetched.records)
        if not records.has_next():
            return
        while batch := records.next_batch():
            offset = batch.next_offset
            yield batch


def _write_marker(admin: Any, hanging: Hanging, commit: bool) -> None:
    """The admin client offers only to abort, with the same request."""
    producer = hanging.producer
    spec = AbortTransactionSpec(
        hanging.place, producer.producer_id, producer.producer_epoch, producer.coordinator_epoch
    )
    request = admin._abort_transaction_request(spec)
    request.markers[0].transaction_result = commit
    try:
        admin._abort_transaction_process_response(_ask_leader(admin, hanging.place, request), spec)
    except ClusterAuthorizationFailedError:
        raise InputError("could not end a transaction: allow Alter on the cluster") from None


def _ask_leader(admin: Any, place: Any, request: Any) -> Any:
    async def ask() -> Any:
        [leader] = await admin._async_get_leader_for_partitions([place])
        return await admin._manager.send(request, node_id=leader)

    return admin._manager.run(ask)
