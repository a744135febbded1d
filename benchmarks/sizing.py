"""How a worker's CPU and latency follow its load, and what the chart's autoscaler makes of that.

It measures one worker on one core, and then simulates the autoscaler from those figures. It takes
about eight minutes, and needs two quiet cores, Linux, Helm, Java 17 and Maven.
"""

import math
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer
from matplotlib.figure import Figure

from rig.autoscaler import Autoscaler, day_of_load
from rig.metered import CHUNKS_A_STREAM, Reading, Traffic, Worker, acts, networks, streams, worker
from rig.processes import broker
from sayline.cli.running import run
from tables import table

FIRST, BACKLOG = 1_000, 5_000  # messages
SECONDS = CHUNKS_A_STREAM  # at each rate; a steady rate of N is then N speakers in real time
LONG_STREAMS, LONG_STREAM_SECONDS = 500, 60
LOW_RATES = 10, 100
LOADS = 100, 1_000, 10_000  # messages a second, on all replicas together
QUIET = "--log-level", "warning"
LATENCY_BOUND = {"nlg": 0.1, "punctuation": 0.25}

app = typer.Typer(add_completion=False)


@dataclass(frozen=True)
class Trial:
    """A worker's counters before and after some load."""

    before: Reading
    after: Reading

    @property
    def messages(self) -> int:
        return self.after.taken - self.before.taken

    @property
    def cpu_seconds(self) -> float:
        return self.after.cpu - self.before.cpu

    @property
    def batches(self) -> float:
        return self.after.batches - self.before.batches

    def share_within(self, seconds: float) -> float:
        """Return the share of messages that were committed this soon after they were sent."""
        counts = [each.latencies for each in (self.before, self.after)]
        return (counts[1][seconds] - counts[0][seconds]) / (
            counts[1][math.inf] - counts[0][math.inf]
        )

    @property
    def mean_latency(self) -> float:
        return (self.after.latency - self.before.latency) / self.messages


@dataclass(frozen=True)
class Curve:
    """One kind of traffic, by messages a second: with the default pace, and with none."""

    traffic: Traffic
    idle_cpu: float
    first: Trial
    backlog: Trial
    paced: dict[int, Trial]
    unpaced: dict[int, Trial]

    @property
    def capacity(self) -> float:
        return self.backlog.messages / self.backlog.cpu_seconds

    @property
    def half_capacity(self) -> int:
        return sorted(self.paced)[-2]

    def cpu(self, rate: float) -> float:
        """Return the cores that a worker uses at this rate, by straight lines between trials."""
        points = {0: self.idle_cpu, self.capacity: 1.0}
        points |= {at: trial.cpu_seconds / SECONDS for at, trial in self.paced.items()}
        rates = sorted(points)
        return float(np.interp(rate, rates, [points[each] for each in rates]))

    def replicas_needed(self, load: float) -> int:
        """Return the replicas by the sizing method, which plans for half of each core."""
        return math.ceil(load / (self.capacity / 2))


@app.command(help=__doc__)
def sizing(
    data: Annotated[Path, typer.Argument(help="The folder of public corpora.")],
    plot: Annotated[Path | None, typer.Option(help="Draw the curves and a day here.")] = None,
) -> None:
    cores = sorted(os.sched_getaffinity(0))
    autoscalers = {kind: Autoscaler.of_chart(kind) for kind in LATENCY_BOUND}
    os.sched_setaffinity(0, {cores[0]})  # the broker inherits it
    alone = ["taskset", "--cpu-list", str(cores[-1])]
    with broker() as servers:
        curves = [_measure(each(data), servers, alone) for each in (acts, networks, streams)]
        long_chunk = _long_streams(curves[-1].traffic, servers, alone)
    print(_trials_table(curves), _sizing_table(curves), sep="\n\n", end="\n\n")
    print(f"Streams of {LONG_STREAM_SECONDS} s: {1000 * long_chunk:.2f} ms in a backlog\n")
    print(_settling_table(curves, autoscalers))
    if plot:
        _draw(curves, autoscalers).savefig(plot, dpi=90)


def _measure(traffic: Traffic, servers: str, alone: Sequence[str]) -> Curve:
    sent = 0

    def offer(running: Worker, number: int, seconds: float = 0) -> Trial:
        nonlocal sent
        if seconds:
            before, during, after = traffic.steady(sent, number)
        else:
            before, during, after = [], traffic.records(sent, number), []
        running.offer(before)
        trial = Trial(*running.offer(during, seconds))
        if running.offer(after)[1].failed:
            raise SystemExit(f"{traffic.name}: the worker refused messages")
        sent += 2 * number
        return trial

    with worker(traffic.kind, servers, *QUIET, on=alone) as running:
        first, backlog = offer(running, FIRST), offer(running, BACKLOG)
        capacity = BACKLOG / backlog.cpu_seconds
        rates = [*LOW_RATES, *(int(capacity * share) for share in (0.25, 0.5, 0.7))]
        paced = {rate: offer(running, rate * SECONDS, SECONDS) for rate in rates}
        before = running.reading()
        time.sleep(SECONDS)
        idle_cpu = (running.reading().cpu - before.cpu) / SECONDS
    with worker(traffic.kind, servers, *QUIET, "--batch-interval", 0, on=alone) as running:
        offer(running, FIRST)
        unpaced = {
            rate: offer(running, rate * SECONDS, SECONDS) for rate in (*LOW_RATES, rates[-2])
        }
    return Curve(traffic, idle_cpu, first, backlog, paced, unpaced)


