"""The results as Markdown."""

from collections.abc import Sequence

from reproduction.experiments import EXPERIMENTS, Experiment
from reproduction.measures import BLEU, FIVE_DISTINCT, SLOT_ERRORS, Measure, Results
from rig.tables import table
from sayline_training.benchmark import Report

_COLUMNS = (*BLEU, *SLOT_ERRORS, FIVE_DISTINCT)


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


def _cell(measure: Measure, reports: Sequence[Report]) -> str:
    mean = f"{measure.mean(reports):.{measure.decimals}f}"
    spread = measure.spread(reports)
    return f"{mean} ± {spread:.{measure.decimals}f}" if spread else mean
