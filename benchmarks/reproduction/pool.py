"""Running every job in a pool of processes."""

from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

from reproduction.experiments import EXPERIMENTS, Baseline, Training, Trial
from reproduction.measures import Results
from reproduction.trials import run_trials
from sayline_training.progress import progress_bars


def run_experiments(corpus: Path, seeds: int, jobs: int | None, epochs: int | None) -> Results:
    results: Results = defaultdict(list)
    # A fork would inherit the locks of PyTorch's threads.
    pool = ProcessPoolExecutor(jobs, get_context("spawn"))
    try:
        names = {
            pool.submit(run_trials, source, trials, corpus, seed, epochs): f"{source}, seed {seed}"
            for source, trials in _trials_by_source().items()
            for seed in range(1, seeds + 1)
        }
        with progress_bars() as bars:
            for job in bars.track(as_completed(names), len(names), description="Systems"):
                for trial, report in job.result().items():
                    results[trial].append(report)
                bars.console.out(f"Scored {names[job]}", highlight=False)
    finally:
        pool.shutdown(cancel_futures=True)
    return results


def _trials_by_source() -> dict[Baseline | Training, list[Trial]]:
    trials = defaultdict(list)
    for trial in dict.fromkeys(t for each in EXPERIMENTS for t in each.trials.values()):
        trials[trial.source].append(trial)
    return trials
