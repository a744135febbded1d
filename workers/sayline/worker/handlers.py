"""The kinds of worker, and the handlers for generation and translation.

A handler adapts messages to an engine. A new kind is a handler and a line in `KINDS`. The handler
for punctuation is larger, and has `punctuation.py` to itself.
"""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import cycle
from typing import Any, Self

from sayline.nlg.generator import Choices, Generator
from sayline.translation.translator import Translated, Translator
from sayline.worker.processor import Handler, RefusedError, Streams
from sayline.worker.punctuation import PunctuationHandler
from sayline.worker.settings import DEFAULT_MAX_BATCH, HandlerSettings
from sayline_schemas.acts import MAX_CACHED_LENGTH, Act, length_of
from sayline_schemas.codec import validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import (
    ActRequest,
    Failure,
    Message,
    PunctuatedNetwork,
    Response,
    Translation,
    TurnMessage,
)

MAX_TURN_ITEMS = 128
"""This many items are minutes of speech. In a turn said in parts, each may take two searches."""

CACHED_TURNS = 256
"""A dialogue manager says its prompts again and again, so the latest turns are kept filled in."""


class NlgHandler:
    """Says dialogue acts, with a generator for each domain. The first is the default."""

    request_type = ActRequest

    def __init__(self, generators: Sequence[Generator]) -> None:
        self.models = [generator.id for generator in generators]
        self._default = generators[0]
        self._by_domain = {generator.domain: generator for generator in generators}
        self._cached_choices = lru_cache(CACHED_TURNS)(Generator.choices)
        if len(self._by_domain) < len(generators):
            raise InputError(f"{', '.join(self.models)}: two share a domain; give one for each")

    @classmethod
    def load(cls, settings: HandlerSettings) -> Self:
        models, files = settings.models, settings.templates
        if len(files) not in (0, 1, len(models)):
            raise InputError("give one templates file for all the models, or one for each in order")
        pairs = zip(models, cycle(files or [None]))
        generators = [Generator.load(model, templates=file) for model, file in pairs]
        for generator in generators:
            generator.warm_up()
        return cls(generators)

    def check(self, request: ActRequest, streams: Streams) -> bool:
        """Refuse a turn with too many items. None is light, since any may need the networks."""
        if sum(len(act.items) for act in request.act) > MAX_TURN_ITEMS:
            raise RefusedError("too_large", f"act: over {MAX_TURN_ITEMS} items; split the turn")
        return False

    def answer(self, requests: Sequence[ActRequest], streams: Streams) -> list[list[Response]]:
        return [[self._respond(request)] for request in requests]

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> list[Response]:
        """Answer with the error, even to a later format version, since a caller is waiting."""
        turn = validate(
            TurnMessage, {name: fields.get(name) for name in ("session", "turn", "meta")}
        )
        return [Response(session=turn.session, turn=turn.turn, meta=turn.meta, error=failure)]

    def _respond(self, request: ActRequest) -> Response:
        generator = self._generator_for(request.domain)
        utterance = self._choices(generator, request.act).pick(seed_of(request))
        fields = {
            "session": request.session,
            "turn": request.turn,
            "meta": request.meta,
            "source": utterance.source,
            "model": generator.id,
            "text": utterance.text,
            "speech": utterance.speech,
            "ssml": utterance.ssml,
            "spans": utterance.spans,
        }
        return Response.model_validate(fields, from_attributes=True)  # it converts the spans

    def _choices(self, generator: Generator, turn: tuple[Act, ...]) -> Choices:
        if is_cacheable(turn):
            return self._cached_choices(generator, turn)
        return generator.choices(turn)

    def _generator_for(self, domain: str | None) -> Generator:
        if domain is None:
            return self._default
        if domain not in self._by_domain:
            choices = ", ".join(self._by_domain)
            raise RefusedError("unknown_domain", f"domain: this worker serves only {choices}")
        return self._by_domain[domain]


def is_cacheable(turn: tuple[Act, ...]) -> bool:
    """Tell whether the handler keeps this turn filled in. Long ones would take too much memory."""
    return length_of(turn) <= MAX_CACHED_LENGTH


def seed_of(request: ActRequest) -> int:
    """Return the request's seed, or one that every replica derives alike from session and turn."""
    return default_seed(request.session, request.turn) if request.seed is None else request.seed


def default_seed(session: str, turn: int) -> int:
    """Return a seed that rises with the turn, so that a repeated act gets its next wording."""
    return (zlib.crc32(session.encode()) + turn) % 2**63


class TranslationHandler:
    """Translates each final network. A partial would be out of date before it was done."""

    request_type = PunctuatedNetwork

    def __init__(self, translator: Translator) -> None:
        self.models = [translator.id]
        self._translator = translator

    @classmethod
    def load(cls, settings: HandlerSettings) -> Self:
        if len(settings.models) != 1:
            raise InputError("give one --model: a folder that `sayline-train translation` made")
        translator = Translator.load(settings.models[0], settings.k)
        translator.translate("Warm up.")  # a first run is slow, and no caller should wait for it
        return cls(translator)

    def check(self, request: PunctuatedNetwork, streams: Streams) -> bool:
        """Only a partial is light. The translator checks the limits, which count its tokens."""
        return request.partial

    def answer(
        self, requests: Sequence[PunctuatedNetwork], streams: Streams
    ) -> list[list[Translation]]:
        return [[] if request.partial else [self.translate(request)] for request in requests]

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> list[Message]:
        """Return no answer. Readers of the output topic expect only translations there."""
        return []

    def translate(self, network: PunctuatedNetwork) -> Translation:
        return translation_of(network, self._translator.translate(network), self._translator.id)


def translation_of(network: PunctuatedNetwork, result: Translated, model: str) -> Translation:
    """Return the message that answers a network."""
    return Translation(
        session=network.session,
        meta=network.meta,
        seq=network.seq,
        column=network.column,
        model=model,
        text=result.text,
        source_text=result.source_text,
        unplaced=result.unplaced,
        speaker=network.speaker,
        start=network.start,
        end=network.end,
    )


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
    batch_interval: float = 0  # seconds between transactions under load; see `Pace`


KINDS = {
    "nlg": Kind(
        NlgHandler.load,
        "restaurant",
        "dialogue.acts",
        "dialogue.responses",
        expires=True,
        batch_interval=0.025,
    ),
    "punctuation": Kind(
        PunctuationHandler.load,
        "english",
        "asr.networks",
        "translation.networks",
        streams=True,
        batch_interval=0.075,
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
    """Load a handler for each kind. One without a model takes its default, or is left out."""
    return {
        name: KINDS[name].load(replace(its, models=its.models or (KINDS[name].model,)))
        for name, its in settings.items()
        if its.models or KINDS[name].model
    }


def default_topics() -> list[str]:
    """Return every topic that the workers use unless told otherwise."""
    topics = [topic for kind in KINDS.values() for topic in (kind.input_topic, kind.output_topic)]
    return [*dict.fromkeys(topics), DEAD_LETTER_TOPIC, STATE_TOPIC]
