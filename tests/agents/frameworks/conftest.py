"""These tests need the frameworks, so `make test-agents` runs them in an environment of its own."""

import os
import sys

import pytest

from sayline import LocalClient
from tests.client.workers import Workers
from tests.test_docs import DOCS, blocks, section

# Pipecat imports ONNX Runtime before Sayline does.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

LOOPBACK = (None, "127.0.0.1", "::1", "localhost")
refused = []


def refuse_the_network(event, arguments):
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if host not in LOOPBACK:
        refused.append(host)
        raise OSError(f"the tests may not reach {host}")


sys.addaudithook(refuse_the_network)


@pytest.fixture(autouse=True)
def no_network():
    """Fail even if the framework hides the refusal, or tried while it was imported."""
    yield
    assert not refused


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def workers(cluster, tmp_path_factory):
    with Workers(cluster, tmp_path_factory.mktemp("workers")) as workers:
        workers.start("nlg")
        workers.start("punctuation")
        yield workers


@pytest.fixture(params=["local", "kafka"])
def unopened_client(request):
    if request.param == "local":
        return LocalClient()
    return request.getfixturevalue("workers").client()


@pytest.fixture
async def client(unopened_client):
    async with unopened_client as client:
        yield client


@pytest.fixture
def example():
    """Run the code under a heading of the manual, and return its names."""

    def example(heading):
        [(_, code)] = blocks(section(DOCS / "voice-agents.md", heading), "python")
        exec(code, names := {})
        return names

    return example
