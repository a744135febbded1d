"""The contract that every transport keeps."""

from contextlib import ExitStack, closing

import pytest

from sayline.runtime.failures import notes_on
from sayline.runtime.kafka.transport import KafkaTransport
from sayline.runtime.limits import MAX_RECORD_BYTES
from sayline.runtime.memory import MemoryBroker, MemoryTransport
from sayline.runtime.transport import Record
from sayline.runtime.worker import Worker
from sayline_schemas.codec import unpack
from tests.brokers import patiently, receive
from tests.runtime.echo import Echo, say


@pytest.fixture(params=["memory", "kafka"])
def setting(request, unique):
    """The means to make a topic, and to join a group on it."""
    if request.param == "memory":
        return unique, MemoryTransport, MemoryBroker()
    return request.getfixturevalue("new_topic"), KafkaTransport, request.getfixturevalue("cluster")


@pytest.fixture
def topic(setting):
    return setting[0]("in")


@pytest.fixture
def join(setting, unique):
    _, transport_type, broker = setting
    with ExitStack() as members:
        yield lambda topic, group="group", **options: members.enter_context(
            closing(transport_type(broker, topic, unique(group), **options))
        )


def numbered(topic, count, keys=1):
    return [Record(topic, b"key-%d" % (n % keys), b"%d" % n) for n in range(count)]


def records(batch):
    return [received.record for received in batch]


def test_an_empty_topic_gives_an_empty_batch(join, topic):
    assert not join(topic).receive()


@pytest.mark.parametrize(
    ("key", "value", "headers"),
    [
        pytest.param("é".encode(), b"\x00\xff", (("a", b"1"), ("a", b"")), id="headers"),
        pytest.param(None, b"", (), id="empty"),
        pytest.param(None, b"x" * MAX_RECORD_BYTES, (), id="largest"),
    ],
)
def test_a_record_comes_back_as_written(join, topic, key, value, headers):
    member, record = join(topic), Record(topic, key, value, headers)
    member.write([record])
    assert records(receive(member, 1)) == [record]


def test_each_key_stays_in_order_on_one_partition(join, topic):
    member, sent = join(topic), numbered(topic, 1_500, keys=7)
    member.write(sent)
    received = sorted(receive(member, len(sent)), key=lambda each: each.record.key)
    assert records(received) == sorted(sent, key=lambda record: record.key)
    assert len({(each.record.key, each.partition) for each in received}) == 7
    assert len({(each.partition, each.offset) for each in received}) == len(sent)


def test_what_is_waiting_comes_as_one_batch_up_to_the_limit(join, topic):
    member = join(topic, max_batch=4)
    member.write(numbered(topic, 6))
    assert [len(receive(member, 1)), len(receive(member, 1))] == [4, 2]


def test_the_next_member_gets_what_was_not_committed_and_nothing_else(join, topic):
    first, sent = join(topic, max_batch=2), numbered(topic, 5)
    first.write(sent)
    first.commit(receive(first, 2), {})
    receive(first, 2)
    first.close()
    assert records(receive(join(topic), 3)) == sent[2:]


def test_a_commit_covers_every_partition_of_its_batch(join, topic):
    first, later = join(topic), Record(topic, b"later", b"")
    first.write(numbered(topic, 20, keys=20))
    first.commit(receive(first, 20), {})
    first.write([later])
    first.close()
    assert records(receive(join(topic), 1)) == [later]


def test_a_new_group_starts_at_the_beginning(join, topic):
    first, sent = join(topic), numbered(topic, 3)
    first.write(sent)
    first.commit(receive(first, 3), {})
    assert records(receive(join(topic, "another"), 3)) == sent


def test_a_member_is_drained_only_once_nothing_is_waiting(join, topic):
    member = join(topic, max_batch=1)
    member.write(numbered(topic, 2))
    receive(member, 1)
    assert not member.drained()
    receive(member, 1), member.receive()
    assert member.drained()


def test_the_worker_loop_answers_around_a_bad_message(setting, join, topic):
    out, dead = setting[0]("out"), setting[0]("dead")
    member, handler = join(topic), Echo()
    member.write([say(0, topic=topic), Record(topic, b"call", b"\xff"), say(2, topic=topic)])
    handled_last = (any(2 in turns for turns in handler.batches) for _ in patiently())
    Worker(handler, out, dead).run(member, until=lambda: next(handled_last))
    answers = records(receive(join(out, "answers"), 2))
    [letter] = records(receive(join(dead, "letters"), 1))
    assert [unpack(answer.value)["turn"] for answer in answers] == [0, 2]
    assert (letter.value, notes_on(letter)["offset"]) == (b"\xff", "1")
