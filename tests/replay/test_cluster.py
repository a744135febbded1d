"""Recording from a real broker, and replaying through real workers."""

import itertools
import math
import signal
import subprocess
import threading
import time
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial

import pytest

from sayline.cli.app import main
from sayline.kafka import groups
from sayline.kafka.exactly_once import transactional_producer
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.reader import Timeline, read_topic
from sayline.replay.demo import RECORDING
from sayline.replay.record import record
from sayline.replay.recording import read_recording
from sayline.worker.dead_letters import session_of
from sayline.worker.handlers import DEAD_LETTER_TOPIC, KINDS, STATE_TOPIC
from sayline.worker.transport import Received, Record, TransportError
from tests.brokers import PATIENCE_SECONDS, patiently
from tests.replay.entries import act, answered, entry, saved
from tests.support import BIN, run

ACTS, RESPONSES = "dialogue.acts", "dialogue.responses"


@pytest.fixture
def deployment(cluster, new_topic, unique, tmp_path):
    """Start both workers on topics of their own. Give the flags that lead to them."""
    servers = ["--bootstrap-servers", cluster.bootstrap_servers]
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "workers.log").open("w"))

        def deploy(**models):
            dead, state = new_topic(DEAD_LETTER_TOPIC), new_topic(STATE_TOPIC, compact=True)
            names = [f"{DEAD_LETTER_TOPIC}={dead}"]
            for name in ("nlg", "punctuation"):
                topics = KINDS[name].input_topic, KINDS[name].output_topic
                reads, writes = map(new_topic, topics)
                names += map("{}={}".format, topics, (reads, writes))
                command = [
                    *(BIN / "sayline", "worker", name, *servers, "--group", unique(name)),
                    *("--input-topic", reads, "--output-topic", writes, "--state-topic", state),
                    *("--dead-letter-topic", dead, "--model", models.get(name, KINDS[name].model)),
                ]
                stack.callback(stack.enter_context(subprocess.Popen(command, stderr=log)).kill)
            return [*servers, *(f"--topic={name}" for name in names)]

        yield deploy


def sayline(*arguments, status=0):
    result = run("sayline", *arguments, timeout=900)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout


def test_a_replay_through_workers_is_told_from_live_calls_and_records_alike(deployment, tmp_path):
    flags, unreadable = deployment(), Received(Record(ACTS, None, b"\xff"), 0, 0)
    calls = saved(answered([*read_recording(RECORDING), unreadable]), tmp_path / "calls.jsonl")
    flags.append("--topic-prefix=unused.")  # which may as well be the live topics' prefix
    assert "No difference" in sayline("replay", calls, *flags, "--check", "--speed", 100)
    sayline("record", tmp_path / "all.jsonl.gz", *flags, "--since", "start", "--until", "now")
    recorded = list(read_recording(tmp_path / "all.jsonl.gz"))
    assert len(recorded) == len(list(read_recording(calls)))
    assert {session_of(each.record)[:7] for each in recorded} == {"replay-", ""}
    assert "No difference" in sayline("replay", tmp_path / "all.jsonl.gz", "--check")


def test_a_replay_sends_nothing_where_no_worker_would_take_it(
    cluster, new_topic, unique, tmp_path, monkeypatch, capsys
):
    topic, calls = new_topic(ACTS), saved([act(0)], tmp_path / "calls.jsonl")
    flags = ["--bootstrap-servers", cluster.bootstrap_servers, "--topic-prefix", unique("")]
    monkeypatch.setattr(groups, "SILENT_SECONDS", 1)
    monkeypatch.setattr("sayline.worker.logs.configure_logs", lambda level: None)
    monkeypatch.setattr("sys.argv", ["sayline", "replay", str(calls), *flags])
    with pytest.raises(SystemExit, match="2"):
        main()
    assert f"{topic}: no worker" in capsys.readouterr().err
    assert list(read_topic(cluster, topic, follow=False)) == []


def test_a_live_recording_is_saved_as_it_goes_and_joins_no_group(
    cluster, admin, new_topic, unique, send, tmp_path
):
    topic, path = new_topic(ACTS), tmp_path / "live.jsonl.gz"
    old, *new = (
        replace(act(turn).record, topic=topic, headers=(("h", b"\xff"),)) for turn in range(3)
    )
    send([old])
    before = admin.list_groups()
    command = [BIN / "sayline", "record", path, "--topic-prefix", unique("")]
    command += ["--bootstrap-servers", cluster.bootstrap_servers]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as recorder:
        assert recorder.stderr.readline().startswith(b"recording")
        send(new[:1])
        assert any(list(read_recording(path)) for _ in patiently())
        assert len(admin.list_groups()) <= len(before)
        send(new[1:])
        recorder.send_signal(signal.SIGINT)
        assert recorder.wait(PATIENCE_SECONDS) == 0
    assert [each.record for each in read_recording(path)] == [replace(r, topic=ACTS) for r in new]


def test_a_range_is_merged_by_time_is_committed_and_keeps_its_last_answers(
    cluster, new_topic, unique
):
    topics, start = {name: new_topic(name) for name in (ACTS, RESPONSES)}, int(time.time()) - 600
    requests = [act(0, time=start + n, session=f"s{n}") for n in range(200)]
    answers = [entry(RESPONSES, start + n + 0.5, f"s{n}", turn=0) for n in range(200)]
    with closing(transactional_producer(cluster, unique("aborted"))) as aborted:
        aborted.begin_transaction()
        aborted.client.send(topics[ACTS], b"no", timestamp_ms=(start + 50) * 1000).get(60)
        aborted.client.abort_transaction()
    with closing(KafkaPythonProducer(cluster)) as writer:
        for each in requests + answers:
            topic, key, value = topics[each.record.topic], each.record.key, each.record.value
            writer.client.send(topic, value, key, timestamp_ms=int(each.time * 1000))
        writer.client.flush()
    found = record(cluster, topics, since=start + 10, until=start + 100)
    wanted = sorted(requests[10:101] + answers[10:101], key=lambda each: each.time)
    assert [(each.record, each.time) for each in found] == [(w.record, w.time) for w in wanted]


