"""Transactions that a partition never hears the end of, as after a sole broker's restart.

Here the coordinator is not told of the partition, and so writes no marker there.
"""

from contextlib import closing
from functools import partial

import pytest
from kafka import OffsetAndMetadata, TopicPartition
from kafka.admin import ConfigResource
from kafka.errors import TransactionalIdAuthorizationFailedError
from kafka.producer.transaction_manager import AddOffsetsToTxnHandler
from kafka.protocol.metadata import ApiVersionsRequest
from typer.testing import CliRunner

from sayline.cli.app import app
from sayline.kafka import hanging, monitor
from sayline.kafka.admin import held_back
from sayline.kafka.exactly_once import ExactlyOnce, transactional_producer
from sayline.kafka.member import new_member_name
from sayline.kafka.reader import read_topic
from sayline.worker.monitoring import WorkerStatus
from sayline.worker.transport import TransportError
from tests.brokers import committed, patiently, receive
from tests.kafka.speech import speak

VERIFYING = "transaction.partition.verification.enable"


@pytest.fixture(autouse=True)
def _unverified(admin, monkeypatch):
    """Let the broker take a write to a partition that is not in its transaction."""
    monkeypatch.setattr(monitor, "EVERY_SECONDS", 0.2)
    monkeypatch.setattr(monitor, "STALL_SECONDS", 0.2)
    [broker] = admin.describe_cluster()["brokers"]

    def verify(value):
        setting = ConfigResource("BROKER", str(broker["broker_id"]), {VERIFYING: value})
        admin.alter_configs([setting])
        for _ in patiently():
            [now] = admin.describe_configs([setting], config_filter="all")["broker"].values()
            if now[VERIFYING]["value"] == value:
                return

    verify("false")
    yield
    verify("true")


@pytest.fixture
def hang(cluster, admin, route, monkeypatch):
    """Answer offset 0 in a transaction whose marker misses the output, and perhaps the offsets."""

    def asking_nothing(handler, *arguments):
        initialise(handler, *arguments)
        handler.request = ApiVersionsRequest(version=0)

    initialise = AddOffsetsToTxnHandler.__init__

    def hang(name, *, commit=True, offsets_too=False):
        with (
            closing(transactional_producer(cluster, name)) as writer,
            monkeypatch.context() as patch,
        ):
            writer.begin_transaction()
            writer.send(route.dead_letters, b"a", b"", partition=0)
            writer.confirm()
            manager = writer.client._transaction_manager
            manager._partitions_in_transaction.add(TopicPartition(route.output, 0))
            writer.send(route.output, b"a", b"answer", partition=0)
            writer.confirm()
            if offsets_too:
                patch.setattr(AddOffsetsToTxnHandler, "__init__", asking_nothing)
            place = {TopicPartition(route.input, 0): OffsetAndMetadata(1)}
            writer.client.send_offsets_to_transaction(place, route.group)
            (writer.client.commit_transaction if commit else writer.client.abort_transaction)()
        for _ in patiently():
            if admin.describe_transactions([name])[name].state.startswith("Complete"):
                break
        assert held_back(admin, {route.output: 1})

    return hang


@pytest.fixture
def unblock(cluster):
    def unblock(*topics):
        where = ["--bootstrap-servers", cluster.bootstrap_servers]
        done = CliRunner().invoke(app, ["topics", "unblock", *topics, *where])
        assert done.exit_code == 0, done.output
        return done.stdout

    return unblock


def answers(cluster, route):
    return [each.record.value for each in read_topic(cluster, route.output, follow=False)]


@pytest.mark.parametrize(("commit", "kept"), [(True, [b"answer"]), (False, [])])
def test_a_member_ends_its_groups_transaction_as_its_offsets_ended(
    cluster, admin, route, join, hang, commit, kept
):
    hang(name := new_member_name(route.group), commit=commit)
    transactional_producer(
        cluster, name
    ).close()  # after which the coordinator does not know how it ended
    member = join()
    for _ in patiently():
        member.receive()
        if not held_back(admin, {route.output: 1}):
            break
    assert answers(cluster, route) == kept


