from contextlib import ExitStack, closing
from dataclasses import replace

import pytest

from sayline.runtime.kafka.clients.kafka_python import KAFKA_PYTHON
from sayline.runtime.kafka.clients.librdkafka import LIBRDKAFKA
from sayline.runtime.kafka.delivery.transport import ExactlyOnce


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
def join(cluster, route, clients, client):
    def join(kind=ExactlyOnce, **changes):
        return clients(kind(cluster, replace(route, **changes), client=client))

    return join
