"""Starting the processes of a benchmark, and ending them with it."""

import os
import signal
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[2] / "deploy/broker"))  # it is not installed

import launcher

HOST = launcher.HOST
SAYLINE = Path(sys.executable).with_name("sayline")
BENCHMARKS = Path(__file__).resolve().parent.parent
STOP_SECONDS = 90

Process = subprocess.Popen[bytes]


class TrialError(Exception):
    """A measurement could not be made."""


@dataclass(frozen=True)
class Plan:
    """The settings of a run.

    `peers` is the Python that has FastStream and Quix Streams. `core` is the CPU core that is
    reserved for the process under test.
    """

    data: Path
    peers: Path
    core: int
    quick: bool

    @property
    def alone(self) -> list[str]:
        """The prefix that makes a command run on the reserved core."""
        return ["taskset", "--cpu-list", str(self.core)]

    def sized(self, amount: int) -> int:
        """Return the amount, or a tenth of it in a quick run."""
        return max(1, amount // 10) if self.quick else amount


@contextmanager
def broker() -> Iterator[str]:
    """Yield the address of a new broker that has the default topics."""
    port = free_port()
    servers = f"{HOST}:{port}"
    with running(sys.executable, launcher.__file__, "--port", port) as node:
        if not node.stdout or not node.stdout.readline():
            raise TrialError("the broker did not start")
        with running(SAYLINE, "topics", "create", "--bootstrap-servers", servers) as creating:
            if creating.wait():
                raise TrialError("the topics could not be created")
        yield servers


@contextmanager
def running(*command: object) -> Iterator[Process]:
    """Run a command for a `with` block, and end it afterwards."""
    # Leave out the caller's SAYLINE_* variables, which would change a worker's settings.
    environment = {name: value for name, value in os.environ.items() if "SAYLINE_" not in name}
    environment["OMP_NUM_THREADS"] = "1"  # as in the image
    arguments = [*map(str, command)]
    with Process(arguments, cwd=BENCHMARKS, env=environment, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.send_signal(signal.SIGCONT)  # a stopped process would never end
            try:
                process.wait(STOP_SECONDS)
            finally:
                process.kill()


@contextmanager
def paused(process: Process) -> Iterator[None]:
    """Stop a process for a `with` block, so that a backlog builds up behind a warm loop."""
    process.send_signal(signal.SIGSTOP)
    yield
    process.send_signal(signal.SIGCONT)


def free_port() -> int:
    [port] = launcher.free_ports(1)
    return port
