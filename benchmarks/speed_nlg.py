"""The speed of generation on one core.

Each figure is the process's CPU time from an act's notation to its checked text, with the model
loaded and warm. The acts are those of the RNNLG test splits.
"""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random
from statistics import mean, median, quantiles
from typing import Annotated, Any
from unittest.mock import patch

import onnx
import torch
import typer
from numpy.typing import NDArray
from torch import Tensor, nn

from sayline import Generator
from sayline.cli.running import run
from sayline.files import read_lines
from sayline.nlg.corpus import read_rows, system_turns
from sayline.nlg.meaning import Meaning
from sayline_schemas.acts import format_acts, parse_acts
from sayline_training.nlg.corpus import find_part
from sayline_training.nlg.networks import SentenceModel
from sayline_training.nlg.recipe import Recipe
from tables import Measurement, measurement_table

SAMPLE = 400
PASSES = 3
ROUNDS = 20

app = typer.Typer(add_completion=False)

Array = NDArray[Any]
Weights = dict[str, Tensor]


@app.command(help=__doc__)
def speed_nlg(data: Annotated[Path, typer.Argument(envvar="SAYLINE_DATA")]) -> None:
    print(measurement_table(rows(data)))


def rows(data: Path) -> Iterator[Measurement]:
    restaurant = _acts(data / "rnnlg/restaurant", "test")
    yield from _nothing_cached(Random(0).sample(restaurant, SAMPLE))
    yield _slowest(Random(0).sample(_acts(data / "rnnlg/tv", "test"), SAMPLE))
    yield _seen_before(_acts(data / "rnnlg/restaurant", "train"), restaurant)
    yield _hit_rate("restaurant test acts", restaurant)
    calls = (json.loads(line)["log"] for line in read_lines(data / "dstc2/dev.jsonl.xz"))
    turns = [format_acts(acts) for call in calls for acts, _ in system_turns(call)]
    yield _hit_rate("DSTC2 system turns, said by the restaurant model", turns)


def _nothing_cached(acts: Sequence[str]) -> Iterator[Measurement]:
    """Time ONNX Runtime and eager PyTorch in turn, so that a busy machine slows both alike."""
    ours, eager = Generator.load("restaurant"), _load_eager("restaurant")
    ours.warm_up()
    eager.warm_up()
    times, eager_times, alike = [], [], 0
    for act in acts:
        times.append(_uncached_ms(ours, act))
        eager_times.append(_uncached_ms(eager, act))
        alike += ours.alternatives(act) == eager.alternatives(act)
    yield "A new restaurant act", f"{mean(times):.1f} ms (median {median(times):.1f})"
    yield (
        "The same, with the networks in eager PyTorch",
        f"{mean(eager_times):.1f} ms (same texts for {alike} of {len(acts)})",
    )


def _slowest(acts: Sequence[str]) -> Measurement:
    generator = Generator.load("tv")
    generator.warm_up()
    times = [_uncached_ms(generator, act) for act in acts]
    p99 = quantiles(times, n=100, method="inclusive")[-1]
    return "A new tv act", f"p99 {p99:.1f} ms (median {median(times):.1f})"


def _seen_before(earlier: Sequence[str], acts: Sequence[str]) -> Measurement:
    """Time the acts whose signature an earlier act had. Each pass has a new generator.

    A pass says the acts `ROUNDS` times, since one round is too short to time steadily.
    """
    rates = []
    for _ in range(PASSES):
        generator = Generator.load("restaurant")
        seen = {_signature(generator, act) for act in earlier}
        repeats = [act for act in acts if _signature(generator, act) in seen] * ROUNDS
        for act in earlier:
            generator.generate(act)
        start = time.process_time()
        for seed, act in enumerate(repeats):
            generator.generate(act, seed=seed)
        rates.append(len(repeats) / (time.process_time() - start))
    return "Restaurant acts whose wordings are cached", f"{median(rates):,.0f} a second"


def _hit_rate(name: str, turns: Sequence[str]) -> Measurement:
    """Count the cache's hits. A turn that goes straight to a plain sentence does not count."""
    generator = Generator.load("restaurant")
    asked = missed = 0
    for turn in turns:
        before = generator._cached_wordings.cache_info()
        generator.generate(turn)
        after = generator._cached_wordings.cache_info()
        asked += after != before
        missed += after.misses > before.misses
    signatures = len({_signature(generator, turn) for turn in turns})
    return (
        f"Cache hits, from empty, over {len(turns):,} {name}",
        f"{1 - missed / asked:.1%} of the {asked:,} that use it ({signatures} signatures in all)",
    )


def _uncached_ms(generator: Generator, act: str) -> float:
    generator._cached_wordings.cache_clear()
    start = time.process_time()
    generator.generate(act)
    return 1e3 * (time.process_time() - start)


def _signature(generator: Generator, turn: str) -> Meaning:
    return generator._domain.delexicalise(parse_acts(turn))[0]


def _acts(corpus: Path, split: str) -> list[str]:
    return [format_acts(row.acts) for row in read_rows(find_part(corpus, split))]


def _load_eager(model: str) -> Generator:
    """Load a model of the default recipe with its networks as PyTorch modules, run eagerly.

    The weights are read back from its ONNX files. The search, the reranking and the check are the
    product's, so only the networks' runtime differs. That includes the work that the export saves:
    its graphs look up each word's product with the weights, and average before they filter.
    """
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
    """Training's `SentenceModel`, called as the ONNX graph is."""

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


if __name__ == "__main__":
    run(app, "speed_nlg.py")
