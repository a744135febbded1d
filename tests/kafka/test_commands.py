"""The commands as a user runs them: each a process of its own, on a real broker."""

import json
import os
import shutil
import subprocess
import time
from contextlib import ExitStack
from operator import itemgetter

import pytest
from kafka import KafkaProducer

from deploy.broker.launcher import HOST, free_ports
from sayline.formats import read
from sayline.kafka.reader import read_topic
from sayline.worker.transport import record_of
from sayline_schemas.codec import decode
from sayline_schemas.messages import PunctuatedNetwork
from tests.brokers import PATIENCE_SECONDS, committed, patiently
from tests.replays import topics_after
from tests.support import BIN, get, missing, run


@pytest.fixture
def environment(cluster):
    return os.environ | {"SAYLINE_BOOTSTRAP_SERVERS": cluster.bootstrap_servers}


@pytest.fixture
def sayline(environment):
    def sayline(*arguments, stdin="", status=0):
        result = run("sayline", *arguments, stdin=stdin, env=environment, timeout=PATIENCE_SECONDS)
        assert result.returncode == status, result.stderr
        return result

    return sayline


@pytest.fixture
def topics(new_topic):
    return new_topic("in", 12), new_topic("out", 12), new_topic("dead", 1)


@pytest.fixture
def start_worker(environment, topics, new_topic, unique, tmp_path):
    names = ["SAYLINE_INPUT_TOPIC", "SAYLINE_OUTPUT_TOPIC", "SAYLINE_DEAD_LETTER_TOPIC"]
    settings = environment | dict(zip(names, topics, strict=True))
    settings["SAYLINE_STATE_TOPIC"] = new_topic("state", 12, compact=True)
    with ExitStack() as stack:
        log = stack.enter_context((tmp_path / "workers.log").open("w"))

        def start_worker(*arguments):
            command = [BIN / "sayline", "worker", *arguments, "--group", unique("group")]
            process = stack.enter_context(subprocess.Popen(command, env=settings, stderr=log))
            stack.callback(process.kill)
            return process

        yield start_worker


def json_lines(messages):
    return "".join(json.dumps(message) + "\n" for message in messages)


def parsed(lines):
    return [json.loads(line) for line in lines.splitlines()]


def members(admin, group):
    return admin.describe_groups([group])[group]["members"]


def wait_for_members(admin, group, count):
    for _ in patiently():
        described = admin.describe_groups([group])[group]
        if described["group_state"] == "Stable" and len(described["members"]) == count:
            return


def stop(worker):
    worker.terminate()
    assert worker.wait(PATIENCE_SECONDS) == 0


def by_session(messages):
    """The sort is stable, so each session's order is kept and can be compared."""
    return sorted(messages, key=itemgetter("session"))


def test_topics_are_created_once(sayline, unique):
    name = unique("new")
    assert sayline("topics", "create", name).stdout == f"{name}: created, partitions: 12\n"
    again = sayline("topics", "create", name, "--partitions", 2)
    assert again.stdout == f"{name}: already there, partitions: 12\n"


def test_a_topic_that_the_broker_refuses_gets_the_brokers_reason(sayline, new_topic):
    lookalike = new_topic("in").replace(".", "_")
    [line] = sayline("topics", "create", lookalike, status=2).stderr.splitlines()
    assert "collides with existing topic" in line


@pytest.mark.parametrize("command", ["send", "tail", "worker punctuation --input-topic"])
def test_a_missing_topic_is_one_line_with_the_remedy(sayline, unique, command):
    [line] = sayline(*command.split(), unique("absent"), status=2).stderr.splitlines()
    assert f"sayline topics create {unique('absent')}" in line


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("worker asr", "choose one of nlg, punctuation, translation"),
        ("worker nlg --output-topic dialogue.acts", "would read what it writes"),
        ("worker nlg --output-topic sayline.dead-letters", "would pass for answers"),
        ("worker translation", "give one --model"),
        ("tail a/b", "not a topic's name"),
        ("send topic --from wav", "no such format"),
    ],
)
def test_a_wrong_setting_is_one_line(sayline, arguments, complaint):
    [line] = sayline(*arguments.split(), status=2).stderr.splitlines()
    assert complaint in line


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        pytest.param({}, "line 2: session", id="no session"),
        pytest.param({"session": "a", "text": "x" * 2**20}, "message 2: too large", id="too large"),
    ],
)
def test_send_stops_at_a_bad_line_having_sent_those_before(sayline, new_topic, bad, complaint):
    topic, good = new_topic("in"), {"session": "a"}
    [line] = sayline(
        "send", topic, stdin=json_lines([good, bad, good]), status=2
    ).stderr.splitlines()
    assert complaint in line
    assert parsed(sayline("tail", topic, "--no-follow").stdout) == [good]


