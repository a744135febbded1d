"""The rules that exactly-once delivery rests on, one to a test."""

from contextlib import closing

import pytest
from kafka.admin import MemberToRemove
from structlog.testing import capture_logs

from sayline.kafka import at_least_once
from sayline.kafka.admin import high_watermarks
from sayline.kafka.at_least_once import AtLeastOnce
from sayline.kafka.exactly_once import (
    ExactlyOnce,
    abort_orphaned_transactions,
    transactional_producer,
)
from sayline.kafka.kafka_python import KAFKA_PYTHON, KafkaPythonProducer
from sayline.kafka.member import new_member_name
from sayline.kafka.reader import read_topic
from sayline.worker.settings import MAX_BATCH_BYTES, MAX_POLL_BYTES
from sayline.worker.transport import END, IDLE, BatchResult, NotCommittedError, Record
from sayline_schemas.errors import InputError
from tests.brokers import committed, patiently, receive, with_states
from tests.worker.echo import state


def values(cluster, topic):
    return [each.record.value for each in read_topic(cluster, topic, follow=False)]


def expel(admin, group):
    members = admin.describe_groups([group])[group]["members"]
    admin.remove_group_members(group, [MemberToRemove(each["member_id"]) for each in members])


def leave_open(writer, topic):
    writer.begin_transaction()
    for partition in range(3):
        writer.send(topic, b"key", b"never committed", partition=partition)
    writer.confirm()


def store(member, send, states):
    send([Record(member.topic, session.encode(), b"") for session in states])
    member.commit(with_states(receive(member, len(states)), states))


def test_a_member_that_was_expelled_in_mid_batch_commits_nothing_and_starts_over(
    cluster, admin, route, join, send
):
    member = join()
    store(member, send, {"a": state("a", 0)})
    send([Record(route.input, b"a", b"second")])
    batch, stale = receive(member, 1), Record(route.output, b"a", b"stale")
    expel(admin, route.group)
    with pytest.raises(NotCommittedError):
        member.commit(with_states(batch, {"a": state("a", 1)}, [stale]))
    with capture_logs() as events:
        assert [each.record.value for each in receive(member, 1)] == [b"second"]
    assert member.states == {"a": state("a", 0)}
    assert "restored" not in [each["event"] for each in events]
    member.commit(BatchResult([Record(route.output, b"a", b"fresh")]))
    assert values(cluster, route.output) == [b"fresh"]


@pytest.mark.parametrize("kind", [AtLeastOnce, ExactlyOnce])
def test_a_member_that_wakes_up_goes_on_from_where_its_successor_stopped(
    admin, route, join, send, kind, monkeypatch
):
    monkeypatch.setattr(at_least_once, "COMMIT_SECONDS", 0)
    sleeper = join(kind)
    store(sleeper, send, {"a": state("a", 0)})
    send([Record(route.input, b"a", b"second")])
    batch = receive(sleeper, 1)
    expel(admin, route.group)
    successor = join(kind)
    successor.commit(with_states(receive(successor, 1), {"a": state("a", 1)}))
    successor.close()
    with pytest.raises(NotCommittedError):
        sleeper.commit(with_states(batch, {"a": state("a", 9)}))
    send([Record(route.input, b"a", b"third")])
    assert [each.record.value for each in receive(sleeper, 1)] == [b"third"]
    assert sleeper.states == successor.states


@pytest.mark.parametrize("client", [KAFKA_PYTHON], ids=["kafka-python"])
def test_an_aborted_transactions_offsets_do_not_leak_into_the_next(admin, route, join, send):
    member = join()
    send([Record(route.input, b"key-%d" % n, b"") for n in range(20)])
    receive(member, 20)
    expel(admin, route.group)
    with pytest.raises(NotCommittedError):
        member.commit(BatchResult())
    member._max_batch = 1
    receive(member, 1)
    member.commit(BatchResult())
    assert next(filter(None, (committed(admin, route.group) for _ in patiently()))) == 1


