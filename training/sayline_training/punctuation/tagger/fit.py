"""Fitting the network to batches of examples."""

from collections.abc import Iterable
from itertools import cycle

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from sayline.punctuation.model import Ids
from sayline.punctuation.tagger.features import WIDTH
from sayline_training.punctuation.tagger.examples import CASE, MARK, ROW
from sayline_training.punctuation.tagger.network import Network
from sayline_training.punctuation.tagger.recipe import Recipe

# Short spans give each gap a lookahead of a few words, as a stream does.
_SPANS = (ROW, 16, ROW, 8)
_WARM_UP = 0.03


def fit(network: Network, batches: Iterable[Ids], recipe: Recipe) -> None:
    """Take a step for each batch, on a GPU if there is one. The rate rises, then falls to 0."""
    device = "cuda" if torch.cuda.is_available() else "cpu"
    # bfloat16 nearly doubles the speed of a CPU that has it, and is very slow on the others.
    halve = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    network.to(device).train()
    optimiser = torch.optim.AdamW(
        network.parameters(),
        recipe.learning_rate,
        (0.9, 0.98),
        weight_decay=recipe.weight_decay,
        fused=True,
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(optimiser, lambda step: _rate(step, recipe.steps))
    for batch, span in zip(batches, cycle(_SPANS)):
        with torch.autocast(device, enabled=halve):
            loss = _loss(network, torch.from_numpy(batch).to(device).long(), span, recipe)
        optimiser.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimiser.step()
        schedule.step()
    network.cpu().eval()


def _rate(step: int, steps: int) -> float:
    return min((step + 1) / (_WARM_UP * steps), (1 - step / steps) / (1 - _WARM_UP), 1)


def _loss(network: Network, batch: Tensor, span: int, recipe: Recipe) -> Tensor:
    marks, cases = network(batch[..., :WIDTH], span)
    labels = batch.flatten(0, 1)
    mark_loss = cross_entropy(marks.flatten(0, 1), labels[:, MARK])
    case_loss = cross_entropy(cases.flatten(0, 1), labels[:, CASE])
    return mark_loss + recipe.case_weight * case_loss
