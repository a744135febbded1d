"""From a Hugging Face translator to a model folder's files."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ctranslate2.converters import TransformersConverter
from sentencepiece import SentencePieceProcessor
from transformers import AutoConfig, AutoTokenizer
from transformers.utils import cached_file, logging

from sayline.translation.engine import SOURCE_PIECES, TARGET_PIECES
from sayline.translation.translator import Settings
from sayline_schemas.errors import InputError

Parts = tuple[dict[str, bytes], list[str]]
"""A model's SentencePiece files, and the tokens that begin each input."""


def convert(name: str, source: str, target: str) -> tuple[Settings, dict[str, bytes]]:
    """`name` is a folder, or a model on the hub, which is then downloaded. Weights become 8-bit."""
    logging.disable_progress_bar()
    try:
        config = AutoConfig.from_pretrained(name, trust_remote_code=False)
        if config.model_type not in _FAMILIES:
            raise InputError(f"{name}: it is a {config.model_type}; give a Marian or T5 model")
        files, prefix = _FAMILIES[config.model_type](name, config, source, target)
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


def _t5(name: str, config: Any, source: str, target: str) -> Parts:
    """T5 is told its task in words, which its configuration lists."""
    tasks = getattr(config, "task_specific_params", None) or {}
    pairs = [task.removeprefix("translation_") for task in tasks if task.startswith("translation_")]
    if f"{source}_to_{target}" not in pairs:
        known = ", ".join(pairs).replace("_", " ") or "no pair that it names"
        raise InputError(f"{name}: it translates {known}; change --source and --target")
    pieces = _file(name, "spiece.model")
    words = tasks[f"translation_{source}_to_{target}"]["prefix"]
    prefix = SentencePieceProcessor(model_proto=pieces).encode(words, out_type=str)
    return {SOURCE_PIECES: pieces, TARGET_PIECES: pieces}, prefix


def _marian(name: str, config: Any, source: str, target: str) -> Parts:
    """A Marian model of several target languages is told which by a token."""
    codes = [token[2:-2] for token in AutoTokenizer.from_pretrained(name).supported_language_codes]
    if codes and target not in codes:
        raise InputError(f"{name}: its targets are {', '.join(codes)}; give one as --target")
    files = {each: _file(name, each) for each in (SOURCE_PIECES, TARGET_PIECES)}
    return files, [f">>{target}<<"] if codes else []


def _file(name: str, file: str) -> bytes:
    return Path(str(cached_file(name, file))).read_bytes()


_FAMILIES: dict[str, Callable[[str, Any, str, str], Parts]] = {"t5": _t5, "marian": _marian}
