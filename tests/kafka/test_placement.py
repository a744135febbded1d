"""Looking in the input topic for a session's stream on another partition."""

import json
import time
from unittest.mock import Mock

import pytest
from structlog.testing import capture_logs

from sayline.kafka import placement as module
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.placement import LOOK_BACK_SECONDS, InputHistory, Placement, Step
from sayline.kafka.state_store import StateStore
from sayline.worker.transport import END, GROUP, IDLE, RETRY_OF, Received, Record

START = round(time.time()) - 600


@pytest.fixture
def refusals(cluster, route, clients):
    """Check a batch as a member without streams does, and give each message's refusal."""
    placement = clients(Placement(cluster, route, StateStore(cluster, route.state, route.group)))
    partitions = {route.input: 3, route.state: 3}
    return lambda *batch: [str(each.refusal or "") for each in placement.checked(batch, partitions)]


@pytest.fixture
def put(cluster, route, clients):
    """Write a message with this time, and return it as its member would have it."""
    producer = clients(KafkaPythonProducer(cluster)).client

    def put(key, partition, seconds, headers=(), **fields):
        value, at = json.dumps(fields).encode(), START + seconds
        sent = producer.send(route.input, value, key, [*headers], partition, round(at * 1000))
        record = Record(route.input, key, value, headers)
        return Received(record, partition, sent.get(60).offset, at)

    return put


def test_only_a_stream_that_was_open_at_the_time_makes_a_stray(refusals, put):
    """One view serves all the cases, so its look-ups go both on and back in the topic."""
    cases = [
        ([], True),
        ([{"seq": 1, "partial": True}], True),
        ([{"flush": 7}], True),
        ([{"flush": 0, "headers": ((GROUP, b"another"),)}], True),
        ([{"flush": 0}], False),
        ([{"seq": 1}], False),
        ([{"seq": 1}, {"seq": 2, "more": True, "headers": ((RETRY_OF, b"0:0"),)}], False),
    ]
    latest = []
    for number, (between, is_stray) in enumerate(cases):
        key, at = b"%d" % number, number * 40
        put(key, 0, at, seq=0, more=True)
        for fields in between:
            put(key, 0, at + 1, **fields)
        latest.append(put(key, 1, at + 5, seq=5))
        assert ("open on partition 0" in refusals(latest[-1])[0]) == is_stray, between
    assert "open on partition 0" in refusals(latest[0])[0]


def test_a_long_silence_begins_a_new_speech(refusals, put):
    put(b"a", 0, 0, seq=0, more=True)
    assert refusals(put(b"a", 1, LOOK_BACK_SECONDS + 1, seq=1)) == [""]


def test_a_refused_stray_is_not_taken_for_a_stream_of_its_own(refusals, put):
    put(b"a", 0, 0, seq=0, more=True)
    put(b"a", 1, 1, seq=1, more=True)
    put(b"a", 0, 5, ((IDLE, END),), flush=0)
    assert refusals(put(b"a", 0, 8, seq=2, more=True)) == [""]


@pytest.mark.parametrize("bound", ["records", "time"])
def test_once_sessions_move_one_that_cannot_be_looked_up_is_refused(
    refusals, put, monkeypatch, bound
):
    put(b"hidden", 0, 0, seq=0, more=True)
    put(b"seen", 0, 1, seq=0, more=True)
    monkeypatch.setattr(module, "MAX_RECORDS", 3)
    if bound == "time":
        monkeypatch.setattr(module, "LOOK_SHARE", 1e-6)
    assert "open on partition 0" in refusals(put(b"seen", 1, 2, seq=1))[0]
    assert "too busy" in refusals(put(b"hidden", 1, 3, seq=1))[0]
    assert refusals(put(b"new", 1, 4, seq=0), put(b"new", 1, 4, seq=5, partial=True))[0] == ""
    assert refusals(put(b"hidden", 1, 4 + LOOK_BACK_SECONDS, seq=2)) == [""]


def test_look_ups_stop_once_they_have_used_up_their_time(refusals, put, monkeypatch):
    monkeypatch.setattr(module, "LOOK_SHARE", 1e-6)
    monkeypatch.setattr(module, "LOOK_SECONDS", 1e-3)
    refusals(put(b"a", 1, 0, seq=1))
    monkeypatch.setattr(InputHistory, "_unread", lambda *_: pytest.fail("it looked again"))
    with capture_logs() as events:
        for key in (b"b", b"c"):
            assert refusals(put(key, 1, 0, seq=1)) == [""]
    assert ["from 0" in each["event"] for each in events] == [True]


def test_what_was_looked_up_is_freed_when_unused_and_read_again_when_needed(
    cluster, route, clients, put, monkeypatch
):
    opened = Mock(wraps=module.open_consumer)
    monkeypatch.setattr(module, "open_consumer", opened)
    placement = clients(Placement(cluster, route, StateStore(cluster, route.state, route.group)))
    partitions = {route.input: 3, route.state: 3}
    put(b"a", 0, 0, seq=0, more=True)
    stray = put(b"a", 1, 1, seq=1)
    for keep_seconds, consumers in [(3_600, 1), (3_600, 1), (0, 2)]:
        monkeypatch.setattr(module, "KEEP_SECONDS", keep_seconds)
        placement.checked([], partitions)
        assert keep_seconds or not placement._history.elsewhere(b"a", Step.of(stray))
        assert "open on partition 0" in str(placement.checked([stray], partitions)[0].refusal)
        assert opened.call_count == consumers
