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
    AT_LEAST_ONCE,
    BARE,
    CLIENTS,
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
from tables import Row, at_most, table, verdicts

Latencies = Mapping[tuple[Contender, int], list[float]]
"""Every round trip in seconds, by contender and rate."""

MILLISECONDS = {20: 5_000, 200: 2_500, 1_000: 1_500, 3_000: 1_500}  # of each rate, in each turn
RATES, JUDGED_RATES = list(MILLISECONDS), (20, 200)
WARM_RATE, BROKER_WARM_SECONDS = 500, 45
OVER_THE_FLOOR, LEVEL = 1.25, 1.1

# Our client, the peer, and the most that our median may be of the peer's.
AGAINST_PEERS = (
    (PYTHON, Contender(FASTSTREAM, AT_LEAST_ONCE), 1),
    (PYTHON, Contender(QUIX, EXACTLY_ONCE), 1),
    (NATIVE, Contender(QUIX, AT_LEAST_ONCE), LEVEL),
    (NATIVE, Contender(QUIX, EXACTLY_ONCE), 0.6),
)


def measure(plan: Plan) -> Latencies:
    latencies = defaultdict[tuple[Contender, int], list[float]](list)
    with broker() as servers:
        with Contender(BARE, EXACTLY_ONCE, NATIVE).starting("nlg", servers, plan) as (_, load):
            load.run(WARM_RATE, plan.sized(BROKER_WARM_SECONDS))  # for Java's compiler
        for contender in turns(CONTENDERS, plan):
            with contender.starting("nlg", servers, plan) as (_, load):
                load.warm_up()
                load.run(WARM_RATE, seconds=1)  # every act is now seen, and every partition
                for rate in RATES:
                    tally = load.run(rate, plan.sized(MILLISECONDS[rate]) / 1000)
                    latencies[contender, rate] += contender.checked(tally).latencies
    return latencies


def report(latencies: Latencies) -> str:
    def cell(contender: Contender, rate: int) -> str:
        median, p99 = 1000 * np.percentile(latencies[contender, rate], [50, 99])
        return f"{median:,.1f} ({p99:,.0f})"

    heads = ["Median (p99), ms", "Delivery", *(f"{rate:,} a second" for rate in RATES)]
    rows = ([each.name, each.delivery, *(cell(each, r) for r in RATES)] for each in CONTENDERS)
    return f"{verdicts(_rows(latencies))}\n\n{table(heads, rows)}"


def _rows(latencies: Latencies) -> Iterator[Row]:
    floors = [(c, Contender(BARE, d, c), OVER_THE_FLOOR) for c in CLIENTS for d in DELIVERIES]
    for client, other, limit in [*floors, *AGAINST_PEERS]:
        ours = Contender(OURS, other.delivery, client)
        name = "its bare loop" if other.loop == BARE else other.loop
        for rate in JUDGED_RATES:
            our_median, its = (float(np.median(latencies[each, rate])) for each in (ours, other))
            measure = f"{client}, {other.delivery}, {rate} a second, against {name}"
            yield at_most(measure, our_median, its, limit)


COLOURS = {PYTHON: "#1f5fa8", NATIVE: "#e08214", FASTSTREAM: "#2a9d6f", QUIX: "#8e5bb5"}
PERCENTILES = {"Median": 50, "p99": 99}


def draw(latencies: Latencies) -> Figure:
    figure = Figure(figsize=(10, 7), layout="constrained")
    grid = figure.subplots(len(PERCENTILES), len(DELIVERIES), sharex=True, sharey="row")
    for row, (name, percent) in zip(grid, PERCENTILES.items(), strict=True):
        row[0].set_ylabel(f"{name} round trip, ms")
        for contender in CONTENDERS:
            times = [1000 * float(np.percentile(latencies[contender, r], percent)) for r in RATES]
            _line(row[DELIVERIES.index(contender.delivery)], contender, times)
    for top, bottom, delivery in zip(*grid, DELIVERIES, strict=True):
        top.set_title(delivery.replace("-", " ").capitalize(), loc="left", fontweight="bold")
        bottom.set_xlabel("Acts a second")
    for axes in figure.axes:
        _scale(axes)
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
    return figure


def _line(axes: Axes, contender: Contender, times: list[float]) -> None:
    style = ":" if contender.loop == BARE else "o-" if contender.client else "s--"
    colour = COLOURS[contender.client or contender.loop]
    axes.loglog(RATES, times, style, color=colour, label=contender.name)


def _scale(axes: Axes) -> None:
    axes.set_xticks(RATES, [f"{rate:,}" for rate in RATES])
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.minorticks_off()
    axes.grid(alpha=0.3)


WARM, BACKLOG = 500, 4_000


def backlog(plan: Plan) -> Iterator[Row]:
    traffic, rates = networks(plan.data), defaultdict(list)
    backlog = traffic.records(0, plan.sized(BACKLOG))
    warm = traffic.records(BACKLOG, plan.sized(WARM))
    with broker() as servers:
        for contender in turns([each for each in CONTENDERS if each.loop != BARE], plan):
            with contender.starting("punctuation", servers, plan) as (process, load):
                load.warm_up()
                _drain(process, load, warm)
                tally = contender.checked(_drain(process, load, backlog))
                rates[contender].append(tally.throughput)
    for ours in (each for each in rates if each.loop == OURS):
        for peer in (each for each in rates if _is_to_be_beaten(each, ours)):
            our_rate, its = harmonic_mean(rates[ours]), harmonic_mean(rates[peer])
            result = f"{our_rate / its:.2f} times ({our_rate:,.0f} a second against {its:,.0f})"
            measure = f"{ours.client}, {ours.delivery}, against {peer.name}"
            yield measure, result, "Over 1", our_rate > its


def _is_to_be_beaten(other: Contender, ours: Contender) -> bool:
    """FastStream batches the model's work too, so it is a target for librdkafka alone."""
    exempt = other.loop == FASTSTREAM and ours.client == PYTHON
    return other.loop != OURS and other.delivery == ours.delivery and not exempt


def _drain(process: Process, load: Load, records: Sequence[Record]) -> Tally:
    """From the loop's waking to its last committed answer."""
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


TIMES = 3
COMMANDS = {("--help",): 0.5, ("generate", "?request(area)", "--model", "restaurant"): 1}
WORKER_SECONDS = 5


def start(plan: Plan) -> Iterator[Row]:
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
