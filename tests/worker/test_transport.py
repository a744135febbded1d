"""The contract that every transport keeps."""

from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial

import pytest

from sayline.kafka.admin import WorkerTopics
from sayline.kafka.at_least_once import AtLeastOnce
from sayline.kafka.exactly_once import ExactlyOnce
from sayline.kafka.librdkafka import LIBRDKAFKA
from sayline.worker.dead_letters import notes_on
from sayline.worker.loop import Worker
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import BatchResult, Record
from sayline_schemas.codec import unpack
from tests.brokers import patiently, receive, with_states
from tests.worker.echo import Echo, say, state
from tests.worker.memory import MemoryBroker, MemoryTransport

TRANSPORTS = {
    "memory": MemoryTransport,
    "at-least-once": AtLeastOnce,
    "exactly-once": ExactlyOnce,
    "at-least-once-librdkafka": partial(AtLeastOnce, library=LIBRDKAFKA),
    "exactly-once-librdkafka": partial(ExactlyOnce, library=LIBRDKAFKA),
}


@pytest.fixture(params=TRANSPORTS.values(), ids=TRANSPORTS.keys())
def setting(request, unique):
    """A route, the means to join a group on one of its topics, and the means to send."""
    if request.param is MemoryTransport:
        broker = MemoryBroker()
        route = WorkerTopics(*map(unique, ["group", "in", "out", "dead"]))
        return (
            route,
            lambda route, **options: MemoryTransport(broker, route.input, route.group, **options),
            broker.write,
        )
    route, cluster, send = map(request.getfixturevalue, ["route", "cluster", "send"])
    return route, partial(request.param, cluster), send


@pytest.fixture
def topic(setting):
    return setting[0].input


@pytest.fixture
def put(setting):
    return setting[2]


@pytest.fixture
def join(setting):
    route, connect, _ = setting
    with ExitStack() as members:
        yield lambda max_batch=100, **changes: members.enter_context(
            closing(connect(replace(route, **changes), max_batch=max_batch))
        )


def numbered(topic, count, keys=1):
    return [Record(topic, b"key-%d" % (n % keys), b"%d" % n) for n in range(count)]


def records(batch):
    return [received.record for received in batch]


def test_an_empty_topic_gives_an_empty_batch(join):
    assert not join().receive()


@pytest.mark.parametrize(
    ("key", "value", "headers"),
    [
        pytest.param("é".encode(), b"\x00\xff", (("a", b"1"), ("a", b"")), id="headers"),
        pytest.param(None, b"", (), id="empty"),
        pytest.param(None, b"x" * MAX_RECORD_BYTES, (), id="largest"),
    ],
)
def test_a_record_comes_back_as_written(join, topic, key, value, headers):
    member, record = join(), Record(topic, key, value, headers)
    member.commit(BatchResult([record]))
    assert records(receive(member, 1)) == [record]


def test_each_key_stays_in_order_on_one_partition(join, topic):
    member, sent = join(), numbered(topic, 1_500, keys=7)
    member.commit(BatchResult(sent))
    received = sorted(receive(member, len(sent)), key=lambda each: each.record.key)
    assert records(received) == sorted(sent, key=lambda record: record.key)
    assert len({(each.record.key, each.partition) for each in received}) == 7
    assert len({(each.partition, each.offset) for each in received}) == len(sent)


def test_what_is_waiting_comes_as_one_batch_up_to_the_limit(join, put, topic):
    member = join(max_batch=4)
    put(numbered(topic, 6))
    assert [len(receive(member, 1)), len(receive(member, 1))] == [4, 2]


def test_lingering_keeps_the_order_and_the_limit_and_loses_nothing(join, put, topic):
    member, sent, batches = join(max_batch=4), numbered(topic, 11), []
    put(sent[:1])
    batches.append(receive(member, 1))
    put(sent[1:])
    for _ in patiently():
        batches.append(member.receive(linger=0.05))
        if sum(map(len, batches)) >= len(sent):
            break
    assert records(each for batch in batches for each in batch) == sent
    assert max(map(len, batches)) <= 4


def test_the_next_member_gets_what_was_not_committed_and_nothing_else(join, put, topic):
    first, sent = join(max_batch=2), numbered(topic, 5)
    put(sent)
    receive(first, 2)
    first.commit(BatchResult())
    receive(first, 2)
    first.close()
    assert records(receive(join(), 3)) == sent[2:]


def test_what_is_put_back_comes_next_and_is_left_out_of_the_commit(join, put, topic):
    first, sent = join(), numbered(topic, 5)
    put(sent)
    first.put_back(receive(first, 5)[1:])
    first.commit(BatchResult())
    assert not first.is_caught_up()
    again = receive(first, 4)
    assert records(again) == sent[1:]
    first.put_back(again[1:])
    first.commit(BatchResult())
    first.close()
    assert records(receive(join(), 3)) == sent[2:]


def test_a_commit_covers_every_partition_of_its_batch(join, put, topic):
    first, later = join(), Record(topic, b"later", b"")
    put(numbered(topic, 20, keys=20))
    receive(first, 20)
    first.commit(BatchResult())
    put([later])
    first.close()
    assert records(receive(join(), 1)) == [later]


def test_a_new_group_starts_at_the_beginning(join, put, topic):
    first, sent = join(), numbered(topic, 3)
    put(sent)
    receive(first, 3)
    first.commit(BatchResult())
    assert records(receive(join(group=topic + ".another"), 3)) == sent


def test_a_member_is_drained_only_once_nothing_is_waiting(join, put, topic):
    member = join(max_batch=1)
    put(numbered(topic, 2))
    receive(member, 1)
    assert not member.is_caught_up()
    receive(member, 1), member.receive()
    assert member.is_caught_up()


def test_the_worker_loop_answers_around_a_bad_message(setting, join, put, topic):
    out, dead = setting[0].output, setting[0].dead_letters
    member, handler = join(), Echo()
    put([say(0, topic=topic), Record(topic, b"call", b"\xff"), say(2, topic=topic)])
    handled_last = (any(2 in turns for turns in handler.batches) for _ in patiently())
    Worker(handler, out, dead).run(member, until=lambda: next(handled_last))
    answers = records(receive(join(group=out, input=out, output=topic), 2))
    [letter] = records(receive(join(group=dead, input=dead, dead_letters=topic), 1))
    assert [unpack(answer.value)["turn"] for answer in answers] == [0, 2]
    assert (letter.value, notes_on(letter)["offset"]) == (b"\xff", "1")


def test_states_are_committed_with_their_offsets_and_reach_the_next_member(join, put, topic):
    first = join()
    if first.states is None:
        assert isinstance(first, AtLeastOnce)
        return
    put([Record(topic, key, b"") for key in (b"ends", b"stays")])
    first.commit(with_states(receive(first, 2), {key: state(key, 0) for key in ("ends", "stays")}))
    put([Record(topic, key, b"") for key in (b"ends", b"stays")])
    first.commit(with_states(receive(first, 2), {"ends": None, "stays": state("stays", 1)}))
    put([Record(topic, b"stays", b"uncommitted")])
    first.close()
    successor = join()
    assert records(receive(successor, 1)) == [Record(topic, b"stays", b"uncommitted")]
    assert successor.states == {"stays": state("stays", 1)}
