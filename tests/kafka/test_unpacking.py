"""Compressed input is read whole and in order, and never takes much memory."""

import tracemalloc

import pytest
from kafka import KafkaProducer
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecordBatch, DefaultRecordBatchBuilder

from sayline.kafka.reader import read_topic, record_at
from sayline.kafka.unpacking import unpack_gradually
from sayline.worker.batch import BatchProcessor, OutputTopic
from sayline.worker.dead_letters import notes_on
from sayline.worker.transport import Record
from tests.worker.echo import Echo

MB = 1_000_000
CODECS = ["gzip", "lz4", "snappy", "zstd"]


@pytest.fixture(autouse=True)
def as_in_a_worker():
    unpack_gradually()


def send_in_one_batch(cluster, codec, records):
    sizes = {"batch_size": 200 * MB, "max_request_size": 200 * MB, "linger_ms": 60_000}
    with cluster.connect(KafkaProducer, compression_type=codec, **sizes) as producer:
        sent = [
            producer.send(each.topic, each.value, each.key, [*each.headers], 0, 1_000 * second)
            for second, each in enumerate(records, 1)
        ]
        producer.flush()
    assert all(each.succeeded() for each in sent)


def peak_while(read):
    tracemalloc.start()
    try:
        return read(), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("codec", CODECS)
def test_producers_may_compress(cluster, new_topic, codec):
    topic = new_topic("in")
    sent = [
        Record(topic, b"key %d" % size, b"again " * size, (("trace", b"%d" % size),))
        for size in (0, 1, 10, 1_000, 100_000, 2)
    ]
    send_in_one_batch(cluster, codec, sent)
    read = [(each.record, each.time) for each in read_topic(cluster, topic, follow=False)]
    assert read == [(record, second) for second, record in enumerate(sent, 1)]
    assert record_at(cluster, topic, 0, 3) == sent[3]


@pytest.mark.parametrize("codec", ["gzip", "lz4", "zstd"])
def test_a_batch_is_not_unpacked_whole(cluster, new_topic, codec):
    topic = new_topic("in")
    send_in_one_batch(cluster, codec, [Record(topic, b"k", bytes(MB))] * 100)
    sizes, peak = peak_while(
        lambda: [len(each.record.value) for each in read_topic(cluster, topic, follow=False)]
    )
    assert sizes == [MB] * 100
    assert peak < 50 * MB


@pytest.mark.parametrize("codec", ["gzip", "lz4", "zstd"])
def test_a_huge_message_becomes_a_dead_letter_without_being_held(cluster, new_topic, codec):
    topic = new_topic("in")
    small = Record(topic, b"k", b"small")
    send_in_one_batch(cluster, codec, [small, Record(topic, b"k", bytes(100 * MB)), small])
    (before, huge, after), peak = peak_while(lambda: [*read_topic(cluster, topic, follow=False)])
    assert (before.record, huge.time, after.record, after.offset) == (small, 2, small, 2)
    assert peak < 50 * MB

    _, result = BatchProcessor(Echo(), OutputTopic("out"), OutputTopic("dead")).process([huge], {})
    [notes] = map(notes_on, result.records)
    assert (notes["code"], notes["offset"]) == ("too_large", "1")


@pytest.mark.parametrize("stated", [2, 4])
def test_a_batch_with_a_wrong_count_is_corrupt(stated):
    builder = DefaultRecordBatchBuilder(2, DefaultRecordBatch.CODEC_GZIP, False, -1, -1, -1, MB)
    for offset in range(3):
        builder.append(offset, None, None, bytes(1_000), [])
    batch = DefaultRecordBatch(builder.build())
    batch._num_records = stated
    with pytest.raises(CorruptRecordError):
        list(batch)
