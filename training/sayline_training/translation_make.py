"""A translation model's folder, from a Hugging Face model and perhaps a development set."""

from collections.abc import Sequence
from pathlib import Path

from sayline.files import read_lines
from sayline.translation.engine import Engine
from sayline.translation.networks import read_networks
from sayline.translation.translator import KIND, Translator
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
from sayline_training.translation import convert
from sayline_training.translation_tune import tune

Example = tuple[PunctuatedNetwork, str]


def read_examples(networks: Path, references: Path) -> list[Example]:
    """Merged networks as JSON lines, and a translation a line. Blank lines count in neither."""
    sources = [each for each in read_networks(networks, "json") if each.text]
    targets = [line.strip() for line in read_lines(references) if line.strip()]
    if not sources or len(sources) != len(targets):
        raise InputError(
            f"{networks} has {len(sources):,} networks with words and {references} has "
            f"{len(targets):,} lines; give one translation for each"
        )
    return list(zip(sources, targets, strict=True))


def make_model(
    name: str, source: str, target: str, out: Path, examples: Sequence[Example], k: int
) -> ModelFolder:
    prepare_folder(out)
    settings, files = convert(name, source, target)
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
