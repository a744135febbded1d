"""Reading from a real broker, and the errors of connecting and writing."""

from contextlib import closing
from threading import Timer

import pytest
from kafka import KafkaProducer

from deploy.broker.launcher import HOST, free_ports
from sayline.kafka import reader
from sayline.kafka.admin import count_partitions
from sayline.kafka.config import Cluster
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.reader import read_topic
from sayline.worker.transport import Record, TransportError, UnreachableError
from sayline_schemas.errors import InputError


@pytest.mark.parametrize("servers", ["", "broker", "a:1,", "a:99999", "http://a:1", "a..b:1"])
def test_a_malformed_address_is_refused(servers):
    with pytest.raises(InputError, match="write HOST:PORT"):
        Cluster(servers)


def test_an_absent_broker_is_named():
    address = f"{HOST}:{free_ports(1)[0]}"
    with pytest.raises(UnreachableError, match=f"{address}: no Kafka broker answered"):
        count_partitions(Cluster(address, connect_seconds=0.2), ["topic"])


def test_a_send_that_the_broker_refuses_fails_the_write(cluster, admin, unique):
    topic = unique("small")
    admin.create_topics({topic: {"configs": {"max.message.bytes": "100"}}}, wait_for_metadata=True)
    with (
        closing(KafkaPythonProducer(cluster)) as writer,
        pytest.raises(TransportError, match="TooLarge"),
    ):
        writer.write([Record(topic, None, b"x" * 1_000)])


def test_reading_to_the_end_skips_aborted_records_and_passes_markers(cluster, new_topic, unique):
    topic = new_topic("in")
    with cluster.connect(KafkaProducer, transactional_id=unique("producer")) as producer:
        producer.init_transactions()
        for value, end in [
            (b"no", producer.abort_transaction),
            (b"yes", producer.commit_transaction),
        ]:
            producer.begin_transaction()
            producer.send(topic, value, b"key").get(60)
            end()
    assert [each.record.value for each in read_topic(cluster, topic, follow=False)] == [b"yes"]
    with closing(read_topic(cluster, topic, follow=True)) as following:
        assert next(following).record.value == b"yes"


def test_reading_to_the_end_leaves_out_nothing_that_an_open_transaction_hides(
    cluster, new_topic, unique, monkeypatch
):
    topic = new_topic("in", 1)
    with cluster.connect(KafkaProducer, transactional_id=unique("producer")) as stranger:
        stranger.init_transactions()
        stranger.begin_transaction()
        stranger.send(topic, b"open").get(60)
        with closing(KafkaPythonProducer(cluster)) as writer:
            writer.write([Record(topic, b"key", b"hidden")])
        with monkeypatch.context() as patch:
            patch.setattr(reader, "SILENT_SECONDS", 0.2)
            with pytest.raises(TransportError, match="a transaction has been open"):
                list(read_topic(cluster, topic, follow=False))
        ending = Timer(0.5, stranger.abort_transaction)
        ending.start()
        found = [each.record.value for each in read_topic(cluster, topic, follow=False)]
        ending.join()
    assert found == [b"hidden"]


def test_a_null_value_is_read_as_empty(cluster, new_topic):
    topic = new_topic("in")
    with cluster.connect(KafkaProducer) as producer:
        producer.send(topic, None, b"key").get(60)
    assert [each.record.value for each in read_topic(cluster, topic, follow=False)] == [b""]
