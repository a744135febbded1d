"""`sayline dead-letters`, on a real broker."""

import json
from contextlib import closing
from dataclasses import replace

import pytest
from kafka import KafkaProducer, TopicPartition
from typer.testing import CliRunner

from sayline.cli.app import app
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.reader import read_topic
from sayline.kafka.retries import RETRY_OF
from sayline.worker.dead_letters import dead_letter
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import Received, Record
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure
from tests.support import run


@pytest.fixture
def source(new_topic):
    return new_topic("in", 1)


@pytest.fixture
def dead(new_topic):
    return new_topic("dead", 1)


@pytest.fixture
def write(cluster):
    with closing(KafkaPythonProducer(cluster)) as writer:
        yield lambda *records: writer.write(records)


@pytest.fixture
def act(source):
    def act(session, **fields):
        return Record(source, session.encode(), json.dumps({"session": session, **fields}).encode())

    return act


@pytest.fixture
def letter(dead):
    def letter(record, offset, code="invalid", reason="why"):
        return dead_letter(Received(record, 0, offset), Failure(code=code, message=reason), dead)

    return letter


@pytest.fixture
def sayline(cluster, dead):
    """Run a subcommand in this process, which is quicker, and return the lines that it prints."""

    def sayline(*arguments, status=0, stream="stdout"):
        where = ["--bootstrap-servers", cluster.bootstrap_servers, "--dead-letter-topic", dead]
        done = CliRunner().invoke(app, ["dead-letters", *arguments, *where], catch_exceptions=False)
        assert done.exit_code == status, done.output
        return getattr(done, stream).splitlines()

    return sayline


@pytest.fixture
def sent(cluster, source):
    return lambda: [each.record for each in read_topic(cluster, source, follow=False)]


def marked(record, place):
    return replace(record, headers=(*record.headers, (RETRY_OF, place.encode())))


def test_the_list_shows_users_text_as_text_and_can_be_narrowed(sayline, write, act, letter, source):
    write(
        letter(act("[red]é\x1b[2J"), 0, reason="[/b] :smile:\n\x9b"),
        letter(act("b", turn=1), 1, "unknown_domain"),
        letter(Record("other", b"b", b"\xff"), 2),
    )
    _, *rows = map(str.split, sayline("list"))
    assert [[row[0], *row[2:]] for row in rows] == [
        ["0:0", source, r"[red]é\x1b[2J", "invalid", "[/b]", r":smile:\n\x9b"],
        ["0:1", source, "b", "unknown_domain", "why"],
        ["0:2", "other", "b", "invalid", "why"],
    ]
    [shown] = map(json.loads, sayline("list", "--json", "--session", "b", "--topic", source))
    assert (shown["id"], shown["time"]) == ("0:1", rows[1][1])
    assert shown["message"] == {"session": "b", "turn": 1}
    assert sayline("list", "--code", "internal") == []


def test_a_choice_that_takes_no_letter_names_what_is_there(sayline, write, letter, dead):
    assert sayline("list", stream="stderr") == [f"{dead}: no such letters"]
    failed = Record("acts", b"a", b"{}")
    write(letter(failed, 0, "unknown_domain"), letter(failed, 1), letter(failed, 2))
    hint = f"{dead}: no such letters; it has invalid from acts, unknown_domain from acts"
    assert sayline("list", "--code", "unknown-domain", stream="stderr") == [hint]
    assert sayline("retry", "--topic", "act", stream="stderr") == [hint]


def test_messages_go_back_as_they_were_in_order_and_once(sayline, write, act, letter, source, sent):
    first, second = replace(act("a", turn=0), headers=(("own", b"\xff"),)), act("a", turn=1)
    write(letter(second, 8), letter(first, 7), letter(first, 7))
    assert sayline("retry", "--all", "--dry-run")[-1] == f"0:0 would be sent to {source}"
    assert sayline("retry", "--all") == [
        "0:2 skipped: the same message as 0:1",
        f"0:1 sent to {source}",
        f"0:0 sent to {source}",
    ]
    assert "already retried" in sayline("retry", "--all")[-1]
    sayline("retry", "0:0", "--again")
    assert sent() == [marked(first, "0:7"), marked(second, "0:8"), marked(second, "0:8")]


