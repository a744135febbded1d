"""Latency against load, as one picture."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from rig.contenders import BARE, CONTENDERS, DELIVERIES, FASTSTREAM, NATIVE, PYTHON, QUIX, Contender
from rig.round_trip import RATES, Latencies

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
