"""`sayline bench` on a real worker, and its reckoning on a wire that the test controls."""

import json
import math
import subprocess
import time
from dataclasses import replace
from queue import Empty, SimpleQueue

import pytest

from sayline.kafka.reader import read_topic
from sayline.replay.bench import Load, Tally, lone_requests
from sayline.worker.dead_letters import session_of
from sayline.worker.handlers import DEAD_LETTER_TOPIC
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import pack
from sayline_schemas.errors import InputError
from tests.brokers import PATIENCE_SECONDS
from tests.replay.entries import saved
from tests.support import BIN, run

ACTS, RESPONSES = "dialogue.acts", "dialogue.responses"
ACT = {"session": "live", "turn": 0, "act": "?request(area)"}


class Loopback:
    """Answers each record with whatever `answer` makes of it."""

    def __init__(self, answer):
        self.answer, self.answers, self.written = answer, SimpleQueue(), []

    def write(self, records):
        for record in records:
            self.written.append(record)
            self.answers.put(self.answer(record))

    def receive(self):
        try:
            return self.answers.get(timeout=0.01)
        except Empty:
            return []


def recorded(*messages, topic=ACTS):
    return [Received(Record(topic, b"live", pack(each)), 0, 0) for each in messages]


def test_a_real_worker_is_timed_in_sessions_of_our_own_and_its_errors_are_counted(
    cluster, new_topic, unique, tmp_path
):
    acts, responses, dead = map(new_topic, (ACTS, RESPONSES, DEAD_LETTER_TOPIC))
    servers = ["--bootstrap-servers", cluster.bootstrap_servers]
    worker = [BIN / "sayline", "worker", "nlg", *servers, "--group", unique("group")]
    worker += ["--input-topic", acts, "--output-topic", responses, "--dead-letter-topic", dead]
    calls = saved(recorded(ACT, ACT, ACT, ACT | {"act": "("}), tmp_path / "calls.jsonl")
    flags = ["--topic-prefix", unique(""), "--from", calls, "--timeout", PATIENCE_SECONDS]
    with subprocess.Popen(worker, stderr=subprocess.DEVNULL) as process:
        try:
            done = run("sayline", "bench", *servers, *flags, "--rate=40", "--seconds=.5", "--json")
        finally:
            process.kill()
    assert done.returncode == 1, done.stderr
    figures = json.loads(done.stdout)
    assert (figures["sent"], figures["errors"], figures["unanswered"]) == (20, 5, 0)
    assert figures["p50_ms"] > 0
    assert figures["max_ms"] is None
    assert {session_of(e.record)[:6] for e in read_topic(cluster, acts, follow=False)} == {"bench-"}


def test_a_stall_of_the_sender_counts_for_every_message_that_it_held_up():
    def stall_once(record):
        time.sleep(0.3 if len(wire.written) == 1 else 0)
        return [record]

    wire = Loopback(stall_once)
    tally = Load(wire, ACTS, [ACT], PATIENCE_SECONDS).run(rate=100, seconds=0.1)
    assert len(tally.latencies) == 10
    assert min(tally.latencies) > 0.2  # a bound that no slow machine can break
    assert tally.most_late > 0.2


def test_repeats_and_the_answers_to_others_are_not_counted():
    wire = Loopback(lambda record: [replace(record, key=b"live"), record, record])
    tally = Load(wire, ACTS, [ACT], PATIENCE_SECONDS).run(rate=1000, seconds=0.01)
    assert (len(tally.latencies), tally.errors, tally.unanswered) == (10, 0, 0)


def test_one_message_finds_out_that_no_worker_is_there():
    wire = Loopback(lambda record: [])
    with pytest.raises(InputError, match="no worker answered"):
        Load(wire, ACTS, [ACT], patience=0.05).warm_up()
    assert len(wire.written) == 1


def test_a_dead_letter_and_a_silence_both_rank_as_slowest():
    tally, records = Tally(4, rate=1), [Record(ACTS, bytes([n]), b"") for n in range(4)]
    for record in records:
        tally.expect(record, due=0, now=0)
    tally.hear(records[0], now=2)
    tally.hear(records[1], now=1)
    tally.hear(replace(records[2], headers=(("sayline.code", b"invalid"),)), now=0.5)
    assert [tally.percentile(percent) for percent in (25, 50, 75)] == [1, 2, math.inf]
    assert (tally.errors, tally.unanswered, tally.throughput) == (1, 1, 0.5)


def test_a_recorded_stream_is_sent_as_lone_messages_without_its_meta():
    words = {"session": "live", "text": "hello"}
    chunk = words | {"seq": 7, "more": True, "meta": {"to": "x"}}
    stream = words | {"partial": True}, chunk, {"flush": 7}
    entries = recorded(*stream, topic="asr.networks") + recorded(ACT)
    assert list(lone_requests(entries, "asr.networks")) == [words]
