"""What operators do every day garbles no stream: retention, canaries, retries, more partitions."""

import gc
import time
import weakref
from contextlib import closing
from dataclasses import replace
from itertools import count

import pytest
from kafka import TopicPartition
from kafka.partitioner import murmur2
from prometheus_client import generate_latest
from structlog.testing import capture_logs

from sayline.kafka import monitor, state_store
from sayline.kafka.at_least_once import AtLeastOnce
from sayline.kafka.exactly_once import ExactlyOnce
from sayline.kafka.placement import InputHistory
from sayline.kafka.reader import read_topic
from sayline.kafka.retries import Retry
from sayline.replay.record import record
from sayline.replay.run import replay, requests_of
from sayline.worker.dead_letters import Selection
from sayline.worker.handlers import KINDS
from sayline.worker.heap import release_memory
from sayline.worker.monitoring import Metrics
from sayline.worker.transport import BatchResult, NotCommittedError, Record, TransportError
from sayline_schemas.codec import unpack
from tests.brokers import committed, patiently, receive
from tests.kafka.speech import HANDLER, letters, speak, texts, work
from tests.kafka.test_exactly_once import expel


@pytest.fixture(autouse=True)
def _quick_monitor(monkeypatch):
    monkeypatch.setattr(monitor, "EVERY_SECONDS", 0.5)


@pytest.fixture
def say(cluster, route):
    return lambda partition=0, **fields: speak(cluster, route.input, partition, **fields)


def test_no_sentence_is_joined_across_input_that_retention_deleted(
    cluster, admin, route, join, say
):
    say(seq=0, text="we should", more=True)
    say(1, session="b", seq=0, text="good", more=True)
    with closing(join()) as first:
        work(first, route, 2)
    say(seq=1, text="never", more=True)
    admin.delete_records({TopicPartition(route.input, 0): 2})
    with capture_logs() as events, closing(join()) as second:
        assert any(second.receive() or second._status.lost_offsets for _ in patiently())
    say(seq=2, text="take both pills")
    say(1, session="b", seq=1, text="day")
    work(join(), route, 2)  # a third member, which saw no gap for itself
    assert sorted(texts(cluster, route.output)) == ["Good day.", "Take both pills.", "We should."]
    [event] = [each for each in events if each["log_level"] == "error"]
    assert (event["partition"], event["offsets"]) == (0, 1)
    assert b"sayline_lost_offsets_total 1.0" in generate_latest(Metrics(second._status).registry)


@pytest.mark.parametrize("kind", [ExactlyOnce, AtLeastOnce])
@pytest.mark.slow
def test_input_deleted_under_a_running_member_is_counted_and_leaves_no_lag(
    admin, route, join, send, kind
):
    """The records are so large that the client cannot have them all in hand."""
    total, member = 14, join(kind)
    send([Record(route.input, b"key", bytes(900_000))] * total)
    [first] = receive(member, 1)
    admin.delete_records({TopicPartition(route.input, first.partition): total})
    for _ in patiently():
        member.commit(BatchResult()), member.receive()
        if committed(admin, route.group) == total and not any(member._status.lag.values()):
            break
    assert 0 < member._status.lost_offsets < total


def test_a_new_group_has_lost_nothing_and_has_no_lag(admin, route, join, say):
    say(text="gone")
    admin.delete_records({TopicPartition(route.input, 0): 1})
    member = join()
    for _ in patiently():
        member.receive(), member.commit(BatchResult())
        if member._consumer.is_positioned and committed(admin, route.group) == 1:
            break
    assert member._status.lost_offsets == 0


