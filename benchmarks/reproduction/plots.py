"""The results as one picture: for each experiment, BLEU above slot errors."""

from collections.abc import Sequence
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from reproduction.experiments import EXPERIMENTS, Experiment
from reproduction.measures import BLEU, SLOT_ERRORS, Measure, Results

# The name, colour, marker and shift along the axis of each of a plot's two measures.
_SERIES = (("top 1", "#1f5fa8", "o", -0.08), ("top 5", "#e08214", "s", 0.08))


def draw(results: Results, caption: str) -> Figure:
    figure = Figure(figsize=(15, 9.5), layout="constrained")
    panels = figure.subfigures(2, 3, squeeze=False, wspace=0.04, hspace=0.05)
    for panel, experiment in zip(panels.flat, EXPERIMENTS, strict=True):
        bleu, errors = panel.subplots(2, sharex=True, height_ratios=(3, 2))
        _plot(bleu, experiment, BLEU, results)
        _plot(errors, experiment, SLOT_ERRORS, results)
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


def _plot(axes: Axes, experiment: Experiment, pair: Sequence[Measure], results: Results) -> None:
    reports = [results[trial] for trial in experiment.trials.values()]
    places = np.arange(len(reports))
    for measure, (name, colour, marker, shift) in zip(pair, _SERIES, strict=True):
        axes.errorbar(
            places if experiment.ordered else places + shift,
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
    axes.set_xticks(places, labels, fontsize="small")
    axes.set_xlim(-0.5, len(places) - 0.5)
    axes.grid(axis="y", color="0.9")
    axes.spines[["top", "right"]].set_visible(False)
