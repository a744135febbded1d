"""One job: make a system from one seed, and score all the trials that use it."""

import math
from collections.abc import Sequence
from contextlib import redirect_stderr
from io import StringIO
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from reproduction.experiments import Baseline, Ranking, Training, Trial
from reproduction.unchecked import unchecked
from sayline.nlg.corpus import Row, read_rows
from sayline.nlg.generator import Generator
from sayline.nlg.meaning import DONTCARE, NO, YES, special
from sayline.nlg.model import Model, read_domain
from sayline_schemas.manifest import ModelFolder, TrainingData
from sayline_training.benchmark import Benchmark, Report
from sayline_training.benchmark.baselines import (
    System,
    class_ngrams,
    handcrafted,
    nearest_neighbour,
)
from sayline_training.nlg.corpus import Corpus, find_part, read_corpus
from sayline_training.nlg.recipe import RECIPES, Recipe
from sayline_training.nlg.study import study
from sayline_training.nlg.train import train


def run_trials(
    source: Baseline | Training,
    trials: Sequence[Trial],
    corpus: Path,
    seed: int,
    epochs: int | None,
) -> dict[Trial, Report]:
    rows = read_rows(find_part(corpus, "test"))
    if isinstance(source, Training):
        folder = _train(source, read_corpus(corpus), seed, epochs)
        systems = {trial: _speaker(folder, trial.ranking) for trial in trials}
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
            # Or else fewer epochs would only be made longer.
            "least_steps": recipe.least_steps * epochs // recipe.epochs,
            "decoding": recipe.decoding.model_copy(update={"gate_decay": training.gate_decay}),
        }
    )


def _speaker(folder: ModelFolder, ranking: Ranking | None) -> System:
    model = Model(folder, read_domain(folder))
    if ranking:
        return unchecked(model, ranking)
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
