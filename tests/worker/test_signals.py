import signal
import subprocess
import sys

import pytest

SCRIPT = """
import signal, sys
from sayline.cli.running import catch_stop_signals
stop_asked = catch_stop_signals()
for _ in range(2):
    print(stop_asked(), flush=True)
    signal.raise_signal(int(sys.argv[1]))
"""


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGINT])
def test_the_first_signal_asks_and_the_second_ends_the_process(number):
    command = [sys.executable, "-c", SCRIPT, str(number.value)]
    process = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (process.stdout.split(), process.returncode) == (["False", "True"], -number)