def test_a_canarys_flush_cuts_only_its_own_sentences_and_each_replay_matches(
    cluster, route, join, say, new_topic
):
    canary = replace(route, group=route.group + "-canary", output=new_topic("canary"))
    say(seq=0, text="please do not", more=True)
    with closing(join(group=canary.group, output=canary.output)) as member:
        work(member, canary, 2, flush_after=0.1)
        say(seq=1, text="send the money")
        work(member, canary, 1)
    work(join(), route, 2)
    assert texts(cluster, canary.output) == ["Please do not.", "Send the money."]
    assert texts(cluster, route.output) == ["Please do not send the money."]
    kind = KINDS["punctuation"]
    for output in (route.output, canary.output):
        topics = {kind.input_topic: route.input, kind.output_topic: output}
        requests = requests_of(record(cluster, topics, 0, time.time()))
        entries = (each.record for each in replay(requests, {"punctuation": HANDLER}))
        answers = [unpack(its.value)["text"] for its in entries if its.topic == kind.output_topic]
        assert answers == texts(cluster, output)


@pytest.mark.slow
def test_a_retried_chunk_does_not_get_the_live_ones_refused(cluster, route, join, say):
    say(seq=7, text="late words", more=True)
    with closing(join(AtLeastOnce)) as stateless:
        work(stateless, route, 1)
    failed = Selection().among(read_topic(cluster, route.dead_letters, follow=False))
    assert [each.failed for each in Retry(cluster).run(failed)] == [False]
    say(seq=0, text="good", more=True)
    say(seq=1, text="day")
    work(join(), route, 3)
    assert texts(cluster, route.output) == ["Late words.", "Good day."]


@pytest.mark.slow
def test_a_chunk_sent_again_after_an_idle_flush_is_refused_by_the_next_member_too(
    cluster, route, join, say
):
    say(seq=0, text="good day", more=True)
    with closing(join()) as first:
        work(first, route, 2, flush_after=0.1)
    say(seq=0, text="good day", more=True)
    work(join(), route, 1)
    assert [each["code"] for each in letters(cluster, route.dead_letters)] == ["out_of_order"]


def moving_session():
    """One that leaves the first three partitions when there are six."""
    sessions = (f"call-{number}" for number in count())
    return next(each for each in sessions if murmur2(each.encode()) % 2**31 % 6 >= 3)


def grow(admin, topics):
    admin.create_partitions(dict.fromkeys(topics, 6))
    for _ in patiently():
        if all(len(each["partitions"]) == 6 for each in admin.describe_topics(topics)):
            return


def test_more_partitions_do_not_reorder_an_open_stream(cluster, admin, route, join, say):
    session = moving_session()
    say(None, session=session, seq=0, text="please do not", more=True)
    with closing(join()) as first:
        work(first, route, 1)
    grow(admin, [route.input, route.output, route.state])
    say(None, session=session, seq=1, text="send the money")
    work(join(), route, 2, flush_after=0.1)
    [letter] = letters(cluster, route.dead_letters)
    assert (letter["code"], "add partitions while" in letter["reason"]) == ("out_of_order", True)
    assert texts(cluster, route.output) == ["Please do not."]


@pytest.mark.parametrize("more", [False, True])
@pytest.mark.slow
def test_a_stream_that_another_member_has_is_not_overtaken(cluster, route, join, say, more):
    members = [join(), join()]
    for _ in patiently():
        assert not any(each.receive() for each in members)
        if all(
            0 < len(each._consumer.committed) < 3 and each._consumer.is_positioned
            for each in members
        ):
            break
    here, there = (min(each._consumer.committed) for each in members)
    say(there, seq=0, text="please do not", more=True)  # which that member has yet to read
    say(here, seq=1, text="send the money", more=more)
    say(here, seq=2, text="now", more=more)
    work(members[0], route, 2)
    assert [each["code"] for each in letters(cluster, route.dead_letters)] == ["out_of_order"] * 2


@pytest.mark.parametrize("restarts", [False, True])
def test_no_sentence_is_joined_across_a_chunk_that_went_to_another_partition(
    cluster, route, join, say, restarts
):
    member = join()
    say(0, seq=0, text="we should", more=True)
    say(1, seq=1, text="never", more=True)
    work(member, route, 2)
    if restarts:
        member.close()
        member = join()
    say(0, seq=2, text="take both pills")
    work(member, route, 1)
    assert texts(cluster, route.output) == ["We should.", "Take both pills."]


