"""What the server has loaded: describing it for `/v1/models`, and loading edited files again."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import structlog
from pydantic import BaseModel

from sayline.nlg.corpus import read_rows
from sayline.nlg.generator import is_examples
from sayline.nlg.model import EXAMPLES
from sayline.server import rasa
from sayline.worker.handlers import load_handlers
from sayline.worker.processor import Handler, failure_of
from sayline.worker.settings import HandlerSettings
from sayline_schemas.acts import format_acts

CHECK_SECONDS = 0.25
_MAX_EXAMPLES = 8
_SHIPPED_EXAMPLES = {
    "restaurant": (
        "inform(name='Blue Door';food=thai;area='Union Square')",
        "inform(name='Blue Door';phone='415 555 0134')",
        "inform_no_match(food=thai;pricerange=cheap)",
        "?request(area)",
    ),
    "hotel": (
        "inform(name='Harbour Inn';pricerange=moderate;hasinternet=yes)",
        "?request(area)",
    ),
    "laptop": ("recommend(name='Aster 14';type=laptop;batteryrating=good;weightrange=light)",),
    "tv": ("inform(name='Vista 55';type=television;resolution=1080p;hasusbport=true)",),
}

log = structlog.get_logger()


class GeneratorInfo(BaseModel):
    """A generator. `examples` are a few acts that it can say."""

    id: str
    domain: str
    examples: list[str]


class ModelList(BaseModel):
    """The ids of the models that answer. The first generator is the default."""

    nlg: list[GeneratorInfo]
    punctuation: str
    translation: str | None


@dataclass(frozen=True)
class Models:
    """The handlers by kind, the acts of Rasa's responses, and what they were loaded from."""

    settings: Mapping[str, HandlerSettings]
    rasa_file: Path | None
    handlers: Mapping[str, Handler[Any]]
    examples: Sequence[list[str]]  # for each generator
    rasa_acts: rasa.Acts

    @classmethod
    def load(cls, settings: Mapping[str, HandlerSettings], rasa_file: Path | None = None) -> Self:
        rasa_acts = rasa.read_acts(rasa_file) if rasa_file else {}
        handlers = load_handlers(settings)
        examples = [*map(_example_acts, settings["nlg"].models)]
        return cls(settings, rasa_file, handlers, examples, rasa_acts)

    def reloaded(self) -> Self:
        """Load the generators and Rasa's acts again, and keep the other handlers."""
        new = self.load({"nlg": self.settings["nlg"]}, self.rasa_file)
        return replace(new, settings=self.settings, handlers={**self.handlers, **new.handlers})

    @property
    def ids(self) -> list[str]:
        return [model for handler in self.handlers.values() for model in handler.models]

    def describe(self) -> ModelList:
        translator = self.handlers.get("translation")
        return ModelList(
            nlg=[
                GeneratorInfo(id=model, domain=model.rpartition("@")[0], examples=examples)
                for model, examples in zip(self.handlers["nlg"].models, self.examples, strict=True)
            ],
            punctuation=self.handlers["punctuation"].models[0],
            translation=translator.models[0] if translator else None,
        )


def _example_acts(model: str) -> list[str]:
    if model in _SHIPPED_EXAMPLES:
        return [*_SHIPPED_EXAMPLES[model]]
    path = Path(model) if is_examples(model) else Path(model, EXAMPLES)
    acts = dict.fromkeys(row.acts for row in read_rows(path)) if path.is_file() else {}
    return [format_acts(each) for each in list(acts)[:_MAX_EXAMPLES]]


class Watcher:
    """Watches the files that the generators and Rasa's acts come from.

    Make it before the models are loaded, so that it misses no edit.
    """

    def __init__(self, nlg: HandlerSettings, rasa_file: Path | None) -> None:
        own = [Path(model) for model in nlg.models if model not in _SHIPPED_EXAMPLES]
        self.paths = [*own, *nlg.templates, *filter(None, [rasa_file])]
        self._loaded = self._stamps()

    async def reload_edits(self, models: Models, use: Callable[[Models], None]) -> None:
        """Load the models after each edit, for ever. A broken edit leaves the old ones in use."""
        last_seen = self._loaded
        while True:
            await asyncio.sleep(CHECK_SECONDS)
            before, last_seen = last_seen, self._stamps()
            if last_seen == self._loaded or last_seen != before:  # it may be half written
                continue
            self._loaded = last_seen
            try:
                models = await asyncio.to_thread(models.reloaded)
            except Exception as error:
                log.error(
                    "not reloaded; the old files still serve", reason=failure_of(error).message
                )
            else:
                use(models)
                log.info("reloaded", models=models.handlers["nlg"].models)

    def _stamps(self) -> dict[Path, tuple[int, int]]:
        """Return each file's time and size. An editor may remove a file for a moment."""
        stamps = {}
        for path in self.paths:
            with suppress(OSError):
                for file in path.iterdir() if path.is_dir() else [path]:
                    status = file.stat()
                    stamps[file] = status.st_mtime_ns, status.st_size
        return stamps
