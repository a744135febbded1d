"""ONNX Runtime computes what PyTorch does, whatever the shape of the batch."""

import numpy as np
import pytest
import torch

from sayline.nlg.networks import pad
from sayline.onnx_graph import Graph
from sayline_training.nlg.networks import Networks, export_generator, export_reader
from sayline_training.nlg.recipe import RECIPES

WORDS, FEATURES = 30, 7
shapes = pytest.mark.parametrize(("steps", "count"), [(1, 1), (2, 20), (13, 3), (90, 5)])


@pytest.fixture(scope="module", params=RECIPES)
def networks(request):
    torch.manual_seed(0)
    # Weights are stored in 16 bits. Rounding them first leaves only the graph to differ.
    return (
        Networks(WORDS, FEATURES, RECIPES[request.param])
        .half()
        .float()
        .eval()
        .requires_grad_(False)
    )


def batch(steps, count):
    random = np.random.default_rng(steps)
    sizes = [steps, *random.integers(1, steps + 1, count - 1)]
    words = pad([random.integers(1, WORDS, size).tolist() for size in sizes])
    return words, random.random((*words.shape, FEATURES), np.float32)


@shapes
def test_the_generator_agrees_step_by_step(networks, steps, count):
    words, gated = batch(steps, count)
    features = gated[0, 0]
    expected = networks.forwards(*map(torch.from_numpy, (words, features, gated))).numpy()
    graph = Graph(export_generator(networks.forwards))
    state = np.zeros((count, graph.width("state")), np.float32)
    for step in range(len(words)):
        scores, state = graph(words=words[step], features=features, gated=gated[step], state=state)
        np.testing.assert_allclose(scores, expected[step], atol=1e-4)


@shapes
def test_the_reader_agrees_and_ignores_padding(networks, steps, count):
    words, _ = batch(steps, count)
    expected = networks.reader(torch.from_numpy(words)).numpy()
    graph = Graph(export_reader(networks.reader))
    for padding in (0, 9):
        (logits,) = graph(words=np.pad(words, ((0, padding), (0, 0))))
        np.testing.assert_allclose(logits, expected, atol=1e-4)
