"""The ACLs that the manual lists are enough for a real worker, and each is needed."""

import json
import os
import re
import subprocess
import uuid
from contextlib import closing, contextmanager

import pytest
from kafka import KafkaProducer
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
)

from sayline.kafka.admin import create_topic
from sayline.kafka.config import Cluster
from sayline.kafka.reader import read_topic
from sayline_schemas.codec import decode
from sayline_schemas.messages import PunctuatedNetwork
from tests.brokers import PATIENCE_SECONDS, patiently
from tests.kafka.secured import PASSWORD, make_files, secured_broker
from tests.support import BIN, ROOT, run

pytestmark = pytest.mark.slow

ROW = re.compile(r"^\| (Topic|Group|TransactionalId) \| `(\w+)-?`.*?\| (.*?) \|", re.MULTILINE)
LEAST = [
    (resource, role, operation)
    for resource, role, operations in ROW.findall((ROOT / "docs/operations.md").read_text("utf-8"))
    for operation in operations.split(", ")
]
TOPICS = {
    "INPUT": "--input-topic",
    "OUTPUT": "--output-topic",
    "DEAD_LETTERS": "--dead-letter-topic",
    "STATE": "--state-topic",
}


class WorkerEndedError(Exception):
    """Its status, and the last line that it wrote."""


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    files = tmp_path_factory.mktemp("secrets")
    make_files(files)
    with secured_broker(tmp_path_factory.mktemp("secured"), files) as broker:
        yield broker


@pytest.fixture
def cluster(broker):
    """The way in for the test itself, which no ACL limits."""
    return Cluster(broker.servers["PLAINTEXT"])


@pytest.fixture
def names(cluster, unique):
    for role in TOPICS:
        create_topic(cluster, unique(role), 1, compact=role == "STATE")
    return {role: unique(role) for role in [*TOPICS, "GROUP"]}


@pytest.fixture
def allow(admin, unique):
    def member(enumeration, name):
        return enumeration[re.sub(r"\B(?=[A-Z])", "_", name).upper()]

    def acl(resource, role, operation):
        pattern = ResourcePattern(member(ResourceType, resource), unique(role))
        if resource == "TransactionalId":
            prefix = f"{unique(role)}-"
            pattern = ResourcePattern(
                pattern.resource_type, prefix, ACLResourcePatternType.PREFIXED
            )
        allowed = member(ACLOperation, operation)
        return ACL("User:worker", "*", allowed, ACLPermissionType.ALLOW, pattern)

    def allow(rights):
        assert not admin.create_acls([acl(*right) for right in rights])["failed"]

    return allow


@pytest.fixture
def environment(broker):
    return os.environ | {
        "SAYLINE_BOOTSTRAP_SERVERS": broker.servers["SASL"],
        "SAYLINE_TLS_CA": str(broker.files / "ca.pem"),
        "SAYLINE_SASL_MECHANISM": "scram-sha-512",
        "SAYLINE_SASL_USERNAME": "worker",
        "SAYLINE_SASL_PASSWORD": PASSWORD,
    }


@pytest.fixture
def log(tmp_path):
    return tmp_path / "worker.log"


@pytest.fixture
def work(cluster, names, environment, log):
    """Run a worker until each of the `until` topics holds something."""

    def work(*arguments, until):
        command = [BIN / "sayline", "worker", *arguments, "--log-level=debug"]
        command += [
            f"{flag}={names[role]}" for role, flag in (TOPICS | {"GROUP": "--group"}).items()
        ]
        with (
            log.open("a") as file,
            subprocess.Popen(command, env=environment, stderr=file) as worker,
        ):
            try:
                for _ in patiently():
                    if worker.poll() is not None:
                        raise WorkerEndedError(worker.returncode, log.read_text().splitlines()[-1])
                    if all(values(cluster, names[role]) for role in until):
                        break
                worker.terminate()
                assert worker.wait(PATIENCE_SECONDS) == 0
            finally:
                worker.kill()

    return work


