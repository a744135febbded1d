"""librdkafka beside kafka-python: nobody downstream can tell which of them ran."""

import subprocess
import sys
from contextlib import closing
from dataclasses import replace

import pytest
from kafka import TopicPartition

from sayline.kafka.at_least_once import AtLeastOnce
from sayline.kafka.config import parse_client_settings
from sayline.kafka.exactly_once import ExactlyOnce, transactional_producer
from sayline.kafka.kafka_python import KAFKA_PYTHON, KafkaPythonProducer
from sayline.kafka.librdkafka import LIBRDKAFKA, consumer_settings, producer_settings
from sayline.kafka.reader import open_consumer
from sayline.worker.transport import Record, TransportError
from sayline_schemas.errors import InputError
from tests.brokers import patiently, receive


def with_settings(cluster, *assignments):
    return replace(cluster, client_settings=parse_client_settings(assignments))


def test_both_clients_place_keys_alike_and_write_the_same_bytes(cluster, new_topic):
    keys = [b"", b"\x00", "séance".encode(), *(b"call-%d" % n for n in range(200))]
    values = [b"", b"\x00\xff", None]
    headers = [(), (("é", b"\xff"), ("é", b""))]

    def stored_by(client, topic):
        with closing(client.producer(cluster)) as writer:
            for n, key in enumerate(keys):
                writer.send(topic, key, values[n % 3], headers[n % 2])
            writer.confirm()
        stored = []
        with closing(open_consumer(cluster)) as consumer:
            consumer.assign([TopicPartition(topic, number) for number in range(12)])
            for _ in patiently():
                stored += [each for its in consumer.poll(500).values() for each in its]
                if len(stored) == len(keys):
                    break
        return {(e.partition, e.offset): (e.key, e.value, e.headers) for e in stored}

    assert stored_by(LIBRDKAFKA, new_topic("c", 12)) == stored_by(KAFKA_PYTHON, new_topic("p", 12))


def test_null_values_and_header_names_that_are_not_utf8_stop_nothing(cluster, route):
    class Latin1(str):
        def encode(self, *_):
            return super().encode("latin-1")

    with closing(KafkaPythonProducer(cluster)) as writer:
        for headers in [(), ((Latin1("é"), b"x"),), (("a", b"x"), (Latin1("é"), b"x"))]:
            writer.write([Record(route.input, b"k", b"1", headers)] * 100)
    with closing(LIBRDKAFKA.producer(cluster)) as writer:
        writer.send(route.input, b"k", None, (("a", None),))
        writer.confirm()
    with closing(AtLeastOnce(cluster, route, library=LIBRDKAFKA)) as member:
        assert [each.record for each in receive(member, 301)] == [
            *[Record(route.input, b"k", b"1")] * 300,  # enough for the code to be hot
            Record(route.input, b"k", b"", (("a", b""),)),
        ]


def test_a_send_that_the_broker_refuses_fails_the_write(cluster, admin, unique):
    topic = unique("small")
    admin.create_topics({topic: {"configs": {"max.message.bytes": "100"}}}, wait_for_metadata=True)
    with (
        closing(LIBRDKAFKA.producer(cluster)) as writer,
        pytest.raises(TransportError, match="TooLarge"),
    ):
        writer.write([Record(topic, None, b"x" * 1_000)])


@pytest.mark.parametrize("client", [KAFKA_PYTHON, LIBRDKAFKA], ids=["kafka-python", "librdkafka"])
@pytest.mark.filterwarnings("ignore:Producer abort_transaction failed")
@pytest.mark.parametrize(("before", "after"), [(1, 1), (1, 20), (20, 20), (20, 200)])
def test_a_fenced_writer_fails_with_our_error(cluster, new_topic, unique, client, before, after):
    topic, name = new_topic("out", 12), unique("writer")

    def send(count):
        for key in range(count):
            writer.send(topic, b"%d" % key, b"value")
        writer.confirm()

    with closing(transactional_producer(cluster, name, client)) as writer:
        writer.begin_transaction()
        send(before)
        transactional_producer(cluster, name).close()
        with pytest.raises(TransportError):
            send(after)


@pytest.mark.parametrize("client", [KAFKA_PYTHON, LIBRDKAFKA], ids=["kafka-python", "librdkafka"])
def test_compression_may_be_none_as_in_java(cluster, new_topic, client):
    with closing(client.producer(with_settings(cluster, "compression.type=none"))) as writer:
        assert writer.write([Record(new_topic("out"), None, b"value")]) == 1


def test_the_users_settings_reach_the_client_that_has_them_and_override_ours(cluster):
    cluster = with_settings(cluster, "fetch_max_wait_ms=50", "linger.ms=5", "metrics_num_samples=3")
    consumer = consumer_settings(cluster, {"fetch_max_wait_ms": 400})
    producer = producer_settings(cluster, {})
    assert (consumer["fetch.wait.max.ms"], producer["linger.ms"]) == (50, 5)
    assert "linger.ms" not in consumer
    assert "metrics.num.samples" not in consumer | producer


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("compression_type=rar", "compression.codec"),
        ("transaction_timeout_ms=2000000000", "transaction_timeout_ms is outside"),
        ("session_timeout_ms=2000", "session_timeout_ms is outside"),
    ],
)
def test_a_value_that_the_library_or_the_broker_rejects_is_bad_input(
    cluster, route, setting, complaint
):
    cluster = with_settings(cluster, setting)
    with (
        pytest.raises(InputError, match=complaint),
        closing(ExactlyOnce(cluster, route, library=LIBRDKAFKA)) as member,
    ):
        receive(member, 1)


def test_a_missing_extra_prints_its_install_line():
    program = "import sys; sys.modules['confluent_kafka'] = None; import sayline.cli.app as app; "
    command = [sys.executable, "-c", program + "app.main()", "worker", "nlg", "--client=librdkafka"]
    result = subprocess.run(command, capture_output=True, text=True, timeout=60)
    [line] = result.stderr.splitlines()
    assert result.returncode == 2
    assert line.endswith("pip install -e '.[librdkafka]'")
