"""The Compose file as Compose reads it, and its services as plain processes on loopback."""

import json
import os
import re
import shutil
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from deploy.broker.launcher import HOST, POM, MissingError, Node, free_ports, new_cluster_id
from sayline.worker.handlers import KINDS
from tests.brokers import patiently
from tests.deploy.calls import generate
from tests.support import BIN, ROOT, missing, run

pytestmark = pytest.mark.deploy

WORKERS = ["nlg", "punctuation"]
TOKEN = "a-token-from-the-shell"
REQUESTS = {
    "nlg": {"session": "call-1", "turn": 0, "act": "inform(name='Blue Door';food=thai)"},
    "punctuation": {"session": "call-1", "text": "is the blue door open"},
}


def read_services(*flags, **variables):
    """The services that Compose would start, given these flags and variables."""
    compose = shutil.which("docker-compose")
    if not compose:
        missing("docker-compose: run `make check-deploy`")
    done = subprocess.run(
        [compose, *flags, "config", "--format", "json"],
        cwd=ROOT / "deploy",
        env=os.environ | variables,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)["services"]


@pytest.fixture(scope="module")
def services():
    return read_services("--profile", "server", SAYLINE_TOKEN=TOKEN)


def test_the_server_starts_only_when_asked_for_so_the_workers_need_no_token():
    assert read_services().keys() == {"kafka", "topics", *WORKERS}


def test_ports_are_published_on_loopback_only(services):
    ports = [port for service in services.values() for port in service.get("ports", [])]
    published = [(port["host_ip"], port["published"]) for port in ports]
    assert published == [(HOST, "9092"), (HOST, "8000")]


def test_the_broker_is_the_release_that_the_tests_run(services):
    image, version = services["kafka"]["image"].split(":")
    assert image == "apache/kafka"
    assert f"<version>{version}</version>" in POM.read_text()


@pytest.mark.parametrize("name", ["topics", "server", *WORKERS])
def test_our_services_run_the_dockerfile_on_a_read_only_root(services, name):
    build = services[name]["build"]
    assert Path(build["context"]) == ROOT
    assert (ROOT / build["dockerfile"]).is_file()
    assert services[name]["read_only"]


@pytest.mark.parametrize("name", WORKERS)
def test_a_worker_can_be_scaled(services, name):
    assert not services[name].keys() & {"container_name", "ports"}


def test_the_broker_comes_first_then_the_topics_then_the_workers(services):
    assert services["topics"]["depends_on"]["kafka"]["condition"] == "service_healthy"
    conditions = {services[name]["depends_on"]["topics"]["condition"] for name in WORKERS}
    assert conditions == {"service_completed_successfully"}


def on_loopback(service, ports):
    """The service with each of its addresses, and a bare port, moved to this machine."""
    text = re.sub(r"(?<=://):|\bkafka:(?=\d)", f"{HOST}:", json.dumps(service))
    text = text.replace("0.0.0.0", HOST)
    return json.loads(re.sub(r'(?<=[:"])\d+\b', lambda old: ports.get(old[0], old[0]), text))


def new_ports(*old):
    return dict(zip(old, map(str, free_ports(len(old))), strict=True))


def broker(service, folder):
    """The official image reads KAFKA_NODE_ID as node.id, and so on."""
    properties = {
        name.removeprefix("KAFKA_").lower().replace("_", "."): value
        for name, value in service["environment"].items()
    }
    try:
        return Node(folder, properties, new_cluster_id())
    except MissingError as error:
        missing(error)


def start(service):
    environment = os.environ | service["environment"]
    return subprocess.Popen([BIN / "sayline", *service["command"]], env=environment)


def is_healthy(service):
    _, program, *arguments = service["healthcheck"]["test"]
    return run(program, *arguments).returncode == 0


def wait_until_healthy(service, process):
    for _ in patiently():
        assert process.poll() is None
        if is_healthy(service):
            return


def ask(kind, request, servers):
    flags = "--bootstrap-servers", servers
    run("sayline", "send", kind.input_topic, *flags, stdin=json.dumps(request), check=True)
    return json.loads(run("sayline", "tail", kind.output_topic, "--count", 1, *flags).stdout)


def test_a_client_on_the_host_is_answered_by_both_workers(services, tmp_path):
    [published] = services["kafka"]["ports"]
    ports = new_ports(str(published["target"]), "19092", "29092")
    with broker(on_loopback(services["kafka"], ports), tmp_path) as node, ExitStack() as workers:
        node.wait_until_ready()
        assert start(on_loopback(services["topics"], ports)).wait() == 0
        for name in WORKERS:
            service = on_loopback(services[name], ports | new_ports("8080"))
            assert not is_healthy(service)
            worker = workers.enter_context(start(service))
            workers.callback(worker.terminate)
            wait_until_healthy(service, worker)
            answer = ask(KINDS[name], REQUESTS[name], f"{HOST}:{ports[published['published']]}")
            assert "blue door" in answer["text"].lower()


def test_the_server_answers_on_its_published_port_with_the_shells_token_and_no_broker(services):
    [published] = services["server"]["ports"]
    [port] = free_ports(1)
    service = on_loopback(services["server"], {str(published["target"]): str(port)})
    assert "depends_on" not in service
    with start(service) as server:
        try:
            wait_until_healthy(service, server)
            assert generate(port, "another")[0] == 401
            assert "area" in generate(port, TOKEN)[1]["text"]
        finally:
            server.terminate()