def values(cluster, topic):
    return [each.record.value for each in read_topic(cluster, topic, follow=False)]


def send(cluster, topic, **message):
    """Send a message, and one that can only be a dead letter."""
    with closing(cluster.connect(KafkaProducer)) as producer:
        for value in (b"nonsense", json.dumps({"session": "call", **message}).encode()):
            producer.send(topic, value, b"call").get(PATIENCE_SECONDS)


def hand_over_a_stream(cluster, names, work):
    """One worker stores a stream; the next restores it and, since it is idle, ends it."""
    send(cluster, names["INPUT"], seq=0, text="good morning", more=True)
    work(
        "punctuation", "--model=english-ngram", "--flush-after=600", until=["STATE", "DEAD_LETTERS"]
    )
    work("punctuation", "--model=english-ngram", "--flush-after=0.1", until=["OUTPUT"])


@contextmanager
def abandoned_transaction(cluster, names):
    name = f"{names['GROUP']}-{uuid.uuid4().hex}"
    settings = {"transactional_id": name, "transaction_timeout_ms": 600_000}
    with closing(cluster.connect(KafkaProducer, **settings)) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(names["OUTPUT"], b"never committed").get(PATIENCE_SECONDS)
        yield


@pytest.mark.parametrize("client", ["kafka-python", "librdkafka"])
def test_the_least_acls_serve_a_stream_and_abort_orphaned_transactions(
    cluster, names, allow, work, log, environment, client
):
    environment["SAYLINE_CLIENT"] = client
    allow(LEAST)
    with abandoned_transaction(cluster, names):
        hand_over_a_stream(cluster, names, work)
    [answer] = values(cluster, names["OUTPUT"])
    assert decode(PunctuatedNetwork, answer).text.startswith("Good morning")
    assert values(cluster, names["DEAD_LETTERS"]) == [b"nonsense"]
    assert PASSWORD not in log.read_text()


@pytest.mark.parametrize(
    ("client", "withheld"),
    [
        pytest.param(client, right, id="-".join([client, *right]))
        for client in ("kafka-python", "librdkafka")
        for right in LEAST
        if client == "kafka-python" or right[2] in ("Read", "Write")  # the rest is the admin's
    ],
)
def test_each_acl_is_needed_and_is_named_when_missing(
    cluster, names, allow, work, environment, client, withheld
):
    environment["SAYLINE_CLIENT"] = client
    allow([right for right in LEAST if right != withheld])
    with pytest.raises(WorkerEndedError) as caught:
        hand_over_a_stream(cluster, names, work)
    (status, line), (resource, role, operation) = caught.value.args, withheld
    named = {"Topic": names[role], "Group": "the group", "TransactionalId": "transactional ids"}
    assert status == 2, line
    assert named[resource] in line
    assert operation in line


@pytest.mark.parametrize("delivery", ["exactly-once", "at-least-once"])
def test_a_worker_with_no_streams_needs_fewer(cluster, names, allow, work, delivery):
    spared = [right for right in LEAST if right[1] == "STATE" or right[1:] == ("INPUT", "Write")]
    if delivery == "at-least-once":
        spared.append(("TransactionalId", "GROUP", "Write"))
    allow([right for right in LEAST if right not in spared])
    send(cluster, names["INPUT"], turn=0, act="?request(area)")
    work("nlg", f"--delivery={delivery}", until=["OUTPUT", "DEAD_LETTERS"])
    assert len(values(cluster, names["OUTPUT"])) == 1


def test_the_other_commands_need_only_their_topic(allow, environment, unique):
    def sayline(*arguments):
        return run("sayline", *arguments, unique("new"), stdin='{"session": "a"}', env=environment)

    for command, operations in [
        ("topics create", ["Create", "Describe"]),
        ("send", ["Write"]),
        ("tail --no-follow", ["Read"]),
    ]:
        refused = sayline(*command.split())
        assert refused.returncode == 2, refused.stderr
        assert unique("new") in refused.stderr
        allow([("Topic", "new", operation) for operation in operations])
        assert sayline(*command.split()).returncode == 0
