"""A generator whose networks are training's own PyTorch modules, run eagerly.

The weights are read back from the model's ONNX files. The search, the reranking and the check are
the product's, so the only difference is what runs the networks.
"""

from typing import Any
from unittest.mock import patch

import onnx
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from sayline import Generator
from sayline_training.nlg.networks import RecurrentGenerator, SentenceModel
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
    def __init__(self, weights: Weights) -> None:
        embedding = nn.Embedding(*weights["embedding"].shape)
        features = (weights["w"].shape[2] - embedding.embedding_dim) // 2
        self._network = RecurrentGenerator(embedding, features, Recipe()).eval()
        input_bias, hidden_bias = weights["b"][0].chunk(2)
        self._network.load_state_dict(
            {
                "embedding.weight": weights["embedding"],
                "cell.weight_ih_l0": _in_torch_order(weights["w"][0]),
                "cell.weight_hh_l0": _in_torch_order(weights["r"][0]),
                "cell.bias_ih_l0": _in_torch_order(input_bias),
                "cell.bias_hh_l0": _in_torch_order(hidden_bias),
                "output.weight": weights["output"].T,
                "output.bias": weights["output_bias"],
            }
        )

    def width(self, name: str) -> int:
        return 2 * self._network.output.in_features

    @torch.inference_mode()
    def __call__(self, words: Array, features: Array, gated: Array, state: Array) -> list[Array]:
        """The module's own `forward`, but going on from a state, as a search must."""
        network, unsaid = self._network, torch.from_numpy(gated)
        whole = torch.from_numpy(features).expand_as(unsaid)
        inputs = torch.cat([network.embedding(torch.from_numpy(words)), unsaid, whole], dim=2)
        hidden, after = network.cell(inputs, torch.from_numpy(state)[None].chunk(2, dim=2))
        scores = torch.log_softmax(network.output(hidden), dim=2)
        return [scores.numpy(), torch.cat(after, dim=2)[0].numpy()]


class _EagerReader:
    def __init__(self, weights: Weights) -> None:
        embedding = nn.Embedding(*weights["embedding"].shape)
        self._network = SentenceModel(embedding, len(weights["output"]), Recipe()).eval()
        self._network.load_state_dict(
            {
                f"{name}.weight": weights[name]
                for name in ("embedding", "filters", "hidden", "output")
            }
            | {f"{name}.bias": weights[f"{name}_bias"] for name in ("hidden", "output")}
            | {"filters.bias": weights["filter_bias"]}
        )

    @torch.inference_mode()
    def __call__(self, words: Array) -> list[Array]:
        return [self._network(torch.from_numpy(words)).numpy()]


def _in_torch_order(weight: Tensor) -> Tensor:
    input_gate, output_gate, forget_gate, cell = weight.chunk(4)
    return torch.cat([input_gate, forget_gate, cell, output_gate])
