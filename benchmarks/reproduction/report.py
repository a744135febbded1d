"""The results as tables and plots."""

from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from textwrap import fill
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reproduction.experiments import EXPERIMENTS, Experiment, Trial
from sayline_training.nlg.rnnlg_scores import Report
from tables import table

Results = dict[Trial, list[Report]]
"""A report for each seed."""

# The name, colour, marker and shift along the axis of each of a plot's two measures.
_SERIES = (("top 1", "#1f5fa8", "o", -0.08), ("top 5", "#e08214", "s", 0.08))


class _Measure(NamedTuple):
    """A figure that is read from a report, and averaged over the seeds."""

    name: str
    decimals: int
    read: Callable[[Report], float]

    def mean(self, reports: Sequence[Report]) -> float:
        return fmean(map(self.read, reports))

    def spread(self, reports: Sequence[Report]) -> float:
        """The sample standard deviation, or 0 for one seed."""
        return stdev(map(self.read, reports)) if len(reports) > 1 else 0


_BLEU = (
    _Measure("Top-1 BLEU", 3, lambda report: report.top1.bleu),
    _Measure("Top-5 BLEU", 3, lambda report: report.top5.bleu),
)
_SLOT_ERRORS = (
    _Measure("Top-1 slot errors, %", 2, lambda report: 100 * report.top1.slot_errors.rate),
    _Measure("Top-5 slot errors, %", 2, lambda report: 100 * report.top5.slot_errors.rate),
)
_FIVE_DISTINCT = _Measure("Five distinct texts, %", 0, lambda report: 100 * report.five_distinct)


_COLUMNS = (*_BLEU, *_SLOT_ERRORS, _FIVE_DISTINCT)


def markdown(results: Results, caption: str) -> str:
    parts = [
        "# The paper's comparison and ablations",
        f"{caption} Each figure is the mean over the seeds, ± the standard deviation where they "
        "differ. Top-5 BLEU is flattered where few rows have five distinct texts.",
    ]
    for experiment in EXPERIMENTS:
        parts += [f"## {experiment.title}", experiment.note, _table(experiment, results)]
    return "\n\n".join(parts) + "\n"


def _table(experiment: Experiment, results: Results) -> str:
    rows = (
        [label, *(_cell(measure, results[trial]) for measure in _COLUMNS)]
        for label, trial in experiment.trials.items()
    )
    return table(["", *(measure.name for measure in _COLUMNS)], rows)


def _cell(measure: _Measure, reports: Sequence[Report]) -> str:
    mean = f"{measure.mean(reports):.{measure.decimals}f}"
    spread = measure.spread(reports)
    return f"{mean} ± {spread:.{measure.decimals}f}" if spread else mean


def draw(results: Results, caption: str) -> Figure:
    """Plot each experiment in a panel, with BLEU above the slot errors."""
    figure = Figure(figsize=(15, 9.5), layout="constrained")
    panels = figure.subfigures(2, 3, squeeze=False, wspace=0.04, hspace=0.05)
    for panel, experiment in zip(panels.flat, EXPERIMENTS, strict=True):
        bleu, errors = panel.subplots(2, sharex=True, height_ratios=(3, 2))
        _plot(bleu, experiment, _BLEU, results)
        _plot(errors, experiment, _SLOT_ERRORS, results)
        bleu.set_title(experiment.title, loc="left", fontweight="bold")
        bleu.set_ylabel("BLEU")
        errors.set_ylabel("slot errors, %")
        errors.set_ylim(bottom=0)
    figure.axes[0].legend()
    figure.supxlabel(
        f"{caption} Bars are standard deviations. "
        "Ablations vary the 2015 recipe, and rank without the slot-error term.",
        fontsize="medium",
        color="dimgrey",
    )
    return figure


def _plot(axes: Axes, experiment: Experiment, pair: Sequence[_Measure], results: Results) -> None:
    reports = [results[trial] for trial in experiment.trials.values()]
    positions = np.arange(len(reports))
    for measure, (name, colour, marker, shift) in zip(pair, _SERIES, strict=True):
        axes.errorbar(
            positions if experiment.ordered else positions + shift,
            list(map(measure.mean, reports)),
            list(map(measure.spread, reports)),
            label=name,
            color=colour,
            marker=marker,
            linestyle="-" if experiment.ordered else "",
            capsize=3,
            clip_on=False,
        )
    labels = [fill(label, 15) for label in experiment.trials]
    axes.set_xticks(positions, labels, fontsize="small")
    axes.set_xlim(-0.5, len(positions) - 0.5)
    axes.grid(axis="y", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