def _long_streams(traffic: Traffic, servers: str, alone: Sequence[str]) -> float:
    """Return the CPU seconds for a chunk of a long stream, which has more words behind it."""
    long = replace(traffic, length=LONG_STREAM_SECONDS)
    with worker(traffic.kind, servers, *QUIET, on=alone) as running:
        trial = Trial(*running.offer(long.records(0, LONG_STREAMS * long.length)))
    if trial.after.failed:
        raise SystemExit("long streams: the worker refused messages")
    return trial.cpu_seconds / trial.messages


def _trials_table(curves: Sequence[Curve]) -> str:
    heads = ["Traffic", "Paced", "A second", "Batch", "CPU", "Mean latency, ms", "In time", "MB"]
    rows = (
        [
            curve.traffic.name,
            paced,
            f"{rate:,}",
            f"{trial.messages / trial.batches:.1f}",
            f"{trial.cpu_seconds / SECONDS:.0%}",
            f"{1000 * trial.mean_latency:,.0f}",
            f"{trial.share_within(LATENCY_BOUND[curve.traffic.kind]):.1%}",
            f"{trial.after.resident / 1e6:.0f}",
        ]
        for curve in curves
        for paced, trials in (("yes", curve.paced), ("no", curve.unpaced))
        for rate, trial in trials.items()
    )
    return table(heads, rows)


def _sizing_table(curves: Sequence[Curve]) -> str:
    rows = (
        [
            curve.traffic.name,
            f"{curve.idle_cpu:.1%}",
            f"{1000 / curve.capacity:.2f}",
            f"{1000 * curve.first.cpu_seconds / curve.first.messages:.2f}",
            f"{curve.half_capacity:,}",
        ]
        for curve in curves
    )
    heads = ["Traffic", "Idle", "ms in a backlog", "ms, first 1,000", "A second at half a core"]
    return table(heads, rows)


def _settling_table(curves: Sequence[Curve], autoscalers: dict[str, Autoscaler]) -> str:
    def cell(curve: Curve, load: int) -> str:
        autoscaler = autoscalers[curve.traffic.kind]
        rising = autoscaler.settles_on(load, curve.cpu, autoscaler.minimum)
        falling = autoscaler.settles_on(load, curve.cpu, autoscaler.maximum)
        return f"{rising} to {falling} ({curve.replicas_needed(load)})"

    heads = ["Replicas (by sizing)", *(f"{load:,} a second" for load in LOADS)]
    return table(heads, ([each.traffic.name, *(cell(each, at) for at in LOADS)] for each in curves))


def _draw(curves: Sequence[Curve], autoscalers: dict[str, Autoscaler]) -> Figure:
    figure = Figure(figsize=(11, 8.5), layout="constrained")
    grid = figure.subplots(3, len(curves), sharey="row")
    loads = day_of_load(peak=LOADS[-1])
    hours = np.linspace(0, 24, len(loads))
    for (cpu, latency, day), curve in zip(grid.T, curves, strict=True):
        cpu.set_title(curve.traffic.name.capitalize(), loc="left", fontweight="bold")
        for label, trials, style in (
            ("Default", curve.paced, "o-"),
            ("Unpaced", curve.unpaced, "s--"),
        ):
            shares = [100 * each.cpu_seconds / SECONDS for each in trials.values()]
            cpu.semilogx(list(trials), shares, style, label=label)
            means = [1000 * each.mean_latency for each in trials.values()]
            latency.semilogx(list(trials), means, style)
        for axes in cpu, latency:
            axes.set_xlabel("Messages a second, on one worker")
            axes.xaxis.set_major_formatter("{x:,g}")
        autoscaler = autoscalers[curve.traffic.kind]
        day.plot(hours, autoscaler.follow(loads, curve.cpu, autoscaler.minimum), label="Autoscaler")
        day.plot(hours, list(map(curve.replicas_needed, loads)), "k:", label="Sizing method")
        day.set(
            xlabel=f"Hour of a day that peaks at {LOADS[-1]:,} a second", xticks=range(0, 25, 6)
        )
    labels = "CPU, % of a core (measured)", "Mean latency, ms (measured)", "Replicas (simulated)"
    for axes, label in zip(grid[:, 0], labels, strict=True):
        axes.set_ylabel(label)
        axes.set_ylim(bottom=0)
    for axes in figure.axes:
        axes.grid(alpha=0.3)
    grid[0, 0].legend()
    grid[2, 0].legend()
    return figure


if __name__ == "__main__":
    run(app, "sizing.py")
