"""Run Apache Kafka on loopback from the project's own jars. It needs Java 17 and Maven."""

import argparse
import base64
import fcntl
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Self

HOST = "127.0.0.1"
POM = Path(__file__).resolve().with_name("pom.xml")
JARS = POM.parent / "target" / "dependency"
# Below the ports that the system hands out by itself: any new connection could take one of those
# before its server has started, or while it restarts.
SPARE_PORTS = range(12_000, 16_000)
START_SECONDS = 120
STOP_SECONDS = 60


class BrokerError(Exception):
    """The broker could not be started."""


class MissingError(BrokerError):
    """This machine lacks Java, Maven or the jars."""


def fetch_jars() -> None:
    """Have Maven copy the jars, unless they are there for the present pom.xml."""
    fetched_for = JARS / "pom.xml"
    with POM.open("rb") as pom:
        fcntl.flock(pom, fcntl.LOCK_EX)  # or two brokers would clear each other's jars
        if fetched_for.exists() and fetched_for.read_bytes() == pom.read():
            return
        shutil.rmtree(JARS, ignore_errors=True)
        print("Fetching Kafka's jars with Maven", file=sys.stderr)
        command = [_program("mvn", "Maven"), "-B", "-f", str(POM), "dependency:copy-dependencies"]
        maven = _run(command)
        if maven.returncode:
            raise MissingError(f"Kafka's jars, which Maven could not fetch:\n{_tail(maven.stdout)}")
        shutil.copyfile(POM, fetched_for)


def free_ports(count: int) -> list[int]:
    """Ports that nothing listens on, and that no other call gets while this process lives."""
    ports = list(islice(filter(_claim, SPARE_PORTS), count))
    if len(ports) < count:
        raise BrokerError(f"no port from {SPARE_PORTS[0]} to {SPARE_PORTS[-1]} is free")
    return ports


def single_node(port: int, controller_port: int) -> dict[str, str]:
    """The properties of a cluster of one. Group and transaction limits keep their defaults."""
    return {
        "node.id": "1",
        "process.roles": "broker,controller",
        "listeners": f"PLAINTEXT://{HOST}:{port},CONTROLLER://{HOST}:{controller_port}",
        "advertised.listeners": f"PLAINTEXT://{HOST}:{port}",
        "controller.listener.names": "CONTROLLER",
        "controller.quorum.voters": f"1@{HOST}:{controller_port}",
        "offsets.topic.replication.factor": "1",
        "transaction.state.log.replication.factor": "1",
        "transaction.state.log.min.isr": "1",
        # The rest only make the first group quick to form.
        "offsets.topic.num.partitions": "1",
        "transaction.state.log.num.partitions": "1",
        "group.initial.rebalance.delay.ms": "0",
    }


def new_cluster_id() -> str:
    return base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")


class Node:
    """One Kafka process. Its data and log are in `folder`, so it can stop and start again.

    Each of `scram_users` is written as `SCRAM-SHA-512=[name=NAME,password=PASSWORD]`.
    """

    def __init__(
        self,
        folder: Path,
        properties: Mapping[str, str],
        cluster_id: str,
        scram_users: Sequence[str] = (),
    ) -> None:
        self._java = [_program("java", "Java 17"), "-Xmx512m", "-cp", str(JARS / "*")]
        fetch_jars()
        self.log = folder / "kafka.log"
        self._config = folder / "server.properties"
        lines = {**properties, "log.dirs": (folder / "data").as_posix()}.items()
        self._config.write_text("".join(f"{name}={value}\n" for name, value in lines))
        arguments = ["format", f"--cluster-id={cluster_id}", f"--config={self._config}"]
        arguments += [f"--add-scram={user}" for user in scram_users]
        storage = _run([*self._java, "kafka.tools.StorageTool", *arguments])
        if storage.returncode:
            raise BrokerError(f"Kafka could not format its storage:\n{_tail(storage.stdout)}")

    def start(self) -> None:
        """Launch the process without waiting: a node of several is ready only with its quorum."""
        with self.log.open("w") as log:
            command = [*self._java, "kafka.Kafka", str(self._config)]
            self.process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT)

    def wait_until_ready(self) -> None:
        deadline = time.monotonic() + START_SECONDS
        while "Kafka Server started" not in (log := self.log.read_text(errors="replace")):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.stop()
                raise BrokerError(f"Kafka did not start:\n{_tail(log)}")
            time.sleep(0.1)

    def stop(self) -> None:
        self.process.terminate()
        try:
            self.process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()


def serve(port: int) -> None:
    """Run a single node until it is interrupted, then discard its data."""
    try:
        with socket.create_server((HOST, port)):
            [controller_port] = free_ports(1)
    except (OSError, OverflowError):
        raise BrokerError(
            f"cannot listen on {HOST}:{port}; free that port, or run: python3 {__file__} --port N"
        ) from None
    with (
        tempfile.TemporaryDirectory(prefix="sayline-broker-") as folder,
        Node(Path(folder), single_node(port, controller_port), new_cluster_id()) as node,
    ):
        node.wait_until_ready()
        print(f"Kafka is ready on {HOST}:{port}; Ctrl-C stops it. Its log: {node.log}", flush=True)
        node.process.wait()
        raise BrokerError(f"Kafka ended:\n{_tail(node.log.read_text(errors='replace'))}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=9092, help="default: %(default)s")
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that Java stops, and its data goes
        signal.signal(number, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt):
            serve(parser.parse_args().port)
    except MissingError as error:
        sys.exit(f"broker: needs {error}")
    except BrokerError as error:
        sys.exit(f"broker: {error}")


def _claim(port: int) -> bool:
    """Hold the UDP port of that number: every process sees it, and the TCP port stays free."""
    with socket.socket(type=socket.SOCK_DGRAM) as claim:
        try:
            claim.bind((HOST, port))
            socket.create_server((HOST, port)).close()
        except OSError:
            return False
        claim.detach()  # open until this process ends
        return True


def _program(command: str, name: str) -> str:
    if path := shutil.which(command):
        return path
    raise MissingError(f"{name}: install it, so that `{command}` is on the PATH")


def _run(command: list[str]) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, timeout=600
    )


def _tail(log: str) -> str:
    return "\n".join(log.splitlines()[-20:])


if __name__ == "__main__":
    main()
