"""From starting a process to its first answer: the median of three, with the files cached."""

import time
from collections.abc import Iterator
from statistics import median

from rig.contenders import EXACTLY_ONCE, OURS, PYTHON, Contender
from rig.plan import Plan
from rig.processes import SAYLINE, TrialError, broker, running
from rig.tables import Row

TIMES = 3
COMMANDS = {("--help",): 0.5, ("generate", "?request(area)", "--model", "restaurant"): 1}
WORKER_SECONDS = 5


def rows(plan: Plan) -> Iterator[Row]:
    times = range(plan.sized(TIMES))
    for arguments, limit in COMMANDS.items():
        yield _row(arguments[0], median(_command(arguments, plan) for _ in times), limit)
    with broker() as servers:
        for kind in ("nlg", "punctuation"):
            seconds = median(_worker(kind, servers, plan) for _ in times)
            yield _row(f"worker {kind}", seconds, WORKER_SECONDS)


def _command(arguments: tuple[str, ...], plan: Plan) -> float:
    began = time.monotonic()
    with running(*plan.alone, SAYLINE, *arguments) as process:
        process.communicate()
        if process.returncode:
            raise TrialError(f"sayline {arguments[0]} failed")
        return time.monotonic() - began


def _worker(kind: str, servers: str, plan: Plan) -> float:
    """With its default settings, in a new group."""
    default = Contender(OURS, EXACTLY_ONCE, PYTHON)
    with default.starting(kind, servers, plan) as (_, load):
        return default.checked(load.run(rate=1, seconds=1)).percentile(100)


def _row(command: str, seconds: float, limit: float) -> Row:
    return f"`sayline {command}`", f"{seconds:.2f} s", f"At most {limit:g} s", seconds <= limit