def test_nor_is_it_when_the_chunk_after_the_gap_comes_twice(cluster, admin, route, join, say):
    say(0, seq=0, text="we should", more=True)
    say(1, seq=1, text="never", more=True)
    work(member := join(), route, 2)
    say(0, seq=2, text="take both pills")
    receive(member, 1)
    expel(admin, route.group)
    with pytest.raises(NotCommittedError):
        member.commit(BatchResult())
    work(member, route, 1)
    assert texts(cluster, route.output) == ["We should.", "Take both pills."]


def test_a_stream_may_skip_numbers_and_is_looked_up_once(cluster, route, join, say, monkeypatch):
    member = join()
    for seq, text in [(0, "good"), (10, "day"), (20, "to"), (30, "all")]:
        if seq == 20:
            monkeypatch.setattr(InputHistory, "look_up", lambda *_: pytest.fail("a second look"))
        say(seq=seq, text=text, more=seq < 30)
        work(member, route, 1)
    assert texts(cluster, route.output) == ["Good day to all."]


def test_a_flush_on_another_partition_leaves_the_state_where_it_is(cluster, route, join, say):
    say(0, seq=0, text="good", more=True)
    work(member := join(), route, 1)
    say(1, flush=0, more=True)
    say(1, session="b", text="so")
    work(member, route, 1)
    say(0, seq=1, text="day")
    work(member, route, 1)
    assert sorted(texts(cluster, route.output)) == ["Good day.", "So."]


def test_a_state_is_kept_beside_its_stream_whatever_else_its_key_sent(cluster, route, join, say):
    for partition in (0, 2):
        say(partition, partial=True, text="go")
    say(1, seq=0, text="good", more=True)
    member = join()
    member.put_back(sorted(receive(member, 3), key=lambda each: each.partition == 1))
    work(member, route, 3)
    assert [each.partition for each in read_topic(cluster, route.state, follow=False)] == [1]


@pytest.mark.slow
def test_a_session_may_move_once_its_stream_has_ended(cluster, route, join, say, monkeypatch):
    monkeypatch.setattr("sayline.kafka.placement.FLUSH_SECONDS", 0)
    say(2, seq=0, text="good day", more=True)
    with closing(join()) as first:
        work(first, route, 2, flush_after=0.1)
        say(0, seq=1, text="so long", more=True)
        work(first, route, 1)
    say(0, seq=2, text="then")
    work(join(), route, 1)
    assert texts(cluster, route.output) == ["Good day.", "So long then."]


def test_sessions_that_count_from_0_on_one_partition_cost_no_look_up(route, join, say, monkeypatch):
    monkeypatch.setattr(InputHistory, "look_up", lambda *_: pytest.fail("it was looked up"))
    for seq, more in enumerate([False, True, True, False, False]):
        say(seq=seq, text="so", more=more)
    work(member := join(), route, 5)
    assert member.states == {}


def test_growing_only_the_input_stops_no_worker(cluster, admin, route, join, say):
    with closing(join()) as member:
        say(text="before")
        work(member, route, 1)
        grow(admin, [route.input])
        with pytest.raises(TransportError):  # on which a worker connects anew
            receive(member, 1)
    say(5, session="lone", text="after")
    say(5, session="stream", text="good", more=True)
    with capture_logs() as events:
        work(join(), route, 2)
    [letter] = letters(cluster, route.dead_letters)
    assert sorted(texts(cluster, route.output)) == ["After.", "Before."]
    assert f"give it as many partitions as {route.input}" in letter["reason"]
    assert any(f"{route.state} has 3 partitions" in each["event"] for each in events)


def test_releasing_memory_frees_the_client_of_a_restore(route, join, say, monkeypatch):
    opened, open_consumer = [], state_store.open_consumer

    def noted(*arguments, **settings):
        consumer = open_consumer(*arguments, **settings)
        opened.append(weakref.ref(consumer._fetcher))
        return consumer

    monkeypatch.setattr(state_store, "open_consumer", noted)
    say(seq=0, text="good", more=True)
    with closing(join()) as first:
        work(first, route, 1)
    say(seq=1, text="day")
    gc.disable()
    try:
        work(join(), route, 1)
        release_memory()
        assert [each() for each in opened] == [None]
    finally:
        gc.enable()
