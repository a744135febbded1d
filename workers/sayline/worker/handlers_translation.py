"""Merged networks in, translations out."""

from collections.abc import Sequence
from typing import Any, Self

from sayline.translation.translator import Translated, Translator
from sayline.worker.processor_streams import Streams
from sayline.worker.settings_settings import HandlerSettings
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message, PunctuatedNetwork, Translation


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
        """The translator checks its own limits, since they count its tokens."""
        return request.partial

    def answer(
        self, requests: Sequence[PunctuatedNetwork], streams: Streams
    ) -> list[list[Translation]]:
        return [[] if request.partial else [self.translate(request)] for request in requests]

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> list[Message]:
        """Nobody waits on a network, so its dead letter is enough."""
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