def test_sigterm_finishes_the_batch_commits_and_leaves_the_group(
    cluster, admin, sayline, topics, start_worker, unique
):
    requests, answers, _ = topics
    sent = [{"session": f"s{n % 5}", "seq": n, "text": "are you there"} for n in range(1_000)]
    sayline("send", requests, stdin=json_lines(sent))
    worker = start_worker("punctuation", "--max-batch", "10")
    sayline("tail", answers, "--count", 1)
    stop(worker)

    group = unique("group")
    assert members(admin, group) == []
    answered = len(list(read_topic(cluster, answers, follow=False)))
    assert any(committed(admin, group) == answered for _ in patiently())

    successor = start_worker("punctuation")
    sayline("tail", answers, "--count", len(sent))
    stop(successor)
    received = parsed(sayline("tail", answers, "--no-follow").stdout)
    assert [each["seq"] for each in by_session(received)] == [s["seq"] for s in by_session(sent)]


def test_a_stream_outlives_its_worker_and_is_flushed_by_the_next(sayline, topics, start_worker):
    requests, answers, _ = topics
    chunk = {"session": "s", "text": "good morning everybody i want to talk", "more": True}
    sayline("send", requests, stdin=json_lines([chunk]))
    first = start_worker("punctuation", "--flush-after", "600")
    sayline("tail", answers, "--count", 1)
    stop(first)
    start_worker("punctuation", "--flush-after", "0.1")
    texts = [each["text"] for each in parsed(sayline("tail", answers, "--count", 2).stdout)]
    assert texts == ["Good morning, everybody.", "I want to talk."]


def test_at_least_once_a_message_that_opens_a_stream_is_a_dead_letter(
    sayline, topics, start_worker
):
    requests, _, dead_letters = topics
    sayline("send", requests, stdin=json_lines([{"session": "s", "text": "so", "more": True}]))
    start_worker("punctuation", "--delivery", "at-least-once")
    [letter] = parsed(sayline("tail", dead_letters, "--count", 1).stdout)
    assert (letter["code"], "--delivery exactly-once" in letter["reason"]) == ("unsupported", True)


def test_an_old_act_expires_and_the_endpoints_tell_of_it(cluster, sayline, topics, start_worker):
    requests, answers, _ = topics
    [port] = free_ports(1)
    start_worker("nlg", "--max-age", "600", "--http-port", str(port))
    with cluster.connect(KafkaProducer) as producer:
        for turn, age in enumerate([601, 0]):
            value = json.dumps({"session": "s", "turn": turn, "act": "?request(area)"}).encode()
            producer.send(requests, value, b"s", timestamp_ms=int(time.time() - age) * 1000)
    stale, fresh = parsed(sayline("tail", answers, "--count", 2).stdout)
    assert (stale["error"]["code"], "text" in stale, "text" in fresh) == ("expired", False, True)
    assert get(port, "/healthz") == get(port, "/readyz") == (200, "ok\n")
    wanted = {
        'sayline_messages_total{outcome="expired"} 1.0',
        'sayline_messages_total{outcome="answered"} 1.0',
        f'sayline_model_info{{model="{fresh["model"]}"}} 1.0',
        *(f'sayline_lag{{partition="{number}"}} 0.0' for number in range(12)),
    }
    assert any(wanted <= {*get(port, "/metrics")[1].splitlines()} for _ in patiently())


def test_an_absent_broker_is_waited_for_alive_but_not_ready(start_worker, tmp_path, capfd):
    absent, port = free_ports(2)
    worker = start_worker(
        *("nlg", "--bootstrap-servers", f"{HOST}:{absent}", "--http-port", str(port)),
        *("--client-setting", "bootstrap_timeout_ms=200"),
    )
    log = tmp_path / "workers.log"
    assert any(log.read_text().count("waiting for the broker") > 1 for _ in patiently())
    assert (get(port, "/healthz")[0], get(port, "/readyz")[0]) == (200, 503)
    stop(worker)
    assert capfd.readouterr().out == ""