@pytest.mark.slow
def test_offsets_that_hang_fail_readiness_and_their_input_is_answered_again(
    cluster, admin, route, client, hang, monkeypatch
):
    for module in ("kafka_python", "librdkafka"):
        monkeypatch.setattr(f"sayline.kafka.{module}.CALL_SECONDS", 1)
    monkeypatch.setattr(monitor, "STALL_SECONDS", 3_600)
    speak(cluster, route.input, 0, text="so")
    hang(new_member_name(route.group), commit=False, offsets_too=True)
    status = WorkerStatus()
    status.models = ("warm",)
    connect = partial(ExactlyOnce, cluster, route, status=status, library=client)
    with closing(connect()) as member, pytest.raises(TransportError, match="hanging"):
        receive(member, 1)
    assert "sayline topics unblock" in status.why_unready()
    with closing(connect()) as member:  # as the service does after that error
        assert [each.offset for each in receive(member, 1)] == [0]
    assert (answers(cluster, route), status.why_unready()) == ([], None)


def test_a_commit_with_no_marker_for_its_offsets_is_completed_and_not_repeated(
    cluster, admin, route, hang, unblock
):
    hang(new_member_name(route.group), offsets_too=True)
    assert "__consumer_offsets, partition" in unblock(route.output)
    assert any(committed(admin, route.group) for _ in patiently())
    assert answers(cluster, route) == [b"answer"]


@pytest.mark.slow
def test_anothers_transaction_fails_readiness_until_the_command_ends_it(
    cluster, route, clients, hang, unblock, monkeypatch
):
    monkeypatch.setattr(monitor, "SILENT_SECONDS", 0.5)
    hang(name := new_member_name(route.group + "-blue"))
    status = WorkerStatus()
    status.models = ("warm",)
    clients(ExactlyOnce(cluster, route, status=status))
    fault = next(filter(None, (status.why_unready() for _ in patiently())))
    assert (route.output in fault, "sayline topics unblock" in fault) == (True, True)
    assert f"{route.output}, partition 0: committed the transaction of {name}" in unblock()
    assert any(status.why_unready() is None for _ in patiently())
    assert answers(cluster, route) == [b"answer"]


@pytest.mark.slow
def test_a_strangers_transaction_is_ended_only_in_a_named_topic(admin, route, hang, unblock):
    hang(route.group + ".stranger", commit=False)
    assert route.output not in unblock()
    assert "aborted" in unblock(route.output)
    assert not held_back(admin, {route.output: 1})


def test_an_old_transaction_that_its_coordinator_forgot_is_ended(
    admin, route, hang, unblock, monkeypatch
):
    hang(route.group + ".stranger", commit=False)
    monkeypatch.setattr(hanging, "LONGEST_SECONDS", -1)
    monkeypatch.setattr(type(admin), "list_transactions", lambda *_, **__: {})
    assert "aborted" in unblock(route.output)


@pytest.mark.parametrize("hidden", [False, True], ids=["listed", "hidden by an ACL"])
def test_a_live_transaction_is_left_alone(
    cluster, admin, route, clients, unblock, hidden, monkeypatch
):
    def refuse(_, names):
        if names:
            raise TransactionalIdAuthorizationFailedError
        return {}

    monkeypatch.setattr(hanging, "LONGEST_SECONDS", -1)  # as if it were copying old records
    if hidden:
        monkeypatch.setattr(type(admin), "list_transactions", lambda *_, **__: {})
        monkeypatch.setattr(type(admin), "describe_transactions", refuse)
    writer = clients(transactional_producer(cluster, new_member_name(route.group)))
    writer.begin_transaction()
    writer.send(route.output, b"a", b"answer")
    writer.confirm()
    unblock(route.output)
    assert held_back(admin, {route.output: 3})
    writer.commit_transaction()
    assert answers(cluster, route) == [b"answer"]