def test_a_retry_that_failed_again_is_retried_once_more(sayline, write, act, letter, sent):
    retried = marked(act("a"), "0:0")
    write(act("a"), letter(act("a"), 0), retried, letter(retried, 1))
    sayline("retry", "--session", "a")
    assert sent() == [act("a"), retried, marked(act("a"), "0:1")]


def test_an_open_transaction_hides_no_retry(cluster, sayline, write, act, letter, source, unique):
    with closing(cluster.connect(KafkaProducer, transactional_id=unique("worker"))) as worker:
        worker.init_transactions()
        worker.begin_transaction()
        worker.send(source, b"flush").get(60)
        write(letter(act("a"), 7), marked(act("a"), "0:7"))
        [line] = sayline("retry", "--all")
        worker.abort_transaction()
    assert "already retried" in line


def test_an_expired_act_goes_only_when_asked_for(sayline, write, act, letter, source):
    write(letter(act("a"), 0, "expired"), letter(act("b"), 1, "expired"))
    assert ["skipped: expired" in line for line in sayline("retry", "--all")] == [True, True]
    assert sayline("retry", "0:0") == [f"0:0 sent to {source}"]
    assert sayline("retry", "--code", "expired")[1] == f"0:1 sent to {source}"


def test_a_large_message_is_fetched_and_what_cannot_go_holds_up_nothing(
    admin, sayline, write, act, letter, source, dead, unique, sent
):
    gone, kept = (act(session, padding="x" * MAX_RECORD_BYTES) for session in "ab")
    write(gone, kept, letter(gone, 0), letter(kept, 1), Record(dead, None, b"stray"))
    write(letter(Record(unique("deleted"), None, b"{}"), 0))
    admin.delete_records({TopicPartition(source, 0): 1})
    outcomes = dict(line.split(" ", 1) for line in sayline("retry", "--all", status=1))
    assert outcomes["0:0"] == f"failed: too large to keep, and gone from {source}"
    assert outcomes["0:2"] == "failed: its headers do not say where it came from"
    assert f"has no topic {unique('deleted')}" in outcomes["0:3"]
    assert sent() == [kept, marked(kept, "0:1")]


def test_a_message_that_is_now_too_large_holds_up_nothing(sayline, write, act, letter, sent):
    full = Record(act("a").topic, None, bytes(2**20 - 100))  # no room is left for the mark
    write(full, letter(full, 0), letter(act("b"), 1))
    assert sayline("retry", "--all", status=1)[0].startswith("0:0 failed: could not write")
    assert sent() == [full, marked(act("b"), "0:1")]


def test_a_wrong_id_sends_nothing(sayline, write, act, letter, sent):
    write(letter(act("a"), 0))
    with pytest.raises(InputError, match="0:9: no such dead letter"):
        sayline("retry", "0:0", "0:9")
    assert sent() == []


def test_nothing_is_retried_by_default(cluster, dead):
    where = ["--bootstrap-servers", cluster.bootstrap_servers, "--dead-letter-topic", dead]
    done = run("sayline", "dead-letters", "retry", *where)
    [line] = done.stderr.splitlines()
    assert (done.returncode, "--all" in line) == (2, True)


def test_a_retry_goes_to_the_partition_that_the_message_came_on(
    cluster, new_topic, dead, write, sayline
):
    topic, failure = new_topic("wide", 3), Failure(code="invalid", message="why")
    originals = [Received(Record(topic, b"key", b"%d" % n), n, 0) for n in range(3)]
    write(*(dead_letter(each, failure, dead) for each in originals))
    sayline("retry", "--all")
    found = {
        (each.record.value, each.partition) for each in read_topic(cluster, topic, follow=False)
    }
    assert found == {(b"0", 0), (b"1", 1), (b"2", 2)}
