"""Converting a Hugging Face translator into a model folder, and tuning its weights."""

from collections.abc import Sequence
from functools import cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ctranslate2.converters import TransformersConverter
from sacrebleu.metrics import CHRF
from sentencepiece import SentencePieceProcessor
from transformers import AutoConfig, AutoTokenizer
from transformers.utils import cached_file, logging

from sayline.files import read_lines
from sayline.translation.engine import SOURCE_PIECES, TARGET_PIECES, Engine
from sayline.translation.networks import read_networks
from sayline.translation.translator import KIND, Candidate, Settings, Translator, Weights, choose
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import (
    Manifest,
    ModelFolder,
    TrainingData,
    prepare_folder,
    write_model,
)
from sayline_schemas.messages import PunctuatedNetwork
from sayline_training.progress import progress_bars

_Tokeniser = tuple[dict[str, bytes], list[str]]
"""A model's SentencePiece files, and the tokens that begin each input."""

# In a tie the first weights win. They trust the recogniser and the punctuator most.
_PATH_WEIGHTS = (1_000, 32, 16, 8, 4, 2, 1, 0.5)
_LENGTH_WEIGHTS = (0, 0.5, 1, 2, 4, -0.5)

_Example = tuple[PunctuatedNetwork, str]


def make_model(
    name: str, source: str, target: str, out: Path, examples: Sequence[_Example], k: int
) -> ModelFolder:
    """Convert a model, tune its weights on the `examples` if there are any, and write it."""
    prepare_folder(out)
    settings, files = _convert(name, source, target)
    scores = {}
    if examples:
        translator = Translator(Engine(files, settings.prefix), name, settings.weights, k)
        with progress_bars() as bars:
            shown = bars.track(examples, description="Translating the development set")
            candidates = [translator.candidates(network) for network, _ in shown]
        weights, scores["development_chrf"] = tune(candidates, [text for _, text in examples])
        settings = settings.model_copy(update={"weights": weights})
    origin = TrainingData(sources=(name,), credit=f"Converted from {name}, whose licence applies.")
    label = f"{Path(name).name}-{source}-{target}" if settings.prefix else Path(name).name
    manifest = Manifest(
        kind=KIND, name=label, data=origin, settings=settings.model_dump(), scores=scores
    )
    return write_model(out, manifest, files)


def read_examples(networks: Path, references: Path) -> list[_Example]:
    """Pair merged networks, as JSON lines, with a translation a line. Skip empty ones."""
    sources = [each for each in read_networks(networks, "json") if each.text]
    targets = [line.strip() for line in read_lines(references) if line.strip()]
    if not sources or len(sources) != len(targets):
        raise InputError(
            f"{networks} has {len(sources):,} networks with words and {references} has "
            f"{len(targets):,} lines; give one translation for each"
        )
    return list(zip(sources, targets, strict=True))


def tune(
    networks: Sequence[Sequence[Sequence[Candidate]]], references: Sequence[str]
) -> tuple[Weights, float]:
    """Return the log-linear weights with the best chrF, and that score.

    On a small development set, BLEU would be too noisy to choose by.
    """
    metric = CHRF(references=[references])

    @cache
    def chrf(*texts: str) -> float:
        return float(metric.corpus_score(texts, None).score)

    def score(weights: Weights) -> float:
        return chrf(*(choose(network, weights).text for network in networks))

    grid = (
        Weights(path=path, length=length)
        for path, length in product(_PATH_WEIGHTS, _LENGTH_WEIGHTS)
    )
    best = max(grid, key=score)
    return best, score(best)


def _convert(name: str, source: str, target: str) -> tuple[Settings, dict[str, bytes]]:
    """Convert a model to CTranslate2's format, with weights of 8 bits.

    `name` is a folder, or a model on the hub, which is then downloaded.
    """
    logging.disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type not in ("t5", "marian"):
            raise InputError(f"{name}: it is a {config.model_type}; give a Marian or T5 model")
        is_t5 = config.model_type == "t5"
        files, prefix = _t5(name, config, source, target) if is_t5 else _marian(name, target)
        with TemporaryDirectory() as folder:
            TransformersConverter(name).convert(folder, quantization="int8", force=True)
            files |= {path.name: path.read_bytes() for path in Path(folder).iterdir()}
    except InputError:
        raise
    except (OSError, ValueError) as error:
        cause = str(error).strip().splitlines()[0]
        raise InputError(
            f"{name}: no model could be had from a folder or the hub: {cause}"
        ) from None
    return Settings(source=source, target=target, prefix=prefix), files


def _t5(name: str, config: Any, source: str, target: str) -> _Tokeniser:
    """Return T5's tokeniser. Its prefix names the task, in the words of its configuration."""
    tasks = getattr(config, "task_specific_params", None) or {}
    pairs = [task.removeprefix("translation_") for task in tasks if task.startswith("translation_")]
    if f"{source}_to_{target}" not in pairs:
        known = ", ".join(pairs).replace("_", " ") or "no pair that it names"
        raise InputError(f"{name}: it translates {known}; change --source and --target")
    pieces = _file(name, "spiece.model")
    words = tasks[f"translation_{source}_to_{target}"]["prefix"]
    prefix = SentencePieceProcessor(model_proto=pieces).encode(words, out_type=str)
    return {SOURCE_PIECES: pieces, TARGET_PIECES: pieces}, prefix


def _marian(name: str, target: str) -> _Tokeniser:
    """Return Marian's tokeniser. If it has several target languages, its prefix names one."""
    codes = [token[2:-2] for token in AutoTokenizer.from_pretrained(name).supported_language_codes]
    if codes and target not in codes:
        raise InputError(f"{name}: its targets are {', '.join(codes)}; give one as --target")
    files = {each: _file(name, each) for each in (SOURCE_PIECES, TARGET_PIECES)}
    return files, [f">>{target}<<"] if codes else []


def _file(name: str, file: str) -> bytes:
    return Path(str(cached_file(name, file))).read_bytes()
