"""A worker in a process of its own, under hard caps, that tells what each message cost it."""

import json
import re
import resource
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from sayline.worker.handlers import KINDS
from sayline.worker.heap import tune_garbage_collector
from sayline.worker.logs import configure_logs
from sayline.worker.loop import Worker
from sayline.worker.settings import HandlerSettings
from sayline.worker.transport import Record
from tests.support import ROOT, missing
from tests.worker.memory import MemoryBroker, MemoryTransport

STATUS = Path("/proc/self/status")
MAX_MEGABYTES = 300
MAX_SECONDS = {"nlg": 2, "punctuation": 2, "translation": 20}
SLOW_MACHINE = 2  # a test may share its core, so it allows this many times as long

# The process dies at these, and does not take the machine with it.
_CAP_BYTES, _CAP_SECONDS = 2_000_000_000, 60


class Cost(NamedTuple):
    """`megabytes` is the most that the process has ever held."""

    seconds: float
    megabytes: float
    outcome: str
    reason: str


@contextmanager
def metered(kind, model):
    """Yield a function that gives the worker a message, and checks and returns its cost."""
    if not STATUS.exists():
        missing("Linux, to read a process's peak memory")
    command = [sys.executable, "-m", "tests.limits.meter", kind, str(model)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, cwd=ROOT, **pipes) as worker:

        def cost_of(value):
            worker.stdin.write(len(value).to_bytes(4) + value)
            worker.stdin.flush()
            line = worker.stdout.readline()
            assert line, "the worker died at its cap on memory or time"
            cost = Cost(*json.loads(line))
            assert cost.outcome != "internal", cost
            assert cost.seconds < MAX_SECONDS[kind] * SLOW_MACHINE, cost
            assert cost.megabytes < MAX_MEGABYTES, cost
            return cost

        yield cost_of


def _cost(handler, value):
    broker, outcomes = MemoryBroker(), []
    broker.write([Record("in", b"costly", value)])
    transport = MemoryTransport(broker, "in", "group")
    worker = Worker(handler, "out", "dead", observe=lambda some, _: outcomes.extend(some))
    began = time.process_time()
    _cap(resource.RLIMIT_CPU, int(began) + _CAP_SECONDS)
    worker.run(transport, transport.is_caught_up)
    seconds = time.process_time() - began
    peak = int(re.search(r"VmHWM:\s*(\d+)", STATUS.read_text())[1]) * 1024 / 1e6
    [(_, outcome, _)] = outcomes
    return Cost(seconds, peak, outcome.name, outcome.failure.message if outcome.failure else "")


def _cap(what, limit):
    resource.setrlimit(what, (limit, resource.getrlimit(what)[1]))


def _serve(kind, model):
    configure_logs("error")
    handler = KINDS[kind].load(HandlerSettings(models=(model,)))
    tune_garbage_collector()
    held = int(re.search(r"VmData:\s*(\d+)", STATUS.read_text())[1]) * 1024
    _cap(resource.RLIMIT_DATA, held + _CAP_BYTES)
    while size := sys.stdin.buffer.read(4):
        print(json.dumps(_cost(handler, sys.stdin.buffer.read(int.from_bytes(size)))), flush=True)


if __name__ == "__main__":
    _serve(*sys.argv[1:])