def test_what_is_cut_from_a_large_batch_comes_next_and_is_not_committed(route, join, send):
    sent = [Record(route.input, b"k", b"%d" % n * (MAX_BATCH_BYTES // 2)) for n in range(6)]
    send(sent)
    received = []
    while len(received) < len(sent):
        with closing(join()) as member:
            received += receive(member, min(3, len(sent) - len(received)))
            member.commit(BatchResult())
    assert [each.record for each in received] == sent


@pytest.mark.parametrize(
    "parts",
    [(b"k", bytes(10**6)), (bytes(10**6), b"v"), (b"k", b"v", (("large", bytes(10**6)),))],
    ids=["value", "key", "header"],
)
def test_messages_that_unpack_to_much_are_not_all_held_at_once(cluster, route, join, parts):
    with closing(KafkaPythonProducer(cluster, compression_type="gzip")) as writer:
        writer.write([Record(route.input, *parts)] * 20)
    member, offsets = join(), []
    while len(offsets) < 20:
        offsets += [each.offset for each in receive(member, 1)]
        held = sum(each.record.size for each in member._consumer._waiting)
        assert held <= 2 * MAX_POLL_BYTES
        assert not (held and member._consumer.is_caught_up)
    assert offsets == [*range(20)]


def test_large_messages_do_not_pile_up_behind_slow_ones(route, join, send, monkeypatch):
    monkeypatch.setattr("sayline.kafka.clients.MAX_HELD_BYTES", 2 * MAX_POLL_BYTES)
    sent = [Record(route.input, b"k", bytes(size)) for size in [1] * 20 + [900_000] * 20]
    send(sent)
    member, offsets = join(), []
    while len(offsets) < len(sent):
        first, *rest = receive(member, 1)
        member.put_back(rest)
        member.commit(BatchResult())
        offsets.append(first.offset)
        assert sum(each.record.size for each in member._consumer._waiting) < 3 * MAX_POLL_BYTES
    assert offsets == [*range(len(sent))]


def test_only_the_groups_own_former_members_are_fenced(cluster, admin, route, join, clients, send):
    alive = join()
    store(alive, send, {"a": state("a", 0)})
    leave_open(alive._producer, route.output)
    dead, other = new_member_name(route.group), new_member_name(route.group + "-blue")
    for name in (dead, other):
        leave_open(clients(transactional_producer(cluster, name)), route.output)
    with capture_logs() as events:
        abort_orphaned_transactions(cluster, admin, route.group)
    assert [each["member"] for each in events] == [dead]
    alive._producer.commit_transaction()


def test_a_restore_waits_for_what_an_open_transaction_hides(cluster, route, join, clients, send):
    stranger, first = clients(transactional_producer(cluster, route.group + ".stranger")), join()
    store(first, send, {"a": state("a", 0)})
    leave_open(stranger, route.state)
    store(first, send, {"a": state("a", 1)})
    first.close()
    send([Record(route.input, b"a", b"")])
    successor = join()
    assert any(successor.receive() or successor._consumer.is_positioned for _ in patiently())
    assert not any(successor.receive() for _ in range(10))
    stranger.client.abort_transaction()
    receive(successor, 1)
    assert successor.states == {"a": state("a", 1)}


def test_groups_that_share_the_state_topic_keep_their_own_streams(route, join, send):
    store(join(), send, {"a": state("a", 0)})
    other = join(group=route.group + "2")
    receive(other, 1)
    assert other.states == {}


def test_a_state_from_a_later_release_stops_the_worker(route, join, send):
    first = join()
    store(first, send, {"a": b'{"v": 2, "session": "a"}'})
    first.close()
    with pytest.raises(InputError, match="upgrade"):
        receive(join(), 1)


def test_a_flush_follows_its_stream_and_leaves_no_lag(cluster, admin, route, join, clients):
    member, sender = join(), clients(KafkaPythonProducer(cluster))
    for partition in range(3):  # as a client with another partitioner would
        session = f"on-{partition}"
        sender.send(route.input, session.encode(), b"", partition=partition)
        sender.confirm()
        member.commit(with_states(receive(member, 1), {session: state(session, 0)}))
    marks = ((IDLE, END),)
    member.commit(
        BatchResult([Record(route.input, each.encode(), b"flush", marks) for each in member.states])
    )
    flushes = receive(member, 3)
    assert {(each.record.key, each.partition) for each in flushes} == {
        (b"on-%d" % number, number) for number in range(3)
    }
    ends = high_watermarks(admin, route.input, range(3))
    for _ in patiently():
        member.commit(BatchResult()), member.receive()
        if committed(admin, route.group) == sum(ends.values()):
            break
