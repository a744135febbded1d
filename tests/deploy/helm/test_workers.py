"""The chart's own commands, variables and probes, on real workers and a real broker."""

import json
import time
from contextlib import closing

import pytest
from kafka import KafkaProducer

from deploy.broker.launcher import HOST, free_ports
from sayline.kafka.admin import high_watermarks
from tests.brokers import PATIENCE_SECONDS, patiently
from tests.deploy.helm import chart
from tests.deploy.helm.chart import pod_of, render, spec_of
from tests.deploy.helm.pods import running
from tests.deploy.helm.queries import scraped_metrics
from tests.faults.progress import open_admin
from tests.kafka.secured import make_files, secured_broker

pytestmark = pytest.mark.deploy

PARTITIONS, BURST = 3, 200
REQUESTS = {
    "nlg": {"turn": 0, "act": "inform(name='Blue Door';food=thai;kidsallowed=no)"},
    # The worker ends these streams by writing to its input, which leaves transaction markers.
    "punctuation": {"seq": 0, "more": True, "text": "good morning are there any comments " * 8},
}


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    chart.tool("helm")
    files = tmp_path_factory.mktemp("secrets")
    make_files(files)
    with secured_broker(tmp_path_factory.mktemp("broker"), files) as broker:
        yield broker


def release(servers, security):
    [port] = free_ports(1)
    values = {
        "kafka": {"bootstrapServers": servers} | security,
        "topics": {"partitions": PARTITIONS},
        "workerDefaults": {"httpPort": port},
    }
    return render(chart.ON_LAG_AND_BUSY_FRACTION | values)


def run_job(manifests, root, secrets):
    pod = spec_of(manifests, "Job", "sayline-topics")["template"]["spec"]
    for container in pod["containers"]:
        with running(pod, container, root, secrets) as job:
            assert job.process.wait(PATIENCE_SECONDS) == 0


def running_worker(manifests, name, root, secrets):
    pod = pod_of(manifests, name)
    return running(pod, pod["containers"][0], root, secrets)


def lag(admin, trigger):
    """As KEDA has it: each partition's newest offset, less the group's commit if it has one."""
    group, topic = trigger["consumerGroup"], trigger["topic"]
    commits = admin.list_group_offsets(group)[group]
    done = sum(max(0, to.offset) for at, to in commits.items() if at.topic == topic)
    return sum(high_watermarks(admin, topic, range(PARTITIONS)).values()) - done


def overload(admin, trigger, request):
    """Send bursts until the lag is one that KEDA would act on. Return how many were sent."""
    sent = 0
    with closing(KafkaProducer(bootstrap_servers=trigger["bootstrapServers"])) as producer:
        for _ in patiently():
            for session in map(str, range(sent, sent + BURST)):
                message = json.dumps(request | {"session": session})
                producer.send(trigger["topic"], key=session.encode(), value=message.encode())
            producer.flush()
            sent += BURST
            if lag(admin, trigger) > int(trigger["lagThreshold"]):
                break
    return sent


def has_answered(samples, count):
    answered = samples['sayline_messages_total{outcome="answered"}']
    return answered >= count and samples["sayline_open_streams"] == 0


def wait_until(holds):
    for _ in patiently():
        if holds():
            return
        time.sleep(0.2)  # asking takes CPU from the worker


@pytest.mark.parametrize("name", REQUESTS)
def test_a_worker_passes_its_probes_works_off_its_lag_and_drains(broker, tmp_path, name):
    manifests = release(broker.servers["PLAINTEXT"], {})
    trigger = spec_of(manifests, "ScaledObject", f"sayline-{name}")["triggers"][0]["metadata"]
    [endpoint] = spec_of(manifests, "PodMonitor")["podMetricsEndpoints"]
    run_job(manifests, tmp_path, broker.files)
    with (
        running_worker(manifests, name, tmp_path, broker.files) as worker,
        open_admin(trigger["bootstrapServers"]) as admin,
    ):
        worker.wait_for("startupProbe")
        worker.wait_for("readinessProbe")
        wait_until(lambda: 'sayline_lag{partition="0"}' in worker.scrape(endpoint))
        assert lag(admin, trigger) == 0

        sent = overload(admin, trigger, REQUESTS[name])
        wait_until(lambda: has_answered(worker.scrape(endpoint), sent))
        wait_until(lambda: lag(admin, trigger) == 0)

        served = {each.partition("{")[0] for each in worker.scrape(endpoint)}
        assert {"sayline_lag"} < scraped_metrics(manifests) <= served
        assert worker.passes("livenessProbe")
        worker.process.terminate()
        assert worker.process.wait(PATIENCE_SECONDS) == 0


@pytest.mark.parametrize(
    ("listener", "security"),
    [("MUTUAL", chart.MUTUAL_TLS), ("SASL", {"tls": chart.CA} | chart.login())],
    ids=["mutual-tls", "sasl"],
)
def test_the_job_and_a_worker_get_in_with_what_secrets_hold(broker, tmp_path, listener, security):
    manifests = release(broker.servers[listener], security)
    run_job(manifests, tmp_path, broker.files)
    with running_worker(manifests, "nlg", tmp_path, broker.files) as worker:
        worker.wait_for("readinessProbe")
        worker.process.terminate()
        assert worker.process.wait(PATIENCE_SECONDS) == 0


def test_without_a_broker_a_worker_is_started_and_alive_but_not_ready(tmp_path):
    [closed] = free_ports(1)
    with running_worker(release(f"{HOST}:{closed}", {}), "nlg", tmp_path, None) as worker:
        worker.wait_for("startupProbe")
        readiness = worker.container["readinessProbe"]["httpGet"]
        wait_until(lambda: "no broker" in worker.get(readiness)[1])
        assert worker.passes("livenessProbe")
        assert not worker.passes("readinessProbe")
