"""Dialogue acts in, sentences out."""

import zlib
from collections.abc import Sequence
from itertools import cycle
from typing import Any, Self

from sayline.nlg.generator import Generator
from sayline.worker.processor_streams import Streams
from sayline.worker.settings_settings import HandlerSettings
from sayline.worker.transport_refusal import RefusedError
from sayline_schemas.codec import validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest, Failure, Response, Span, TurnMessage

MAX_TURN_ITEMS = 128
"""Minutes of speech. A turn that is said in parts may take two searches for each item."""


class NlgHandler:
    """A generator for each domain. The first serves the requests that name none."""

    request_type = ActRequest

    def __init__(self, generators: Sequence[Generator]) -> None:
        self.models = [generator.id for generator in generators]
        self._default = generators[0]
        self._by_domain = {generator.domain: generator for generator in generators}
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
        """No turn is light: any may need the networks, and turns gain nothing from company."""
        if sum(len(act.items) for act in request.act) > MAX_TURN_ITEMS:
            raise RefusedError("too_large", f"act: over {MAX_TURN_ITEMS} items; split the turn")
        return False

    def answer(self, requests: Sequence[ActRequest], streams: Streams) -> list[list[Response]]:
        return [[self._respond(request)] for request in requests]

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> list[Response]:
        """A caller must never wait on silence, even one who speaks a later format version."""
        turn = validate(
            TurnMessage, {name: fields.get(name) for name in ("session", "turn", "meta")}
        )
        return [Response(session=turn.session, turn=turn.turn, meta=turn.meta, error=failure)]

    def _respond(self, request: ActRequest) -> Response:
        generator = self._generator_for(request.domain)
        utterance = generator.say(request.act, seed_of(request))
        return Response(
            session=request.session,
            turn=request.turn,
            meta=request.meta,
            source=utterance.source,
            model=generator.id,
            text=utterance.text,
            speech=utterance.speech,
            ssml=utterance.ssml,
            spans=tuple(Span(slot=s.slot, start=s.start, end=s.end) for s in utterance.spans),
        )

    def _generator_for(self, domain: str | None) -> Generator:
        if domain is None:
            return self._default
        if domain not in self._by_domain:
            choices = ", ".join(self._by_domain)
            raise RefusedError("unknown_domain", f"domain: this worker serves only {choices}")
        return self._by_domain[domain]


def seed_of(request: ActRequest) -> int:
    """The request's own seed, or one that every replica derives alike from session and turn."""
    return default_seed(request.session, request.turn) if request.seed is None else request.seed


def default_seed(session: str, turn: int) -> int:
    """Seeds take an act's wordings in turn, so the same act on the next turn sounds different."""
    return (zlib.crc32(session.encode()) + turn) % 2**63
