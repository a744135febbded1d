"""Looking in the input topic for a session's stream on another partition."""

import json
import time

import pytest
from structlog.testing import capture_logs

from sayline.runtime.kafka.delivery import strays as module
from sayline.runtime.kafka.delivery.strays import LOOK_BACK_SECONDS, Step, Strays
from sayline.runtime.kafka.writer import Writer
from sayline.runtime.marks import GROUP, RETRY_OF
from sayline.runtime.transport import Received, Record

START = round(time.time()) - 600


@pytest.fixture
def strays(cluster, route, clients):
    return clients(Strays(cluster, route))


@pytest.fixture
def put(cluster, route, clients):
    """Write a message with this time, and return it as its member would have it."""
    producer = clients(Writer(cluster)).producer

    def put(key, partition, seconds, headers=(), **fields):
        value, at = json.dumps(fields).encode(), START + seconds
        sent = producer.send(route.input, value, key, [*headers], partition, round(at * 1000))
        record = Record(route.input, key, value, headers)
        return key, Step.of(Received(record, partition, sent.get(60).offset, at))

    return put


def test_only_a_stream_that_was_open_at_the_time_makes_a_stray(strays, put):
    """One view serves all the cases, so its look-ups go both on and back in the topic."""
    cases = [
        ([], 0),
        ([{"seq": 1, "partial": True}], 0),
        ([{"flush": 7}], 0),
        ([{"flush": 0, "headers": ((GROUP, b"another"),)}], 0),
        ([{"flush": 0}], None),
        ([{"seq": 1}], None),
        ([{"seq": 1}, {"seq": 2, "more": True, "headers": ((RETRY_OF, b"0:0"),)}], None),
    ]
    latest = []
    for number, (between, home) in enumerate(cases):
        key, at = b"%d" % number, number * 40
        put(key, 0, at, seq=0, more=True)
        for fields in between:
            put(key, 0, at + 1, **fields)
        latest.append(message := put(key, 1, at + 5, seq=5))
        assert strays.among([message], (), 3).get(message[1]) == home, between
    assert strays.among(latest[:1], (), 3) == {latest[0][1]: 0}


def test_a_long_silence_begins_a_new_speech(strays, put):
    put(b"a", 0, 0, seq=0, more=True)
    assert strays.among([put(b"a", 1, LOOK_BACK_SECONDS + 1, seq=1)], (), 3) == {}


def test_look_ups_stop_once_they_have_used_up_their_time(strays, put, monkeypatch):
    monkeypatch.setattr(module, "LOOK_SHARE", 1e-6)
    monkeypatch.setattr(module, "LOOK_SECONDS", 1e-3)
    strays.among([put(b"a", 1, 0, seq=1)], (), 3)
    monkeypatch.setattr(Strays, "_unread", lambda *_: pytest.fail("it looked again"))
    with capture_logs() as events:
        for key in (b"b", b"c"):
            assert strays.among([put(key, 1, 0, seq=1)], (), 3) == {}
    assert ["from 0" in each["event"] for each in events] == [True]
