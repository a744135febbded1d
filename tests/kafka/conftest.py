import os
from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from sayline.kafka.exactly_once import ExactlyOnce
from sayline.kafka.kafka_python import KAFKA_PYTHON
from sayline.kafka.librdkafka import LIBRDKAFKA


@pytest.fixture
def clients():
    with ExitStack() as stack:
        yield lambda client: stack.enter_context(closing(client))


@pytest.fixture(
    params=[
        pytest.param(KAFKA_PYTHON, id="kafka-python"),
        pytest.param(LIBRDKAFKA, id="librdkafka", marks=pytest.mark.slow),
    ]
)
def client(request):
    return request.param


@pytest.fixture
def aws(monkeypatch, tmp_path):
    """Made-up credentials, and no way for the SDK to look for others in a file or on a host."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "made-up-id")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up-secret")


@pytest.fixture
def join(cluster, route, clients, client):
    def join(kind=ExactlyOnce, **changes):
        return clients(kind(cluster, replace(route, **changes), library=client))

    return join
