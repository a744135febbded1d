"""The kinds of worker. A new kind is a handler and a line in `KINDS`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sayline.worker.handlers import NlgHandler
from sayline.worker.handlers_translation import TranslationHandler
from sayline.worker.processor_handler import Handler
from sayline.worker.punctuation import PunctuationHandler
from sayline.worker.settings import DEFAULT_MAX_BATCH
from sayline.worker.settings_settings import HandlerSettings
from sayline_schemas.errors import InputError


@dataclass(frozen=True)
class Kind:
    """How to load a kind's handler, and its default model and topics."""

    load: Callable[[HandlerSettings], Handler[Any]]
    model: str  # empty if none is shipped
    input_topic: str
    output_topic: str
    streams: bool = False  # it keeps state from message to message
    expires: bool = False  # a late answer is worse than none
    max_batch: int = DEFAULT_MAX_BATCH  # a batch's first answer waits for its last


KINDS = {
    "nlg": Kind(NlgHandler.load, "restaurant", "dialogue.acts", "dialogue.responses", expires=True),
    "punctuation": Kind(
        PunctuationHandler.load, "english", "asr.networks", "translation.networks", streams=True
    ),
    "translation": Kind(
        TranslationHandler.load, "", "translation.networks", "translation.texts", max_batch=1
    ),
}
DEAD_LETTER_TOPIC = "sayline.dead-letters"
STATE_TOPIC = "sayline.stream-state"


def kind_named(name: str) -> Kind:
    if name not in KINDS:
        raise InputError(f"{name}: no such kind of worker; choose one of {', '.join(KINDS)}")
    return KINDS[name]


def load_handlers(settings: Mapping[str, HandlerSettings]) -> dict[str, Handler[Any]]:
    """By kind. One given no model takes its default or, if none is shipped, is left out."""
    return {
        name: KINDS[name].load(replace(its, models=its.models or (KINDS[name].model,)))
        for name, its in settings.items()
        if its.models or KINDS[name].model
    }


def default_topics() -> list[str]:
    """Every topic that the workers use unless told otherwise."""
    topics = [topic for kind in KINDS.values() for topic in (kind.input_topic, kind.output_topic)]
    return [*dict.fromkeys(topics), DEAD_LETTER_TOPIC, STATE_TOPIC]
