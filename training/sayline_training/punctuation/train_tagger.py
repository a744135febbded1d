"""Training a tagger on punctuated text: fit the network, calibrate it, and write its folder."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from itertools import cycle
from pathlib import Path

import numpy as np
import torch
from rich.progress import Progress
from torch import Tensor
from torch.nn.functional import cross_entropy

from sayline.punctuation.consensus import consensus, tokens_of
from sayline.punctuation.model import GapModel
from sayline.punctuation.punctuator import SPELLINGS
from sayline.punctuation.tagger import GRAPH, KIND, VOCABULARY, Features, Tagger, softmax
from sayline.punctuation.text import as_written
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import (
    Manifest,
    ModelFolder,
    TrainingData,
    prepare_folder,
    write_model,
)
from sayline_training.progress import progress_bars
from sayline_training.punctuation.evaluate import held_out_scores
from sayline_training.punctuation.examples import (
    BREAKS,
    CASE,
    FEATURES,
    MARK,
    ROW,
    Examples,
    batches,
    encode,
    vary_spelling,
    vocabulary_of,
)
from sayline_training.punctuation.network import Network, export, start_from_encoder
from sayline_training.punctuation.recipe import Recipe
from sayline_training.punctuation.transcript import Transcript, read_transcript, short_names

# Short spans give each gap a lookahead of a few words, as a stream does.
_SPANS = (ROW, 16, ROW, 8)
_WARM_UP = 0.02

_TEMPERATURES = [hundredths / 100 for hundredths in range(50, 301, 2)]
_LEAST_USES, _LEAST_SHARE = 3, 0.7  # of a name's spelling, among the uses of its letters
_MOST_STRAY_USES = 0.005  # in lower case, likewise

# For the Muon optimiser.
_MOMENTUM = 0.95
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_ITERATIONS = 5
_SIZE_OF_ADAM = 0.2  # the root mean square of its updates; matched, so that one rate serves both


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
        prepare_folder(out, [GRAPH, VOCABULARY, SPELLINGS])
        spellings = spellings_of(transcripts)
        if (recipe.language or "").startswith("en"):
            random = np.random.default_rng(recipe.seed)
            transcripts = [vary_spelling(text, random) for text in transcripts]
        weights = weights or [len(text) for text in transcripts]
        vocabulary = vocabulary_of(transcripts, weights, recipe.max_words)
        network = _trained_network(transcripts, weights, Features(vocabulary), recipe, bars)
    manifest = Manifest(
        kind=KIND,
        name=out.resolve().name,
        data=TrainingData(sources=tuple(names[path] for path in texts), credit=credit),
        settings=asdict(recipe) | {"weights": [*weights]},
    )
    return _write_tagger(out, manifest, network, vocabulary, spellings, references)


def _write_tagger(
    out: Path,
    manifest: Manifest,
    network: Network,
    vocabulary: Sequence[str],
    spellings: Iterable[str],
    references: Mapping[str, Transcript],
) -> ModelFolder:
    """Calibrate and score a fitted network on the references, and write its folder."""
    marks = str(manifest.settings["marks"])
    uncalibrated = Tagger(export(network), vocabulary, marks)
    temperature = best_temperature(uncalibrated, references.values()) if references else 1
    graph = export(network, temperature)
    results = {
        "settings": manifest.settings | {"temperature": temperature},
        "scores": held_out_scores(Tagger(graph, vocabulary, marks), references),
    }
    files = {GRAPH: graph, VOCABULARY: _lines(vocabulary), SPELLINGS: _lines(spellings)}
    return write_model(out, manifest.model_copy(update=results), files)


def _trained_network(
    texts: Sequence[Transcript],
    weights: Sequence[float],
    features: Features,
    recipe: Recipe,
    bars: Progress,
) -> Network:
    corpora = [encode(text, features, recipe.marks) for text in texts]
    torch.manual_seed(recipe.seed)
    network = Network(features.rows, recipe)
    if recipe.embeddings:
        start_from_encoder(network, features, recipe.embeddings)
    shares = ((step + 0.5) / recipe.steps for step in range(recipe.steps))
    steps = zip(shares, batches(corpora, weights, recipe), strict=False)
    _fit(network, bars.track(steps, recipe.steps, description="Training"), recipe)
    return network


def _fit(network: Network, batches: Iterable[tuple[float, Examples]], recipe: Recipe) -> None:
    """Take a step for each batch, on a GPU if there is one.

    Each batch comes with the share of the training that is done. The rate rises, then falls to 0.
    """
    device = "cuda" if torch.cuda.is_available() else "cpu"
    # bfloat16 nearly doubles the speed of a CPU that has it, and is very slow on the others.
    use_bfloat16 = device == "cpu" and torch.cpu.get_capabilities().get("avx512_bf16", False)
    network.to(device).train()
    inner = [*network.onward.parameters(), *network.back.parameters(), network.head.weight]
    matrices = [each for each in inner if each.ndim == 2]
    others = [each for each in network.parameters() if each not in set(matrices)]
    adam = torch.optim.AdamW(
        others, betas=(0.9, 0.98), weight_decay=recipe.weight_decay, fused=True
    )
    muon = _Muon(matrices, recipe.weight_decay)
    for (done, batch), span in zip(batches, cycle(_SPANS)):
        with torch.autocast(device, enabled=use_bfloat16):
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
    """Return the loss of marks and cases.

    A gap at a pause or a change of speaker counts twice: once more without the words after it,
    as a stream must decide it.
    """
    words = batch[..., FEATURES]
    breaks = torch.isin(words, torch.from_numpy(BREAKS).to(batch.device)).any(dim=2)
    marks, cases, at_breaks = network(words, span, breaks)
    labels = batch.flatten(0, 1)
    mark_loss = cross_entropy(marks.flatten(0, 1), labels[:, MARK])
    break_loss = cross_entropy(at_breaks, batch[breaks][:, MARK], reduction="sum") / len(labels)
    case_loss = cross_entropy(cases.flatten(0, 1), labels[:, CASE])
    return mark_loss + break_loss + recipe.case_weight * case_loss


class _Muon:
    """The Muon optimiser (Jordan et al. 2024): momentum, with each update made orthogonal.

    PyTorch has one too, but it works in bfloat16, which is very slow on most CPUs.
    """

    def __init__(self, matrices: Sequence[Tensor], weight_decay: float) -> None:
        self._pairs = [(matrix, torch.zeros_like(matrix)) for matrix in matrices]
        self._weight_decay = weight_decay

    @torch.no_grad()
    def step(self, rate: float) -> None:
        for matrix, momentum in self._pairs:
            if matrix.grad is not None:
                momentum.lerp_(matrix.grad, 1 - _MOMENTUM)
                update = orthogonalised(matrix.grad.lerp(momentum, _MOMENTUM))
                matrix.mul_(1 - rate * self._weight_decay)
                matrix.sub_(update, alpha=rate * _SIZE_OF_ADAM * math.sqrt(max(matrix.shape)))


def orthogonalised(matrix: Tensor) -> Tensor:
    """Return the matrix with all its singular values brought near 1."""
    if len(matrix) > len(matrix.T):
        return orthogonalised(matrix.T).T
    first, third, fifth = _NEWTON_SCHULZ
    result: Tensor = matrix / (torch.linalg.norm(matrix) + 1e-7)
    for _ in range(_ITERATIONS):
        gram = result @ result.T
        polynomial = torch.addmm(gram, gram, gram, beta=third, alpha=fifth)
        result = torch.addmm(result, polynomial, result, beta=first)
    return result


def spellings_of(texts: Iterable[Transcript]) -> list[str]:
    """Return the words that mostly have a capital after their first letter, as they are written."""
    forms: dict[str, Counter[str]] = defaultdict(Counter)
    for text in (text for text in texts if text.cases.any()):
        for written, count in Counter(text.written[~text.begins_sentence()]).items():
            form = as_written(written).removesuffix("'s")
            forms[form.lower()][form] += count
    return sorted(filter(None, map(_own_spelling, forms.values())))


def _own_spelling(uses: Counter[str]) -> str | None:
    """Return a name's usual spelling, or None. `AIDS` has none, as `aids` is a word too."""
    [(form, count)], total = uses.most_common(1), uses.total()
    is_usual = count >= max(_LEAST_USES, _LEAST_SHARE * total)
    is_word_too = form.isupper() and uses[form.lower()] > _MOST_STRAY_USES * total
    has_letters_alone = form.replace("-", "").replace("'", "").replace("&", "").isalpha()
    is_name = form[1:] != form[1:].lower() and has_letters_alone and not is_word_too
    return form if is_usual and is_name else None


def best_temperature(model: GapModel, texts: Collection[Transcript]) -> float:
    """Return what to divide the logits by, for the texts' own marks to be likeliest."""
    recordings = (recording for text in texts for recording in text.by_recording())
    speeches = [tokens_of(consensus(recording.columns()).words) for recording in recordings]
    logits = np.log(np.concatenate([scores.marks for scores in model.score(speeches)]))
    wanted = np.concatenate([text.events(model.marks) for text in texts])
    gaps = np.arange(len(wanted))
    return max(_TEMPERATURES, key=lambda each: np.log(softmax(logits / each)[gaps, wanted]).sum())


def _lines(entries: Iterable[str]) -> bytes:
    return "".join(f"{entry}\n" for entry in entries).encode()
