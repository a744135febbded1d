"""Fitting the three networks together: cross-entropy with L2, and early stopping."""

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
from sayline.nlg.networks import Floats, Gate, Ints, Vocabulary, pad, predicted, previous, reverse
from sayline_schemas.errors import InputError
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.networks import Networks, RecurrentGenerator
from sayline_training.nlg.recipe import Recipe
from sayline_training.progress import progress_bars

# Word vectors in GloVe's text format, to start the embeddings from.


def load_vectors(path: Path, vocabulary: Vocabulary) -> dict[int, list[float]]:
    """The vectors of the vocabulary's words, by word id. A line is a word and its numbers."""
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


# Fitting the three networks together: cross-entropy with L2, and early stopping.

_RARE_ACT_SHARE = 0.02
_MOST_COPIES = 4
_LENGTH_JITTER = 3
_LEAST_VALIDATION = 30


class Encoded(NamedTuple):
    words: list[int]
    features: Floats


def fit(
    networks: Networks,
    training: Sequence[Example],
    validation: Sequence[Example],
    vocabulary: Vocabulary,
    gate: Gate,
    recipe: Recipe,
) -> float | None:
    """Train the networks, leave them at their best epoch, and give its mean validation loss."""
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
            # A handful of validation texts is too noisy a reason to go back to an early epoch.
            if loss < best_loss or len(validation) < _LEAST_VALIDATION:
                best, best_loss = copy.deepcopy(networks.state_dict()), loss
    networks.cpu().load_state_dict(best)
    return best_loss / len(validation) if validation else None


def _upsample(examples: Sequence[Example]) -> list[Example]:
    """Repeat the examples of rare act types, which the frequent ones would drown."""
    counts = Counter(example.meaning.acts for example in examples)
    enough = _RARE_ACT_SHARE * len(examples)
    copies = {acts: min(math.ceil(enough / count), _MOST_COPIES) for acts, count in counts.items()}
    return [example for example in examples for _ in range(copies[example.meaning.acts])]


def _encode(examples: Sequence[Example], vocabulary: Vocabulary) -> list[Encoded]:
    return [
        Encoded(vocabulary.encode(example.words), vocabulary.count_features(example.meaning))
        for example in examples
    ]


def _batches(examples: list[Encoded], size: int, shuffler: random.Random) -> list[list[Encoded]]:
    """Batches in random order, each of texts of about one length, to spare padding."""
    ordered = sorted(examples, key=lambda e: len(e.words) + shuffler.gauss(0, _LENGTH_JITTER))
    batches = [ordered[start : start + size] for start in range(0, len(ordered), size)]
    shuffler.shuffle(batches)
    return batches


def _loss(networks: Networks, batch: list[Encoded], gate: Gate) -> Tensor:
    words = pad([example.words for example in batch])
    features = np.stack([example.features for example in batch])
    tensor = partial(torch.as_tensor, device=networks.embedding.weight.device)

    def cost(generator: RecurrentGenerator, targets: Ints) -> Tensor:
        inputs = previous(targets)
        scores: Tensor = generator(*map(tensor, (inputs, features, gate.along(features, inputs))))
        chosen = scores.gather(2, tensor(targets)[..., None])[..., 0]
        return -(chosen * tensor(predicted(targets))).sum()

    read, held = networks.reader(tensor(words)), tensor(features > 0).float()
    return (
        cost(networks.forwards, words)
        + cost(networks.backwards, reverse(words))
        + binary_cross_entropy_with_logits(read, held, reduction="sum")
    )
