"""The probes and the metrics, on a clock that the tests set."""

import logging
from dataclasses import replace

import pytest
from structlog.testing import capture_logs

from deploy.broker.launcher import HOST, free_ports
from sayline.worker import loop
from sayline.worker.handlers import NlgHandler
from sayline.worker.logs import _Seldom
from sayline.worker.loop import Worker
from sayline.worker.monitoring import Metrics, WorkerStatus, serving_endpoints
from sayline.worker.settings import SILENT_SECONDS, STUCK_SECONDS, HandlerSettings
from sayline.worker.transport import UnreachableError, record_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest
from tests.support import get
from tests.worker.echo import Echo, say
from tests.worker.memory import MemoryTransport
from tests.worker.test_loop import TRACEPARENT, broker_with, drain


class Clock:
    now = 0

    def __call__(self):
        return self.now


@pytest.fixture
def status():
    return WorkerStatus(Clock())


@pytest.fixture
def port(status):
    [port] = free_ports(1)
    with serving_endpoints(HOST, port, status, Metrics(status)):
        yield port


def test_ready_takes_a_warm_model_and_a_recent_answer_from_a_broker(status, port):
    status.answered_at = 0
    assert get(port, "/readyz") == (503, "the model is not warm yet\n")
    status.models, status.clock.now = ("echo",), SILENT_SECONDS
    assert get(port, "/readyz")[0] == 200
    status.clock.now += 1
    assert (get(port, "/readyz")[0], get(port, "/healthz")[0]) == (503, 200)


def test_health_fails_when_the_loop_is_stuck(status, port):
    status.clock.now = STUCK_SECONDS + 1
    assert (get(port, "/healthz")[0], get(port, "/other")[0]) == (503, 404)


def test_a_port_in_use_is_named(status, port):
    with pytest.raises(InputError, match="--http-port"):
        serving_endpoints(HOST, port, status, Metrics(status)).__enter__()


def test_an_outage_is_waited_out_in_good_health(status, monkeypatch):
    monkeypatch.setattr(loop, "RETRY_SECONDS", 0)
    broker, health = broker_with([say(0)]), []

    def connect():
        status.clock.now += STUCK_SECONDS / 2
        health.append(status.why_unhealthy())
        if len(health) < 5:
            raise UnreachableError
        return MemoryTransport(broker, "in", "group")

    loop.run_until_stopped(
        Worker(Echo(), "out", "dead"), connect, status, lambda: broker.topics["out"]
    )
    assert health == [None] * 5


def test_messages_are_counted_by_outcome_and_sentences_by_source(status):
    metrics = Metrics(status)
    acts = ["?request(area)", "inform(parking=secret)"]
    records = [record_of(ActRequest(session="caller", turn=0, act=act), "in") for act in acts]
    handler = NlgHandler.load(HandlerSettings(("restaurant",)))
    drain(broker_with([*records, say(0)]), handler, observe=metrics.observe)
    value = metrics.registry.get_sample_value
    outcomes = ["answered", "invalid", "internal"]
    assert [value("sayline_messages_total", {"outcome": each}) for each in outcomes] == [2, 1, 0]
    assert value("sayline_responses_total", {"source": "template"}) == 1
    assert (value("sayline_batch_size_sum"), value("sayline_latency_seconds_count")) == (3, 3)


def test_the_busy_fraction_follows_the_share_of_time_in_the_handler(status):
    metrics, batches = Metrics(status), []
    drain(broker_with([say(0)]), observe=lambda outcomes, _: batches.append(outcomes))
    for _ in range(1_000):
        status.clock.now += 0.1
        metrics.observe(batches[0], 0.03)
    assert metrics.registry.get_sample_value("sayline_busy_fraction") == pytest.approx(0.3, 0.01)
    status.clock.now += 60
    assert metrics.registry.get_sample_value("sayline_busy_fraction") < 0.01


def test_a_traced_message_is_logged_with_its_trace(status):
    traced = replace(say(0), headers=(("traceparent", TRACEPARENT),))
    transport = MemoryTransport(broker_with([traced]), "in", "group")
    with capture_logs() as events:
        loop.run_until_stopped(
            Worker(Echo(), "out", "dead"), lambda: transport, status, transport.is_caught_up
        )
    traces = [(each["log_level"], each["traceparent"]) for each in events if "offset" in each]
    assert traces == [("info", TRACEPARENT.decode())]


def test_a_library_repeats_itself_only_now_and_then():
    seldom = _Seldom()
    records = [logging.makeLogRecord({"name": "kafka", "created": at}) for at in range(61)]
    assert [each.created for each in records if seldom.filter(each)] == [0, 30, 60]
