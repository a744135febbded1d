"""Fitting the tagger's network to batches of examples."""

from collections.abc import Iterable
from itertools import cycle

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from sayline_training.punctuation.examples import BREAKS, CASE, FEATURES, MARK, ROW, Examples
from sayline_training.punctuation.muon import Muon
from sayline_training.punctuation.network import Network
from sayline_training.punctuation.recipe import Recipe

# Short spans give each gap a lookahead of a few words, as a stream does.
_SPANS = (ROW, 16, ROW, 8)
_WARM_UP = 0.02


def fit(network: Network, batches: Iterable[tuple[float, Examples]], recipe: Recipe) -> None:
    """Take a step for each batch, on a GPU if there is one.

    Each batch comes with the share of the training that is done. The rate rises, then falls to 0.
    """
    device = "cuda" if torch.cuda.is_available() else "cpu"
    # bfloat16 nearly doubles the speed of a CPU that has it, and is very slow on the others.
    halve = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    network.to(device).train()
    inner = [*network.onward.parameters(), *network.back.parameters(), network.head.weight]
    matrices = [each for each in inner if each.ndim == 2]
    others = [each for each in network.parameters() if each not in set(matrices)]
    adam = torch.optim.AdamW(
        others, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True
    )
    muon = Muon(matrices, recipe.weight_decay)
    for (done, batch), span in zip(batches, cycle(_SPANS)):
        with torch.autocast(device, enabled=halve):
            loss = _loss(network, torch.from_numpy(batch).to(device).long(), span, recipe)
        network.zero_grad()
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(inner, 1)
        rate = recipe.learning_rate * min(done / _WARM_UP, (1 - done) / (1 - _WARM_UP))
        adam.param_groups[0]["lr"] = rate
        adam.step()
        muon.step(rate)
    network.cpu().eval()


def _loss(network: Network, batch: Tensor, span: int, recipe: Recipe) -> Tensor:
    """A gap at a pause or a change of speaker counts again, as a stream must judge it: at once."""
    words = batch[..., FEATURES]
    breaks = torch.isin(words, torch.from_numpy(BREAKS).to(batch.device)).any(dim=2)
    marks, cases, at_breaks = network(words, span, breaks)
    labels = batch.flatten(0, 1)
    mark_loss = cross_entropy(marks.flatten(0, 1), labels[:, MARK])
    break_loss = cross_entropy(at_breaks, batch[breaks][:, MARK], reduction="sum") / len(labels)
    case_loss = cross_entropy(cases.flatten(0, 1), labels[:, CASE])
    return mark_loss + break_loss + recipe.case_weight * case_loss
