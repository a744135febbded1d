"""Brokers that lack something. Each is the real one, with a request hidden or refused."""

import pytest
from kafka import KafkaAdminClient
from kafka.errors import InvalidConfigurationError, PolicyViolationError
from kafka.protocol.api_key import ApiKey
from kafka.protocol.broker_version_data import BrokerVersionData
from structlog.testing import capture_logs

from sayline.kafka.admin import create_topic, settings_of
from sayline.kafka.at_least_once import AtLeastOnce
from sayline.kafka.exactly_once import ExactlyOnce
from sayline.worker.transport import Record
from sayline_schemas.errors import InputError
from tests.brokers import receive


@pytest.fixture
def offering(monkeypatch):
    """Change which versions of a request kafka-python hears of. None hides the request."""

    def offering(name, versions):
        def changed(self, *arguments, **options):
            initialise(self, *arguments, **options)
            if self.api_versions:
                offered = self.api_versions | {ApiKey[name].value: versions}
                self.api_versions = {key: its for key, its in offered.items() if its}

        initialise = BrokerVersionData.__init__
        monkeypatch.setattr(BrokerVersionData, "__init__", changed)

    return offering


@pytest.mark.parametrize(
    ("name", "versions", "fault"),
    [("TxnOffsetCommit", (0, 2), "is too old"), ("EndTxn", None, "has no transactions")],
)
def test_exactly_once_refuses_a_broker_that_cannot_keep_it(
    route, join, send, offering, name, versions, fault
):
    send([record := Record(route.input, b"key", b"value")])
    offering(name, versions)
    with pytest.raises(InputError, match=rf"{fault}.*Kafka 2\.5 .* --delivery at-least-once"):
        join(ExactlyOnce)
    assert [each.record for each in receive(join(AtLeastOnce), 1)] == [record]


@pytest.mark.parametrize("name", ["DescribeConfigs", "ListTransactions"])
def test_a_worker_does_without_what_it_does_not_need(route, join, send, offering, name):
    send([record := Record(route.input, b"key", b"value")])
    offering(name, None)
    with capture_logs() as events:
        assert [each.record for each in receive(join(), 1)] == [record]
    advice = f"{route.state}: the broker tells no settings; make its cleanup.policy compact"
    assert (advice in [each["event"] for each in events]) == (name == "DescribeConfigs")


def test_a_request_that_is_needed_and_missing_is_not_waited_for(cluster, unique, offering):
    offering("CreateTopics", None)
    with pytest.raises(InputError, match="the broker lacks a request"):
        create_topic(cluster, unique("new"), 1)


@pytest.mark.parametrize(
    ("least", "error", "taken"),
    [
        (600_000, PolicyViolationError, "600000"),
        (14_400_000, InvalidConfigurationError, "14400000"),
        (86_400_000, PolicyViolationError, "604800000"),  # the broker's default
    ],
)
def test_a_state_topic_is_created_where_segments_have_a_minimum(
    cluster, admin, unique, monkeypatch, least, error, taken
):
    def under_a_policy(self, topics, **options):
        [topic] = topics.values()
        if int(topic["configs"].get("segment.ms", least)) < least:
            return {"topics": [{"error_code": error.errno, "error_message": "segment.ms is low"}]}
        return create(self, topics, **options)

    create, name = KafkaAdminClient.create_topics, unique("state")
    monkeypatch.setattr(KafkaAdminClient, "create_topics", under_a_policy)
    assert create_topic(cluster, name, 1, compact=True)
    settings = settings_of(admin, [name])[name]
    assert (settings["cleanup.policy"], settings["segment.ms"]) == ("compact", taken)
