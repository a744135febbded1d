"""Fitting the three networks together: cross-entropy with L2, keeping the best epoch."""

import copy
import math
import random
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sayline.files import read_lines
from sayline.nlg import model
from sayline.nlg.networks import Floats, Gate, Ints, Vocabulary, pad, predicted, previous, reverse
from sayline_schemas.errors import InputError
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.networks import (
    Networks,
    RecurrentGenerator,
    export_generator,
    export_reader,
)
from sayline_training.nlg.recipe import Recipe
from sayline_training.nlg.study import Study
from sayline_training.progress import progress_bars

_RARE_ACT_SHARE = 0.02
_MOST_COPIES = 4
_LENGTH_JITTER = 3
_LEAST_VALIDATION = 30


class _Encoded(NamedTuple):
    words: list[int]
    features: Floats


class Fitted(NamedTuple):
    """The networks' ONNX files, the recipe as it was used, and the mean validation loss."""

    files: dict[str, bytes]
    recipe: Recipe
    validation_loss: float | None


def fit(studied: Study, recipe: Recipe, glove: Path | None) -> Fitted:
    """Train and export the networks. With `glove`, the embeddings take its vectors and width."""
    vocabulary, decoding = studied.vocabulary, recipe.decoding
    vectors = _load_vectors(glove, vocabulary) if glove else {}
    if vectors:
        recipe = recipe.model_copy(update={"embedding": len(next(iter(vectors.values())))})
    torch.manual_seed(recipe.seed)
    networks = Networks(len(vocabulary.words), len(vocabulary.features), recipe)
    for index, vector in vectors.items():
        networks.embedding.weight.data[index] = torch.tensor(vector)
    gate = Gate.build(vocabulary, decoding.gate_decay, decoding.wide_gate)
    loss = _optimise(networks, studied.training, studied.validation, vocabulary, gate, recipe)
    files = {
        model.FORWARD: export_generator(networks.forwards),
        model.BACKWARD: export_generator(networks.backwards),
        model.READER: export_reader(networks.reader),
    }
    return Fitted(files, recipe, loss)


def _optimise(
    networks: Networks,
    training: Sequence[Example],
    validation: Sequence[Example],
    vocabulary: Vocabulary,
    gate: Gate,
    recipe: Recipe,
) -> float | None:
    """Train the networks, leave them at their best epoch, and return its validation loss."""
    networks.to("cuda" if torch.cuda.is_available() else "cpu")
    shuffler = random.Random(recipe.seed)
    seen = _encode(_upsample(training), vocabulary)
    seen *= math.ceil(recipe.least_steps * recipe.batch_size / (recipe.epochs * len(seen)))
    held_out = _batches(_encode(validation, vocabulary), recipe.batch_size, shuffler)
    rate, steps = recipe.learning_rate, math.ceil(len(seen) / recipe.batch_size) * recipe.epochs
    optimiser = torch.optim.Adam(networks.parameters(), rate, weight_decay=recipe.l2, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, steps, pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    best, best_loss = networks.state_dict(), math.inf
    with progress_bars() as bars:
        bar = bars.add_task("Training", total=steps)
        for _ in range(recipe.epochs):
            networks.train()
            for batch in _batches(seen, recipe.batch_size, shuffler):
                optimiser.zero_grad()
                torch.autograd.backward(_loss(networks, batch, gate) / recipe.batch_size)
                torch.nn.utils.clip_grad_norm_(networks.parameters(), 5)
                optimiser.step()
                schedule.step()
                bars.advance(bar)
            networks.eval()
            with torch.no_grad():
                loss = sum(_loss(networks, batch, gate).item() for batch in held_out)
            # With only a few validation texts the loss is too noisy, so the last epoch is kept.
            if loss < best_loss or len(validation) < _LEAST_VALIDATION:
                best, best_loss = copy.deepcopy(networks.state_dict()), loss
    networks.cpu().load_state_dict(best)
    return best_loss / len(validation) if validation else None


def _upsample(examples: Sequence[Example]) -> list[Example]:
    """Repeat the examples of rare act types, so that frequent ones do not outweigh them."""
    counts = Counter(example.meaning.acts for example in examples)
    enough = _RARE_ACT_SHARE * len(examples)
    copies = {acts: min(math.ceil(enough / count), _MOST_COPIES) for acts, count in counts.items()}
    return [example for example in examples for _ in range(copies[example.meaning.acts])]


def _encode(examples: Sequence[Example], vocabulary: Vocabulary) -> list[_Encoded]:
    return [
        _Encoded(vocabulary.encode(example.words), vocabulary.count_features(example.meaning))
        for example in examples
    ]


def _batches(examples: list[_Encoded], size: int, shuffler: random.Random) -> list[list[_Encoded]]:
    """Return batches in random order. Each has texts of about one length, to save padding."""
    ordered = sorted(examples, key=lambda e: len(e.words) + shuffler.gauss(0, _LENGTH_JITTER))
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    shuffler.shuffle(batches)
    return batches


def _loss(networks: Networks, batch: list[_Encoded], gate: Gate) -> Tensor:
    words = pad([example.words for example in batch])
    features = np.stack([example.features for example in batch])
    tensor = partial(torch.as_tensor, device=networks.embedding.weight.device)

    def cost(generator: RecurrentGenerator, targets: Ints) -> Tensor:
        inputs = previous(targets)
        scores: Tensor = generator(*map(tensor, (inputs, features, gate.along(features, inputs))))
        chosen = scores.gather(2, tensor(targets)[..., None])[..., 0]
        return -(chosen * tensor(predicted(targets))).sum()

    read, present = networks.reader(tensor(words)), tensor(features > 0).float()
    return (
        cost(networks.forwards, words)
        + cost(networks.backwards, reverse(words))
        + binary_cross_entropy_with_logits(read, present, reduction="sum")
    )


def _load_vectors(path: Path, vocabulary: Vocabulary) -> dict[int, list[float]]:
    """Read the vocabulary's vectors from a GloVe text file, and return them by word id."""
    vectors: dict[int, list[float]] = {}
    for number, line in enumerate(read_lines(path), 1):
        word, _, numbers = line.partition(" ")
        if word in vocabulary.word_ids:
            try:
                vector = [float(each) for each in numbers.split()]
            except ValueError:
                vector = []
            if not vector or len(vector) != len(next(iter(vectors.values()), vector)):
                raise InputError(f"{path}, line {number}: not a word and its vector, as in GloVe")
            vectors[vocabulary.word_ids[word]] = vector
    if not vectors:
        raise InputError(
            f"{path}: has no vector for any word of the corpus; give a GloVe text file"
        )
    return vectors
