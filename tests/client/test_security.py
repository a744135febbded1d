"""`Client` logs in as the commands do, and needs only the ACLs that the manual lists."""

from contextlib import closing
from dataclasses import fields
from inspect import signature

import pytest
from kafka import KafkaAdminClient
from kafka.admin import ACL, ACLOperation, ACLPermissionType, ResourcePattern, ResourceType

from sayline import Client, InputError
from sayline.cli.cluster import ClusterOptions
from sayline.kafka.config import Cluster, cluster_of
from tests.brokers import PATIENCE_SECONDS
from tests.client.workers import Workers, in_loop, texts
from tests.kafka.secured import make_files, secured_broker


def test_every_kafka_flag_is_an_argument():
    assert [*signature(cluster_of).parameters] == [each.name for each in fields(ClusterOptions)]


@pytest.fixture
def broker(tmp_path_factory):
    make_files(files := tmp_path_factory.mktemp("secrets"))
    with secured_broker(tmp_path_factory.mktemp("secured"), files) as broker:
        yield broker


@pytest.mark.slow
@in_loop
async def test_tls_sasl_and_the_least_acls(broker, tmp_path):
    def allow(operation, *topics):
        resources = (ResourcePattern(ResourceType.TOPIC, workers.prefix + each) for each in topics)
        acls = [ACL("User:worker", "*", operation, ACLPermissionType.ALLOW, it) for it in resources]
        with closing(workers.cluster.connect(KafkaAdminClient)) as admin:
            assert not admin.create_acls(acls)["failed"]

    def new_client(password="password"):
        return Client(
            broker.servers["SASL"],
            topic_prefix=workers.prefix,
            timeout=PATIENCE_SECONDS,
            tls_ca=str(broker.files / "ca.pem"),
            sasl_mechanism="scram-sha-512",
            sasl_username="worker",
            sasl_password_file=broker.files / password,
        )

    async def is_refused():
        async with new_client() as client:
            with pytest.raises(InputError, match="an ACL is missing"):
                await client.say("a", "goodbye()")

    with Workers(Cluster(broker.servers["PLAINTEXT"]), tmp_path) as workers:
        workers.start("nlg")
        workers.start("punctuation")
        with pytest.raises(InputError, match="password"):
            await new_client("wrong").__aenter__()
        await is_refused()
        allow(ACLOperation.DESCRIBE, "dialogue.acts", "dialogue.responses")
        await is_refused()
        allow(ACLOperation.WRITE, "dialogue.acts", "asr.networks")
        await is_refused()
        allow(ACLOperation.READ, "dialogue.responses", "translation.networks")
        allow(ACLOperation.READ, "sayline.dead-letters")
        async with new_client() as client, client.stream("a") as stream:
            await stream.feed("thank you")
            assert "Zuni" in (await client.say("a", "inform(name=Zuni;food=thai)")).text
        assert await texts(stream) == ["Thank you."]
