import pytest

from tests.client.workers import Workers


@pytest.fixture(scope="session")
def running(cluster, tmp_path_factory):
    """A worker of each kind, shared by the tests that do them no harm."""
    with Workers(cluster, tmp_path_factory.mktemp("workers")) as workers:
        workers.start("nlg")
        workers.start("punctuation")
        yield workers


@pytest.fixture
def workers(cluster, tmp_path):
    """Topics with no worker yet."""
    with Workers(cluster, tmp_path) as workers:
        yield workers
