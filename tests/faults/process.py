"""One worker, as a process that can be signalled."""

import os
import signal
import subprocess
import sys
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from deploy.broker.launcher import HOST, free_ports
from tests.brokers import PATIENCE_SECONDS, patiently
from tests.faults.traps import trap_file
from tests.support import ROOT


class WorkerProcess:
    """Its log and its traps are in `folder`."""

    def __init__(self, folder, arguments):
        folder.mkdir()
        self.log = folder / "worker.log"
        [self._port] = free_ports(1)
        command = [sys.executable, "-m", "tests.faults.traps", folder, *arguments]
        with self.log.open("w") as log:
            self._process = subprocess.Popen(
                [*command, f"--http-port={self._port}"], cwd=ROOT, stderr=log
            )

    def check_alive(self):
        assert self._process.poll() is None, f"a worker exited by itself: {self._last_words()}"

    def send(self, number, moment=None):
        """Kill or freeze it, now or when it next comes to `moment`, and wait until it is so."""
        self.check_alive()
        if moment:
            trap_file(self.log.parent, moment, number).touch()
        else:
            self._process.send_signal(number)
        for _ in patiently():
            # WNOWAIT leaves the exit status for Popen to collect.
            changes = os.WEXITED | os.WSTOPPED | os.WNOHANG | os.WNOWAIT
            if change := os.waitid(os.P_PID, self._process.pid, changes):
                assert change.si_status == number, self._last_words()
                return

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)

    def terminate(self):
        self.check_alive()
        self._process.terminate()
        assert self._process.wait(PATIENCE_SECONDS) == 0, self._last_words()

    def close(self):
        self._process.kill()
        self._process.wait()

    def resident_bytes(self):
        url = f"http://{HOST}:{self._port}/metrics"
        with build_opener(ProxyHandler({})).open(url, timeout=PATIENCE_SECONDS) as page:
            families = text_string_to_metric_families(page.read().decode())
        [memory] = (each for each in families if each.name == "process_resident_memory_bytes")
        return memory.samples[0].value

    def _last_words(self):
        return "\n".join([f"{self.log} ends:", *self.log.read_text().splitlines()[-20:]])
