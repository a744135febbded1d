"""A worker gives back the memory that it has finished with."""

import platform
import subprocess
import sys

import pytest

from sayline.worker import loop
from sayline.worker.loop import RELEASE_SECONDS, Worker
from sayline.worker.monitoring import WorkerStatus
from tests.worker.echo import Echo
from tests.worker.memory import MemoryBroker, MemoryTransport

# Each thread stands for a client that fetches 16 MB, which is then garbage in a cycle.
CLIENTS = """
from pathlib import Path
from threading import Barrier, Thread
from sayline.worker.heap import release_memory, use_one_arena

def resident():
    return int(Path("/proc/self/status").read_text().partition("RssAnon:")[2].split()[0]) / 1e3

def fetch():
    together.wait()
    fetched = [bytearray(b"x") * 1_000_000 for _ in range(16)]
    fetched.append(fetched)
    together.wait()

use_one_arena()
bytearray(20_000_000)  # once it has freed a large block, glibc keeps the smaller ones
before, together = resident(), Barrier(4)
threads = [Thread(target=fetch) for _ in range(4)]
[each.start() for each in threads]
[each.join() for each in threads]
release_memory()
print(resident() - before)
"""


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc has these arenas")
def test_the_buffers_of_closed_clients_go_back_to_the_system():
    megabytes = float(subprocess.check_output([sys.executable, "-c", CLIENTS]))
    assert megabytes < 5


def test_a_running_worker_releases_memory_at_intervals(monkeypatch):
    now, released_at = [0], []
    monkeypatch.setattr(loop, "release_memory", lambda: released_at.append(now[0]))

    def tick_until_the_end():
        now[0] += 1
        return now[0] > 3.5 * RELEASE_SECONDS

    transport = MemoryTransport(MemoryBroker(), "in", "group")
    status = WorkerStatus(clock=lambda: now[0])
    worker = Worker(Echo(), "out", "dead")
    loop.run_until_stopped(worker, lambda: transport, status, tick_until_the_end)
    assert released_at == [RELEASE_SECONDS, 2 * RELEASE_SECONDS, 3 * RELEASE_SECONDS]
