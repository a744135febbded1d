"""Sayline beside its peers: round trips, a backlog, and the time to start."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import harmonic_mean, median

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from rig.contenders import (
    BARE,
    CONTENDERS,
    DELIVERIES,
    EXACTLY_ONCE,
    FASTSTREAM,
    NATIVE,
    OURS,
    PYTHON,
    QUIX,
    Contender,
    turns,
)
from rig.metered import networks
from rig.processes import SAYLINE, Plan, Process, TrialError, broker, paused, running
from sayline.replay.bench import Load, Tally
from sayline.worker.transport import Record
from tables import Measurement, table

Latencies = Mapping[tuple[Contender, int], list[float]]
"""Every round trip in seconds, by contender and rate."""

_MILLISECONDS = {20: 5_000, 200: 2_500, 1_000: 1_500, 3_000: 1_500}  # at each rate, in each turn
_RATES = list(_MILLISECONDS)
_WARM_UP_RATE, _BROKER_WARM_UP_SECONDS = 500, 45
_WARM_UP_MESSAGES, _BACKLOG = 500, 4_000
_STARTS = 3
_COMMANDS = (("--help",), ("generate", "?request(area)", "--model", "restaurant"))
_COLOURS = {PYTHON: "#1f5fa8", NATIVE: "#e08214", FASTSTREAM: "#2a9d6f", QUIX: "#8e5bb5"}
_PERCENTILES = {"Median": 50, "p99": 99}
_ROW_ORDER = (OURS, FASTSTREAM, QUIX, BARE)


def round_trips(plan: Plan) -> Latencies:
    """Time each cached act from when it is due to its committed answer, at rising loads."""
    latencies = defaultdict[tuple[Contender, int], list[float]](list)
    with broker() as servers:
        with Contender(BARE, EXACTLY_ONCE, NATIVE).starting("nlg", servers, plan) as (_, load):
            load.run(_WARM_UP_RATE, plan.sized(_BROKER_WARM_UP_SECONDS))  # so that Java compiles it
        for contender in turns(CONTENDERS, plan):
            with contender.starting("nlg", servers, plan) as (_, load):
                load.warm_up()
                load.run(_WARM_UP_RATE, seconds=1)  # caches every act, and uses every partition
                for rate in _RATES:
                    tally = load.run(rate, plan.sized(_MILLISECONDS[rate]) / 1000)
                    latencies[contender, rate] += contender.checked(tally).latencies
    return latencies


def round_trip_table(latencies: Latencies) -> str:
    def cell(contender: Contender, rate: int) -> str:
        median, p99 = 1000 * np.percentile(latencies[contender, rate], [50, 99])
        return f"{median:,.1f} ({p99:,.0f})"

    heads = ["Median (p99), ms", "Delivery", *(f"{rate:,} a second" for rate in _RATES)]
    rows = (
        [each.name, each.delivery, *(cell(each, rate) for rate in _RATES)]
        for each in sorted(CONTENDERS, key=_row_order)
    )
    return table(heads, rows)


def _row_order(contender: Contender) -> tuple[str, int]:
    return contender.delivery, _ROW_ORDER.index(contender.loop)


def round_trip_plot(latencies: Latencies) -> Figure:
    """Plot the median and the p99 against the load, for each delivery guarantee."""
    figure = Figure(figsize=(10, 7), layout="constrained")
    grid = figure.subplots(len(_PERCENTILES), len(DELIVERIES), sharex=True, sharey="row")
    for row, (name, percent) in zip(grid, _PERCENTILES.items(), strict=True):
        row[0].set_ylabel(f"{name} round trip, ms")
        for contender in CONTENDERS:
            times = [1000 * float(np.percentile(latencies[contender, r], percent)) for r in _RATES]
            _plot_line(row[DELIVERIES.index(contender.delivery)], contender, times)
    for top, bottom, delivery in zip(*grid, DELIVERIES, strict=True):
        top.set_title(delivery.replace("-", " ").capitalize(), loc="left", fontweight="bold")
        bottom.set_xlabel("Acts a second")
    for axes in figure.axes:
        _label_axes(axes)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _plot_line(axes: Axes, contender: Contender, times: list[float]) -> None:
    style = ":" if contender.loop == BARE else "o-" if contender.client else "s--"
    colour = _COLOURS[contender.client or contender.loop]
    axes.loglog(_RATES, times, style, color=colour, label=contender.name)


def _label_axes(axes: Axes) -> None:
    axes.set_xticks(_RATES, [f"{rate:,}" for rate in _RATES])
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.minorticks_off()
    axes.grid(alpha=0.3)


def backlog_rates(plan: Plan) -> dict[Contender, float]:
    """Return the networks a second at which each loop with a handler drains a backlog."""
    traffic, rates = networks(plan.data), defaultdict(list)
    backlog = traffic.records(0, plan.sized(_BACKLOG))
    warm = traffic.records(_BACKLOG, plan.sized(_WARM_UP_MESSAGES))
    with broker() as servers:
        for contender in turns([each for each in CONTENDERS if each.loop != BARE], plan):
            with contender.starting("punctuation", servers, plan) as (process, load):
                load.warm_up()
                _drain(process, load, warm)
                tally = contender.checked(_drain(process, load, backlog))
                rates[contender].append(tally.throughput)
    return {contender: harmonic_mean(its) for contender, its in rates.items()}


def backlog_table(rates: Mapping[Contender, float]) -> str:
    rows = (
        [each.name, each.delivery, f"{rates[each]:,.0f}"] for each in sorted(rates, key=_row_order)
    )
    return table(["Loop", "Delivery", "Networks a second"], rows)


def _drain(process: Process, load: Load, records: Sequence[Record]) -> Tally:
    """Queue the records while the loop is paused, and time it up to its last committed answer."""
    with paused(process):
        load.wire.write(replace(record, topic=load.topic) for record in records)
        tally = Tally(len(records), rate=math.inf)
    for record in records:
        tally.expect(record, tally.began, tally.began)
    heard_at = tally.began
    while tally.unanswered and time.monotonic() - heard_at < load.patience:
        for answer in load.wire.receive():
            tally.hear(answer, heard_at := time.monotonic())
    return tally


def start_times(plan: Plan) -> Iterator[Measurement]:
    """Time each command from its start to its first answer, and yield the median of its starts."""
    starts = range(plan.sized(_STARTS))
    for arguments in _COMMANDS:
        seconds = median(_command_seconds(arguments, plan) for _ in starts)
        yield f"`sayline {arguments[0]}`", f"{seconds:.2f} s"
    with broker() as servers:
        for kind in ("nlg", "punctuation"):
            seconds = median(_worker_seconds(kind, servers, plan) for _ in starts)
            yield f"`sayline worker {kind}`", f"{seconds:.2f} s"


def _command_seconds(arguments: tuple[str, ...], plan: Plan) -> float:
    began = time.monotonic()
    with running(*plan.alone, SAYLINE, *arguments) as process:
        process.communicate()
        if process.returncode:
            raise TrialError(f"sayline {arguments[0]} failed")
        return time.monotonic() - began


def _worker_seconds(kind: str, servers: str, plan: Plan) -> float:
    """Time a worker with default settings, in a new consumer group."""
    default = Contender(OURS, EXACTLY_ONCE, PYTHON)
    with default.starting(kind, servers, plan) as (_, load):
        return default.checked(load.run(rate=1, seconds=1)).percentile(100)
