"""A generator whose networks are PyTorch modules, run eagerly.

The weights are read back from the model's ONNX files. The search, the reranking and the check are
the product's, so the only difference is what runs the networks. That includes what the export
saves: its graphs look up each word's product with the weights, and average before they filter.
"""

from typing import Any
from unittest.mock import patch

import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sayline import Generator
from sayline_training.nlg.networks import SentenceModel
from sayline_training.nlg.recipe import Recipe

Array = NDArray[Any]
Weights = dict[str, Tensor]


def load_eager(model: str) -> Generator:
    """For a model of the default recipe, as the shipped ones are."""
    torch.set_num_threads(1)
    torch.backends.mkldnn.enabled = False  # type: ignore[assignment]  # it slows such small steps
    with patch("sayline.nlg.networks.Graph", _eager_graph):
        return Generator.load(model)


def _eager_graph(content: bytes) -> "_EagerGenerator | _EagerReader":
    weights = {
        stored.name.removesuffix("16"): torch.tensor(onnx.numpy_helper.to_array(stored)).float()
        for stored in onnx.load_from_string(content).graph.initializer
        if stored.name.endswith("16")
    }
    return _EagerReader(weights) if "filters" in weights else _EagerGenerator(weights)


class _EagerGenerator:
    """Training's generator, on the `nn.LSTMCell` that is PyTorch's fastest for a single step."""

    def __init__(self, weights: Weights) -> None:
        self._embedding = nn.Embedding.from_pretrained(weights["embedding"])  # type: ignore[no-untyped-call]
        from_gated, from_hidden = weights["from_context"].tensor_split([len(weights["from_act"])])
        from_inputs = torch.cat([weights["from_word"], from_gated, weights["from_act"]])
        self._cell = nn.LSTMCell(len(from_inputs), len(from_hidden))
        self._output = nn.Linear(*weights["output"].shape)
        _fill(self._cell, from_inputs.T, from_hidden.T, *weights["biases"])
        _fill(self._output, weights["output"].T, weights["output_bias"])

    def width(self, name: str) -> int:
        return 2 * self._cell.hidden_size

    @torch.inference_mode()
    def __call__(self, words: Array, features: Array, gated: Array, state: Array) -> list[Array]:
        unsaid = torch.from_numpy(gated)
        whole = torch.from_numpy(features).expand_as(unsaid)
        inputs = torch.cat([self._embedding(torch.from_numpy(words)), unsaid, whole], dim=1)
        hidden, memory = self._cell(inputs, torch.from_numpy(state).chunk(2, dim=1))
        scores = torch.log_softmax(self._output(hidden), dim=1)
        return [scores.numpy(), torch.cat([hidden, memory], dim=1).numpy()]


class _EagerReader:
    """Training's own module."""

    def __init__(self, weights: Weights) -> None:
        embedding = nn.Embedding(*weights["embedding"].shape)
        self._network = SentenceModel(embedding, len(weights["output"]), Recipe()).eval()
        rest = ("filter_bias", "hidden", "hidden_bias", "output", "output_bias")
        _fill(
            self._network, weights["embedding"], weights["filters"].mT, *(weights[n] for n in rest)
        )

    @torch.inference_mode()
    def __call__(self, words: Array) -> list[Array]:
        return [self._network(torch.from_numpy(words)).numpy()]


def _fill(module: nn.Module, *weights: Tensor) -> None:
    """Set a module's parameters, in their order."""
    for parameter, weight in zip(module.parameters(), weights, strict=True):
        parameter.data = weight.reshape_as(parameter).contiguous()
