"""Fitting the three networks together: cross-entropy with L2, and early stopping."""

import copy
import math
import random
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from sayline.nlg import texts
from sayline.nlg.gate import Gate
from sayline.nlg.vocabulary import Floats, Ints, Vocabulary
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.networks import Networks, RecurrentGenerator
from sayline_training.nlg.recipe import Recipe
from sayline_training.progress import progress_bars

_RARE_ACT_SHARE = 0.02
_MOST_COPIES = 4
_LENGTH_JITTER = 4


class Encoded(NamedTuple):
    words: list[int]
    features: Floats


def fit(
    training: Sequence[Example],
    validation: Sequence[Example],
    vocabulary: Vocabulary,
    gate: Gate,
    recipe: Recipe,
) -> tuple[Networks, float]:
    """The networks of the best epoch, and their loss for each validation text."""
    torch.manual_seed(recipe.seed)
    shuffler = random.Random(recipe.seed)
    networks = Networks(len(vocabulary.words), len(vocabulary.features), recipe)
    optimiser = torch.optim.Adam(
        networks.parameters(), recipe.learning_rate, weight_decay=recipe.l2
    )
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.5, patience=0)
    seen = _encode(_upsample(training), vocabulary)
    held_out = _batches(_encode(validation, vocabulary), recipe.batch_size, shuffler)

    best, best_loss, best_epoch = networks, math.inf, 0
    with progress_bars() as bars:
        bar = bars.add_task("Training", total=recipe.epochs)
        for epoch in range(recipe.epochs):
            networks.train()
            for batch in _batches(seen, recipe.batch_size, shuffler):
                optimiser.zero_grad()
                torch.autograd.backward(_loss(networks, batch, gate) / recipe.batch_size)
                torch.nn.utils.clip_grad_norm_(networks.parameters(), 5)
                optimiser.step()
            networks.eval()
            with torch.no_grad():
                loss = sum(_loss(networks, b, gate).item() for b in held_out) / len(validation)
            schedule.step(loss)
            if loss < best_loss:
                best, best_loss, best_epoch = copy.deepcopy(networks), loss, epoch
            bars.update(bar, advance=1, description=f"Training (validation loss {best_loss:.2f})")
            if epoch - best_epoch == recipe.patience:
                bars.update(bar, total=epoch + 1)
                break
    return best, best_loss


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
    words = texts.pad([example.words for example in batch])
    features = np.stack([example.features for example in batch])
    read = networks.reader(torch.from_numpy(words))
    held = torch.from_numpy(features > 0).float()
    return (
        _cost(networks.forwards, words, features, gate)
        + _cost(networks.backwards, texts.reverse(words), features, gate)
        + binary_cross_entropy_with_logits(read, held, reduction="sum")
    )


def _cost(generator: RecurrentGenerator, words: Ints, features: Floats, gate: Gate) -> Tensor:
    inputs = texts.previous(words)
    scores: Tensor = generator(*map(torch.from_numpy, (inputs, gate.along(features, inputs))))
    chosen = scores.gather(2, torch.from_numpy(words)[..., None])[..., 0]
    return -(chosen * torch.from_numpy(texts.predicted(words))).sum()
