"""The CPU and memory that one worker takes, idle and under real traffic, on a broker of its own.

It takes about four minutes, and needs Linux, Java 17 and Maven.
"""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from rig.metered import CHUNKS_A_STREAM, Reading, Traffic, Worker, acts, networks, streams, worker
from rig.processes import broker
from sayline.cli.running import run

FIRST, BACKLOG = 1_000, 5_000  # messages
IDLE_SECONDS = 20
STEADY_SECONDS = CHUNKS_A_STREAM  # so a steady rate of N is N speakers in real time
MODEST_RATE = 10

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def sizing(data: Annotated[Path, typer.Argument(help="The folder of public corpora.")]) -> None:
    traffics = acts(data), networks(data), streams(data)
    with broker() as servers:
        print("| Traffic | Load | Messages | Failed | A second | Batch | CPU ms each ", end="")
        print("| CPU | Busy | Mean latency, ms | MB |\n" + "|---" * 11 + "|")
        for traffic in traffics:
            with worker(traffic.kind, servers) as running:
                for load, before, after in _trials(traffic, running):
                    print(f"| {traffic.name} | {load} | {_cells(before, after)} |", flush=True)


def _trials(traffic: Traffic, running: Worker) -> Iterator[tuple[str, Reading, Reading]]:
    def offer(number: int, seconds: float = 0) -> tuple[Reading, Reading]:
        return running.offer(traffic.records(running.wait_for(0).taken, number), seconds)

    yield "first backlog", *offer(FIRST)
    before, after = offer(BACKLOG)
    yield "backlog", before, after
    capacity = BACKLOG / (after.cpu - before.cpu)
    yield "modest", *offer(MODEST_RATE * STEADY_SECONDS, STEADY_SECONDS)
    yield "half of capacity", *offer(int(capacity / 2) * STEADY_SECONDS, STEADY_SECONDS)
    before = running.reading()
    time.sleep(IDLE_SECONDS)
    yield "idle", before, running.reading()


def _cells(before: Reading, after: Reading) -> str:
    seconds, cpu = after.at - before.at, after.cpu - before.cpu
    messages, failed = after.taken - before.taken, after.failed - before.failed
    shares = f"{cpu / seconds:.1%} | {(after.handling - before.handling) / seconds:.1%}"
    if not messages:
        return f"0 | | | | | {shares} | | {after.resident / 1e6:.0f}"
    return (
        f"{messages:,.0f} | {failed:.0f} | {messages / seconds:,.0f}"
        f" | {messages / (after.batches - before.batches):.1f} | {1000 * cpu / messages:.2f}"
        f" | {shares} | {1000 * (after.latency - before.latency) / messages:,.0f}"
        f" | {after.resident / 1e6:.0f}"
    )


if __name__ == "__main__":
    run(app, "sizing.py")
