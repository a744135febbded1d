import os
import signal
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from deploy.broker import launcher
from sayline.kafka.admin import create_topic
from sayline.kafka.config import Cluster
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.reader import read_topic
from sayline.worker.transport import Record
from tests.brokers import running_broker
from tests.support import ROOT, missing


def launch(port, **options):
    command = [sys.executable, launcher.__file__, "--port", str(port)]
    return subprocess.run(command, capture_output=True, text=True, timeout=60, **options)


def test_no_free_port_is_given_twice_or_to_another_process():
    ours = launcher.free_ports(20) + launcher.free_ports(20)
    code = "from deploy.broker.launcher import free_ports; print(*free_ports(20))"
    theirs = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, timeout=60).split()
    assert len({*ours, *map(int, theirs)}) == 60


def test_a_free_port_is_below_those_that_the_system_hands_out():
    [port] = launcher.free_ports(1)
    with (
        socket.create_server((launcher.HOST, port)) as server,
        socket.create_connection(server.getsockname()) as client,
    ):
        assert client.getsockname()[1] > launcher.SPARE_PORTS[-1] >= port


def test_a_port_with_a_listener_is_not_free(monkeypatch):
    with socket.create_server((launcher.HOST, 0)) as server:
        port = server.getsockname()[1]
        monkeypatch.setattr(launcher, "SPARE_PORTS", range(port, port + 1))
        with pytest.raises(launcher.BrokerError, match=f"no port from {port}"):
            launcher.free_ports(1)


def test_a_port_in_use_is_named():
    with socket.create_server((launcher.HOST, 0)) as server:
        port = server.getsockname()[1]
        result = launch(port)
    assert result.returncode == 1
    assert result.stderr.startswith(f"broker: cannot listen on {launcher.HOST}:{port}")
    assert f"{launcher.__file__} --port" in result.stderr


def test_brokers_that_start_together_fetch_the_jars_once(tmp_path, monkeypatch):
    jars, runs, maven = tmp_path / "jars", tmp_path / "runs", tmp_path / "mvn"
    maven.write_text(f'#!/bin/sh\necho run >> "{runs}"; sleep 0.3; mkdir -p "{jars}"\n')
    maven.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(launcher, "JARS", jars)
    with ThreadPoolExecutor() as pool:
        for fetch in [pool.submit(launcher.fetch_jars) for _ in range(4)]:
            fetch.result()
    assert runs.read_text() == "run\n"


def test_missing_java_is_named(tmp_path):
    result = launch(*launcher.free_ports(1), env={"PATH": str(tmp_path)})
    assert result.returncode == 1
    assert result.stderr.startswith("broker: needs Java 17")


@pytest.mark.slow
def test_closing_the_terminal_discards_the_data(tmp_path):
    command = [sys.executable, launcher.__file__, "--port", str(*launcher.free_ports(1))]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as broker:
        if not broker.stdout.readline():
            missing("a broker that starts: see the captured standard error")
        assert list(tmp_path.iterdir())
        broker.send_signal(signal.SIGHUP)
    assert (broker.returncode, list(tmp_path.iterdir())) == (0, [])


@pytest.mark.slow
def test_a_restarted_node_keeps_its_records(tmp_path):
    with running_broker(tmp_path) as (node, servers):
        cluster, record = Cluster(servers), Record("kept", b"key", b"value")
        create_topic(cluster, "kept", partitions=1)
        with closing(KafkaPythonProducer(cluster)) as writer:
            writer.write([record])
        node.stop()
        node.start()
        node.wait_until_ready()
        assert [each.record for each in read_topic(cluster, "kept", follow=False)] == [record]
