"""Running the trials: train each system once for each seed, and score every trial of it."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from contextlib import redirect_stderr
from functools import cache
from io import StringIO
from itertools import islice
from multiprocessing import get_context
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from reproduction.baselines import (
    System,
    class_ngrams,
    handcrafted,
    nearest_neighbour,
)
from reproduction.experiments import EXPERIMENTS, Baseline, Ranking, Training, Trial
from reproduction.report import Results
from sayline.nlg.corpus import Row, read_rows
from sayline.nlg.generator import Generator
from sayline.nlg.meaning import DONTCARE, NO, YES, Meaning, Words, slot_of, special
from sayline.nlg.model import Model, read_domain
from sayline.nlg.realise import detokenise, fill_raw
from sayline_schemas.acts import Act, Item
from sayline_schemas.manifest import ModelFolder, TrainingData
from sayline_training.nlg.corpus import Corpus, find_part, read_corpus
from sayline_training.nlg.recipe import RECIPES, Recipe
from sayline_training.nlg.rnnlg_scores import TOP, Benchmark, Report
from sayline_training.nlg.rnnlg_texts import PLACEHOLDER
from sayline_training.nlg.study import study
from sayline_training.nlg.train import train
from sayline_training.progress import progress_bars


def run_experiments(corpus: Path, seeds: int, jobs: int | None, epochs: int | None) -> Results:
    """Run every system and seed in a pool of `jobs` processes."""
    results: Results = defaultdict(list)
    # A fork would inherit the locks of PyTorch's threads.
    pool = ProcessPoolExecutor(jobs, get_context("spawn"))
    try:
        names = {
            pool.submit(_run_trials, source, trials, corpus, seed, epochs): f"{source}, seed {seed}"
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


def _run_trials(
    source: Baseline | Training,
    trials: Sequence[Trial],
    corpus: Path,
    seed: int,
    epochs: int | None,
) -> dict[Trial, Report]:
    """Make one system from one seed, and score all the trials that use it."""
    rows = read_rows(find_part(corpus, "test"))
    if isinstance(source, Training):
        folder = _train(source, read_corpus(corpus), seed, epochs)
        systems = {trial: _system(folder, trial.ranking) for trial in trials}
    else:
        systems = dict.fromkeys(trials, _baseline(source, corpus, seed))
    paraphrased = list(filter(_is_paraphrased, rows))
    return {
        trial: _score(system, paraphrased if trial.paraphrased_only else rows)
        for trial, system in systems.items()
    }


def _train(training: Training, corpus: Corpus, seed: int, epochs: int | None) -> ModelFolder:
    rows = corpus.training
    if training.share < 1:
        rows = Random(seed).sample(rows, math.ceil(training.share * len(rows)))
    studied = study(Corpus(rows, corpus.validation))
    # The bars of trainings side by side would overwrite each other.
    with TemporaryDirectory() as out, redirect_stderr(StringIO()):
        return train(studied, Path(out), _recipe(training, seed, epochs), TrainingData())


def _recipe(training: Training, seed: int, epochs: int | None) -> Recipe:
    recipe = RECIPES[training.recipe]
    epochs = epochs or recipe.epochs
    return recipe.model_copy(
        update={
            "seed": seed,
            "epochs": epochs,
            # Scale this too, or training would make the fewer epochs longer.
            "least_steps": recipe.least_steps * epochs // recipe.epochs,
            "decoding": recipe.decoding.model_copy(update={"gate_decay": training.gate_decay}),
        }
    )


def _system(folder: ModelFolder, ranking: Ranking | None) -> System:
    model = Model(folder, read_domain(folder))
    if ranking:
        return _unchecked(model, ranking)
    generator = Generator(folder.id, model.domain, model=model)
    return lambda acts: [utterance.raw for utterance in generator.alternatives(acts)]


def _baseline(name: Baseline, corpus: Path, seed: int) -> System:
    match name:
        case "handcrafted":
            return handcrafted(read_rows(find_part(corpus, "test"), text_column=2))
        case "nearest neighbour":
            return nearest_neighbour(read_corpus(corpus).training, seed)
        case "class n-grams":
            return class_ngrams(read_corpus(corpus).training, seed)


def _is_paraphrased(row: Row) -> bool:
    values = (item.value for act in row.acts for item in act.items if item.value)
    return any(special(value) in (YES, NO, DONTCARE) for value in values)


def _score(system: System, rows: Sequence[Row]) -> Report:
    return Benchmark(rows).score([system(row.acts) for row in rows])


def _unchecked(model: Model, ranking: Ranking) -> System:
    """Return the paper's method: over-generate and rerank, with no check.

    If no sample comes to an end, the text is empty, and is scored as such.
    """

    @cache
    def wordings(meaning: Meaning) -> list[Words]:
        ranked = model.candidates(meaning, ranking.samples, ranking.weights)
        return [candidate.words for candidate in islice(ranked, TOP)] or [()]

    def say(acts: tuple[Act, ...]) -> list[str]:
        meaning, values = model.domain.delexicalise(acts)
        drafts = (
            detokenise(words, meaning.mark, model.vocabulary).draft(_with_surplus(values, words))
            for words in wordings(_known_part(meaning, model))
        )
        return [fill_raw(draft) for draft in drafts]

    return say


def _known_part(meaning: Meaning, model: Model) -> Meaning:
    """Drop the act types and facts that training never saw; the networks have no such input."""
    known = model.vocabulary.feature_ids
    return Meaning(
        tuple(act for act in meaning.acts if act in known),
        tuple(fact for fact in meaning.facts if fact.feature in known),
        meaning.mark,
    )


def _with_surplus(values: dict[str, list[Item]], words: Words) -> dict[str, list[Item]]:
    """Give each surplus placeholder a value that the scorer counts as a slot error."""
    return {
        token: [*values.get(token, ()), *[Item(slot=slot, value=PLACEHOLDER + slot)] * count]
        for token, count in Counter(words).items()
        if (slot := slot_of(token))
    }
