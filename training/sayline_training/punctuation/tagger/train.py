"""Punctuated text in, a tagger's model folder out."""

import math
from collections.abc import Sequence
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import torch
from rich.progress import Progress

from sayline.punctuation.tagger.features import Features
from sayline.punctuation.tagger.tagger import GRAPH, KIND, VOCABULARY, Tagger
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import (
    Manifest,
    ModelFolder,
    TrainingData,
    prepare_folder,
    write_model,
)
from sayline_training.progress import progress_bars
from sayline_training.punctuation.corpus import short_names
from sayline_training.punctuation.evaluate import held_out_scores
from sayline_training.punctuation.tagger.calibrate import best_temperature
from sayline_training.punctuation.tagger.examples import batches, encode, vocabulary_of
from sayline_training.punctuation.tagger.export import export
from sayline_training.punctuation.tagger.fit import fit
from sayline_training.punctuation.tagger.network import Network
from sayline_training.punctuation.tagger.recipe import Recipe
from sayline_training.punctuation.transcript import Transcript, read_transcript


def train(
    texts: Sequence[Path],
    weights: Sequence[float],
    out: Path,
    recipe: Recipe,
    held_out: Sequence[Path],
    credit: str,
) -> ModelFolder:
    """Fit, calibrate and score a tagger. With no `weights`, each text counts by its length."""
    if len(weights) not in (0, len(texts)) or not all(0 < each < math.inf for each in weights):
        raise InputError(f"weights {[*weights]}: give one above 0 for each text, or none")
    names = short_names([*texts, *held_out])
    with progress_bars() as bars:
        references = {names[path]: read_transcript(path, recipe.marks) for path in held_out}
        reading = bars.track(texts, description="Reading files")
        transcripts = [read_transcript(path, recipe.marks) for path in reading]
        prepare_folder(out)
        weights = weights or [len(text.words) for text in transcripts]
        vocabulary = vocabulary_of(transcripts, weights, recipe.max_words)
        network = _fitted(transcripts, weights, Features(vocabulary), recipe, bars)
    uncalibrated = Tagger(export(network), vocabulary, recipe.marks)
    temperature = best_temperature(uncalibrated, references.values()) if references else 1
    graph = export(network, temperature)
    tagger = Tagger(graph, vocabulary, recipe.marks)
    manifest = Manifest(
        kind=KIND,
        name=out.resolve().name,
        data=TrainingData(sources=tuple(names[path] for path in texts), credit=credit),
        settings=asdict(recipe) | {"weights": [*weights], "temperature": temperature},
        scores=held_out_scores(tagger, references),
    )
    words = "".join(f"{word}\n" for word in vocabulary)
    return write_model(out, manifest, {GRAPH: graph, VOCABULARY: words.encode()})


def _fitted(
    texts: Sequence[Transcript],
    weights: Sequence[float],
    features: Features,
    recipe: Recipe,
    bars: Progress,
) -> Network:
    corpora = [encode(text, features, recipe.marks) for text in texts]
    torch.manual_seed(recipe.seed)
    network = Network(features.rows, recipe)
    steps = islice(batches(corpora, weights, recipe), recipe.steps)
    fit(network, bars.track(steps, recipe.steps, description="Training"), recipe)
    return network
