"""What is read from the reports, over the seeds."""

from collections.abc import Callable, Sequence
from statistics import fmean, stdev
from typing import NamedTuple

from reproduction.experiments import Trial
from sayline_training.benchmark import Report

Results = dict[Trial, list[Report]]
"""A report for each seed."""


class Measure(NamedTuple):
    name: str
    decimals: int
    read: Callable[[Report], float]

    def mean(self, reports: Sequence[Report]) -> float:
        return fmean(map(self.read, reports))

    def spread(self, reports: Sequence[Report]) -> float:
        """The sample standard deviation, or 0 for one seed."""
        return stdev(map(self.read, reports)) if len(reports) > 1 else 0


BLEU = (
    Measure("Top-1 BLEU", 3, lambda report: report.top1.bleu),
    Measure("Top-5 BLEU", 3, lambda report: report.top5.bleu),
)
SLOT_ERRORS = (
    Measure("Top-1 slot errors, %", 2, lambda report: 100 * report.top1.slot_errors.rate),
    Measure("Top-5 slot errors, %", 2, lambda report: 100 * report.top5.slot_errors.rate),
)
FIVE_DISTINCT = Measure("Five distinct texts, %", 0, lambda report: 100 * report.five_distinct)