def stamped(cluster, topic, times):
    with closing(KafkaPythonProducer(cluster)) as writer:
        for each in times:
            writer.client.send(topic, b"", partition=0, timestamp_ms=each * 1000).get(60)


def test_a_message_from_a_fast_clock_hides_none_after_it(cluster, new_topic):
    topic, start = new_topic(ACTS), int(time.time()) - 600
    stamped(cluster, topic, [start, start + 500, start + 1])
    found = record(cluster, {ACTS: topic}, since=start, until=start + 10)
    assert [each.time for each in found] == [start, start + 1]


def test_a_live_recording_keeps_what_a_slow_clock_sends(cluster, new_topic):
    topic, start, sent = new_topic(ACTS), int(time.time()), []

    def send_once():
        if not sent:
            stamped(cluster, topic, [start - 600])
            sent.append(True)

    found = record(cluster, {ACTS: topic}, start, math.inf, lambda: bool(sent), send_once)
    assert [each.time for each in found] == [start - 600]


def test_a_live_recording_loses_nothing_to_an_outage(cluster, new_topic, monkeypatch):
    topics, start = {name: new_topic(name) for name in (ACTS, RESPONSES)}, int(time.time()) - 9
    for number, topic in enumerate(topics.values()):
        stamped(cluster, topic, [start + number, start + number + 2])
    read, calls = Timeline._read, itertools.count()

    def read_or_fail(*arguments):
        for each in read(*arguments):
            if next(calls) == 2:
                raise TransportError("the broker is gone")
            yield each

    monkeypatch.setattr(Timeline, "_read", read_or_fail)
    found = record(cluster, topics, start, stop_asked=lambda: True)
    assert [each.time - start for each in found] == [0, 1, 2, 3]


@contextmanager
def briefly_hidden(cluster, name, topic, times):
    """Write messages behind a transaction that stays open for a second."""
    with closing(transactional_producer(cluster, name)) as other:
        other.begin_transaction()
        other.client.send(topic, b"no", partition=0, timestamp_ms=times[0] * 1000).get(60)
        stamped(cluster, topic, times)
        ending = threading.Timer(1, other.client.abort_transaction)
        ending.start()
        yield
        ending.join()


def test_what_is_hidden_as_a_recording_starts_keeps_its_order(cluster, new_topic, unique):
    topics, start = {name: new_topic(name) for name in (ACTS, RESPONSES)}, int(time.time()) - 600
    stamped(cluster, topics[RESPONSES], [start + 2])
    with briefly_hidden(cluster, unique("open"), topics[ACTS], [start + 1]):
        found = [*record(cluster, topics, start, start + 10)]
    assert [each.time - start for each in found] == [1, 2]


def test_what_is_hidden_as_a_recording_ends_is_waited_for(cluster, new_topic, unique):
    topic, start = new_topic(ACTS), int(time.time()) - 600
    late = briefly_hidden(cluster, unique("open"), topic, [start + 1])
    with ExitStack() as stack:
        on_idle = partial(stack.enter_context, late)
        found = [*record(cluster, {ACTS: topic}, start, start + 10, on_idle=on_idle)]
    assert [each.time - start for each in found] == [1]


def through_a_broker_and_back(requests, flags, tmp_path, same, other):
    recorded, changed, page = (tmp_path / name for name in ("a.jsonl.gz", "b.jsonl.gz", "r.html"))
    sayline("replay", requests, *flags, "--keep-ids")
    sayline("record", recorded, *flags, "--since", "start", "--until", "now")
    verdict = sayline("replay", recorded, "--check", *same)
    sayline("replay", recorded, "--out", changed, *other)
    differences = sayline("diff", recorded, changed, "--report", page, status=1)
    assert "No difference" in verdict
    assert page.stat().st_size
    return verdict, differences


@pytest.mark.slow
def test_the_dstc2_calls_replay_with_no_difference(data, deployment, tmp_path):
    corpus, model, calls = data / "dstc2/dev.jsonl.xz", tmp_path / "cambridge", tmp_path / "in.gz"
    run("sayline-train", "nlg", corpus, "--out", model, timeout=1_800, check=True)
    sayline("import", corpus, "--out", calls)
    flags = deployment(nlg=model)
    verdict, differences = through_a_broker_and_back(
        calls, flags, tmp_path, ["--nlg-model", model], []
    )
    assert "Turns: 7,868; sessions: 506" in verdict
    assert "Changes: wording" in differences


@pytest.mark.slow
def test_a_streamed_speech_replays_with_no_difference(data, deployment, tmp_path):
    pieces, speech = sorted(data.glob("watson-speeches/dem-*/*.json.xz")), tmp_path / "in.gz"
    sayline("import", *pieces, "--from", "watson", "--stream", "--session", "d", "--out", speech)
    other = ["--punctuation-model", "english-ngram"]
    verdict, differences = through_a_broker_and_back(speech, deployment(), tmp_path, [], other)
    assert int(verdict.split()[1].strip(";").replace(",", "")) > 500
    assert "marks" in differences.splitlines()[-2]
    assert "words" not in differences.splitlines()[-2]
