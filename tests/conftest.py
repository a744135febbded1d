import os
import uuid
from contextlib import closing
from pathlib import Path

import pytest
from hypothesis import settings
from kafka import KafkaAdminClient

from sayline.kafka.admin import WorkerTopics, create_topic
from sayline.kafka.config import Cluster
from sayline.kafka.kafka_python import KafkaPythonProducer
from tests.brokers import running_broker
from tests.support import missing

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of public corpora."""
    folder = os.environ.get("SAYLINE_DATA")
    if not folder or not Path(folder).is_dir():
        missing("the public corpora: set SAYLINE_DATA to their folder (see docs/architecture.md)")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """A real Kafka, shared by all tests: the given one, or one of our own."""
    if servers := os.environ.get("SAYLINE_TEST_BOOTSTRAP_SERVERS"):
        yield Cluster(servers)
    else:
        with running_broker(tmp_path_factory.mktemp("broker")) as (_, servers):
            yield Cluster(servers)


@pytest.fixture
def admin(cluster):
    with closing(cluster.connect(KafkaAdminClient)) as admin:
        yield admin


@pytest.fixture
def unique():
    """Make a name that no other test, or run, has used."""
    prefix = f"sayline-test-{uuid.uuid4().hex[:12]}"
    return lambda name: f"{prefix}.{name}"


@pytest.fixture
def new_topic(cluster, unique):
    def new_topic(name, partitions=3, compact=False):
        create_topic(cluster, unique(name), partitions, compact)
        return unique(name)

    return new_topic


@pytest.fixture
def route(new_topic, unique):
    topics = map(new_topic, ["in", "out", "dead"])
    return WorkerTopics(unique("group"), *topics, new_topic("state", compact=True))


@pytest.fixture
def send(cluster):
    with closing(KafkaPythonProducer(cluster)) as writer:
        yield writer.write