def test_send_leaves_out_a_recognisers_partials(sayline, topics, start_worker):
    requests, answers, dead_letters = topics
    results = [{"partial": "yet"}, {"text": "yes"}, {"partial": "thank"}, {"partial": "thank you"}]
    sent = sayline("send", requests, "--from", "vosk", stdin=json_lines(results))
    assert sent.stderr == f"{requests}: sent 3\n"  # two finals and the flush
    start_worker("punctuation", "--model", "english-ngram")
    received = parsed(sayline("tail", answers, "--count", 2).stdout)
    assert [(each["seq"], each["text"]) for each in received] == [(0, "Yes."), (1, "Thank you.")]
    assert sayline("tail", dead_letters, "--no-follow").stdout == ""


def test_kcat_is_a_client_and_the_log_holds_nothing_said(cluster, topics, start_worker, tmp_path):
    if not shutil.which("kcat"):
        missing("kcat")

    def kcat(*arguments, stdin=""):
        command = ["kcat", "-q", "-b", cluster.bootstrap_servers, *arguments]
        return subprocess.check_output(command, input=stdin, text=True, timeout=PATIENCE_SECONDS)

    requests, answers, dead = topics
    worker = start_worker("nlg", "--encoding", "json", "--log-level", "debug")
    acts = ["inform(name=Zanzibar", "inform(name=Zanzibar;food=thai)"]
    lines = [json.dumps({"session": "call", "turn": n, "act": act}) for n, act in enumerate(acts)]
    keyed = "".join(f"call\t{line}\n" for line in lines)
    kcat("-P", "-t", requests, "-K", "\t", "-X", "partitioner=murmur2_random", stdin=keyed)

    failed, spoken = parsed(kcat("-C", "-t", answers, "-c", "2"))
    assert (failed["turn"], failed["error"]["code"]) == (0, "invalid")
    assert "Zanzibar" in spoken["text"]
    assert kcat("-C", "-t", dead, "-c", "1") == lines[0] + "\n"
    stop(worker)
    log = (tmp_path / "workers.log").read_text()
    assert {"started", "dead letter", "stopped"} <= {event["event"] for event in parsed(log)}
    assert "zanzibar" not in log.lower()


def test_every_restaurant_test_act_is_answered_in_order(
    data, admin, sayline, topics, start_worker, unique
):
    lines = (data / "rnnlg/restaurant/test.json").read_text().splitlines()
    examples = json.loads("".join(line for line in lines if not line.startswith("#")))
    sent = [
        {"session": f"call-{n % 50}", "turn": n // 50, "act": act}
        for n, (act, *_) in enumerate(examples)
    ]
    start_worker("nlg"), start_worker("nlg")
    wait_for_members(admin, unique("group"), 2)
    sayline("send", topics[0], stdin=json_lines(sent))

    received = parsed(sayline("tail", topics[1], "--count", 1_039).stdout)
    identity = itemgetter("session", "turn")
    assert [*map(identity, by_session(received))] == [*map(identity, by_session(sent))]
    assert [each for each in received if not each.get("text")] == []


def test_every_dstc2_network_comes_back_in_order_as_it_does_in_process(
    data, cluster, admin, sayline, topics, start_worker, unique
):
    corpus = data / "dstc2/dev.jsonl.xz"
    start_worker("punctuation"), start_worker("punctuation")
    wait_for_members(admin, unique("group"), 2)
    sayline("send", topics[0], corpus, "--from", "dstc2")
    sent = sorted(read(corpus, "dstc2"), key=lambda request: request.session.encode())
    in_process = topics_after(record_of(request, "asr.networks") for request in sent)

    sayline("tail", topics[1], "--count", 3_934)
    received = read_topic(cluster, topics[1], follow=False)
    values = [each.record.value for each in sorted(received, key=lambda each: each.record.key)]
    assert values == [record.value for record in in_process["translation.networks"]]
    for request, value in zip(sent, values, strict=True):
        answer = decode(PunctuatedNetwork, value)
        words = tuple(column for column in answer.columns if not column.punctuation)
        assert (answer.session, answer.seq, words) == (
            request.session,
            request.seq,
            request.columns,
        )
