"""Each workaround for kafka-python, against the defect that calls for it."""

import gc
import time
import weakref
from contextlib import closing, suppress
from dataclasses import replace

import pytest
from kafka import KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.errors import KafkaTimeoutError

from sayline.kafka import patches
from sayline.kafka.exactly_once import ExactlyOnce, transactional_producer
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.member import new_member_name
from sayline.kafka.reader import open_consumer, open_consumer_at_end, poll, read_topic
from sayline.worker.transport import BatchResult, NotCommittedError, Record
from tests.brokers import patiently, receive
from tests.kafka.test_exactly_once import leave_open, store
from tests.worker.echo import state


def test_a_header_name_need_not_be_utf8(cluster, new_topic, send):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    topic = new_topic("in")
    send([Record(topic, b"k", b"1", ((Latin1("é"), b"x"),)), Record(topic, b"k", b"2")])
    assert [each.record for each in read_topic(cluster, topic, follow=False)] == [
        Record(topic, b"k", b"1", (("\N{REPLACEMENT CHARACTER}", b"x"),)),
        Record(topic, b"k", b"2"),
    ]


def test_a_late_reply_is_not_taken_for_the_groups_offset(cluster, new_topic, unique):
    partition = TopicPartition(new_topic("in"), 0)
    with (
        closing(open_consumer(cluster, group_id=unique("group"))) as asking,
        closing(open_consumer(cluster, group_id=unique("group"))) as committing,
    ):
        asking.committed(partition, timeout_ms=60_000)
        for _ in patiently():
            try:
                asking.committed(partition, timeout_ms=0)
            except KafkaTimeoutError:
                break
        asking.committed(TopicPartition(partition.topic, 1), timeout_ms=60_000)  # behind the reply
        committing.commit({partition: OffsetAndMetadata(7)})
        assert patches.fresh_committed_offset(asking, partition, 60) == 7


def test_an_empty_poll_does_not_keep_its_callers_variables(cluster, new_topic):
    class Batch:
        pass

    def poll_beside_a_batch():
        batch = Batch()
        assert poll(consumer, milliseconds=50) == []
        return weakref.ref(batch)

    with closing(open_consumer_at_end(cluster, [new_topic("in")])) as consumer:
        gc.disable()
        try:
            batches = [poll_beside_a_batch() for _ in range(5)]
            assert [each() for each in batches] == [None] * 5
        finally:
            gc.enable()


def test_a_commit_that_never_returns_is_given_up(cluster, route, send, monkeypatch):
    with closing(ExactlyOnce(cluster, route)) as member:
        send([Record(route.input, b"a", b"again")])
        receive(member, 1)
        with monkeypatch.context() as patch:
            patch.setattr(patches, "CALL_SECONDS", 2)
            manager = member._producer.client._transaction_manager
            patch.setattr(manager, "_enqueue_request", lambda request: None)
            with pytest.raises(NotCommittedError, match="no answer"):
                member.commit(BatchResult())
        assert [each.record.value for each in receive(member, 1)] == [b"again"]


def test_closing_ends_a_producer_that_has_records_in_hand(cluster, new_topic):
    writer = KafkaPythonProducer(cluster)
    writer.client.partitions_for(topic := new_topic("in"))
    writer.client._accumulator.begin_flush = lambda: None  # as if the broker were away
    writer.client._accumulator.config["linger_ms"] = 100_000
    writer.send(topic, None, b"")
    writer.close()
    writer.client._sender.join(60)
    assert not writer.client._sender.is_alive()


@pytest.mark.slow
def test_states_are_restored_after_the_broker_has_compacted_them(
    cluster, admin, route, unique, send, monkeypatch
):
    configs = {
        "cleanup.policy": "compact",
        "segment.ms": "1000",
        "delete.retention.ms": "1",
        "min.cleanable.dirty.ratio": "0",
    }
    route = replace(route, state=unique("compacted"))
    topics = {route.state: {"num_partitions": 3, "configs": configs}}
    admin.create_topics(topics, wait_for_metadata=True)

    def trips_the_client():
        with monkeypatch.context() as patch, suppress(RuntimeError):
            records = patches.Fetcher.PartitionRecords
            with cluster.connect(KafkaConsumer, isolation_level="read_committed") as consumer:
                # Only now, since connecting mends the library.
                patch.setattr(records, "_contains_abort_marker", patches._contains_abort_marker)
                consumer.assign([TopicPartition(route.state, number) for number in range(3)])
                consumer.seek_to_beginning()
                while consumer.poll(500):
                    pass
            return False
        return True

    with closing(ExactlyOnce(cluster, route)) as first:
        store(first, send, {"early": state("early", 0), "ended": state("ended", 0)})
        store(first, send, {"ended": None})
    with closing(transactional_producer(cluster, new_member_name(route.group))) as dead:
        leave_open(dead, route.state)  # the marker that fences a producer is kept, but emptied
    with closing(ExactlyOnce(cluster, route)) as second:
        for seq, _ in enumerate(patiently()):
            store(second, send, {"busy": state("busy", seq)})
            time.sleep(1)
            if trips_the_client():
                break
    assert len(list(read_topic(cluster, route.state, follow=False))) < seq
    send([Record(route.input, b"busy", b"")])
    with closing(ExactlyOnce(cluster, route)) as successor:
        receive(successor, 1)
        assert successor.states == {"early": state("early", 0), "busy": state("busy", seq)}
