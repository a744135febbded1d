"""Workers as processes, under load, on a real broker. `pytest -rP` shows the pauses.

With SAYLINE_CLIENT=librdkafka, every case runs on that client.
"""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import pytest

from tests.brokers import running_broker
from tests.faults import faults
from tests.faults.deployment import Deployment
from tests.faults.three_brokers import group_coordinator, three_brokers
from tests.faults.traps import Moment
from tests.faults.verifier import Errors

STREAMS = ("punctuation", "exactly-once")
ACTS = ("nlg", "exactly-once")
ACTS_AT_LEAST_ONCE = ("nlg", "at-least-once")
BOTH_DELIVERIES = (STREAMS, ACTS_AT_LEAST_ONCE)


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with running_broker(tmp_path_factory.mktemp("broker")) as node_and_servers:
        yield node_and_servers


@pytest.fixture
def servers(broker):
    return broker[1]


@pytest.fixture
def deploy(servers, tmp_path):
    with ExitStack() as stack:

        def deploy(*setups, workers=3, **options):
            deployments = [
                stack.enter_context(Deployment(servers, tmp_path, *setup, **options))
                for setup in setups
            ]
            side_by_side(deployments, Deployment.start, workers)
            return deployments

        yield deploy


def side_by_side(deployments, action, *arguments):
    """Most of a fault is waiting, which deployments may as well do together."""
    with ThreadPoolExecutor() as pool:
        return list(pool.map(lambda each: action(each, *arguments), deployments))


def suffer(deployments, fault, *arguments):
    def measured(deployment):
        with deployment.measuring(" ".join([fault.__name__, *map(str, arguments)])):
            return fault(deployment, *arguments)

    return side_by_side(deployments, measured)


def assert_promises_kept(deployments):
    verdicts = side_by_side(deployments, Deployment.finish)
    for deployment, verdict in zip(deployments, verdicts, strict=True):
        pauses = {fault: round(max(waits), 1) for fault, waits in deployment.pauses.items()}
        print(deployment.kind, deployment.delivery, verdict, "longest pauses:", pauses)
        errors = verdict.errors
        if deployment.delivery == "at-least-once":
            errors = replace(errors, repeated=0)
        assert verdict.answers > 0
        assert errors == Errors()
    return verdicts


def test_a_kill_inside_a_transaction_loses_and_repeats_nothing(deploy):
    deployments = deploy(STREAMS)
    suffer(deployments, faults.kill, Moment.COMMITTING)
    assert_promises_kept(deployments)


@pytest.mark.slow
def test_a_kill_between_write_and_commit_repeats_only_under_at_least_once(deploy):
    deployments = deploy(ACTS, ACTS_AT_LEAST_ONCE)
    suffer(deployments, faults.kill, Moment.WRITTEN)
    _, at_least_once = assert_promises_kept(deployments)
    assert at_least_once.errors.repeated > 0


@pytest.mark.slow
def test_a_kill_at_any_moment_and_then_a_clean_stop_lose_nothing(deploy):
    deployments = deploy(*BOTH_DELIVERIES)
    suffer(deployments, faults.kill)
    suffer(deployments, faults.terminate)
    assert_promises_kept(deployments)


@pytest.mark.slow
@pytest.mark.parametrize("moment", [None, *Moment])
def test_a_worker_that_wakes_after_its_session_timed_out_does_no_harm(deploy, moment):
    deployments = deploy(*BOTH_DELIVERIES)
    suffer(deployments, faults.freeze, moment)
    assert_promises_kept(deployments)


@pytest.mark.slow
def test_scaling_from_one_to_three_and_back_loses_nothing(deploy):
    deployments = deploy(*BOTH_DELIVERIES, workers=1)
    suffer(deployments, Deployment.scale, 3)
    suffer(deployments, Deployment.scale, 1)
    assert_promises_kept(deployments)


@pytest.mark.slow
def test_workers_serve_again_after_a_quiet_spell_longer_than_the_session_timeout(deploy):
    deployments = deploy(*BOTH_DELIVERIES)
    suffer(deployments, faults.fall_quiet)
    assert_promises_kept(deployments)


@pytest.mark.slow
def test_each_poison_message_becomes_a_dead_letter_and_holds_up_nothing(deploy):
    deployments = deploy(*BOTH_DELIVERIES)
    sent = suffer(deployments, faults.poison)
    assert [verdict.dead_letters for verdict in assert_promises_kept(deployments)] == sent


@pytest.mark.slow
def test_a_restart_of_the_broker_in_mid_commit_loses_nothing(deploy, broker):
    node, _ = broker
    first, second = deployments = deploy(*BOTH_DELIVERIES)
    with first.measuring("restart"), second.measuring("restart"):
        faults.restart_broker(node, deployments)
    assert_promises_kept(deployments)


@pytest.mark.slow
def test_the_verifier_finds_losses_when_the_commit_is_moved_before_the_write(deploy):
    deployments = deploy(ACTS, ACTS_AT_LEAST_ONCE, mutant=True)
    side_by_side(deployments, faults.kill, Moment.HANDLED)
    for verdict in side_by_side(deployments, Deployment.finish):
        assert verdict.errors.lost > 0


@pytest.mark.slow
class TestLibrdkafka:
    def test_freezes_at_each_moment_and_a_kill_lose_nothing(self, deploy):
        deployments = deploy(*BOTH_DELIVERIES, client="librdkafka")
        for moment in Moment:
            suffer(deployments, faults.freeze, moment)
        suffer(deployments, faults.kill, Moment.COMMITTING)
        assert_promises_kept(deployments)

    def test_poison_and_a_restart_of_the_broker_lose_nothing(self, deploy, broker):
        deployments = deploy(*BOTH_DELIVERIES, client="librdkafka", workers=2)
        sent = suffer(deployments, faults.poison)
        faults.restart_broker(broker[0], deployments)
        assert [verdict.dead_letters for verdict in assert_promises_kept(deployments)] == sent

    def test_a_rolling_switch_to_it_and_back_loses_nothing(self, deploy):
        deployments = deploy(STREAMS, client="kafka-python", workers=2)
        for client in ("librdkafka", "kafka-python"):
            suffer(deployments, faults.switch_client, client)
        assert_promises_kept(deployments)


@pytest.mark.slow
class TestThreeBrokers:
    @pytest.fixture
    def broker(self, tmp_path):
        with three_brokers(tmp_path) as nodes_and_servers:
            yield nodes_and_servers

    def test_the_loss_of_one_broker_and_then_of_a_worker_loses_nothing(self, deploy, broker):
        nodes, servers = broker
        first, second = deployments = deploy(*BOTH_DELIVERIES)
        with first.measuring("loss"), second.measuring("loss"):
            nodes[group_coordinator(servers)].process.kill()
        side_by_side(deployments, Deployment.wait_for_group)
        before = {worker.log: len(worker.log.read_text()) for worker in first.workers}
        suffer(deployments, faults.kill, Moment.COMMITTING)
        assert_promises_kept(deployments)
        since = "".join(log.read_text()[start:] for log, start in before.items())
        # Fencing asks each broker, and the coordinator, and must have forgotten the lost one.
        assert "former members' transactions: KafkaConnectionError" not in since

    def test_a_clean_restart_of_the_coordinator_under_running_workers_loses_nothing(
        self, deploy, broker
    ):
        nodes, servers = broker
        first, second = deployments = deploy(*BOTH_DELIVERIES)
        node = nodes[group_coordinator(servers)]
        with first.measuring("restart"), second.measuring("restart"):
            node.stop()
            node.start()
            node.wait_until_ready()
        assert_promises_kept(deployments)
