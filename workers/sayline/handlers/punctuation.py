"""Confusion networks in, the same networks with punctuation columns out."""

from collections.abc import Sequence
from typing import Any, Self

from sayline.formats.requests import network_of
from sayline.handlers.settings import HandlerSettings
from sayline.punctuation.punctuator import Punctuator
from sayline.runtime.handler import RefusedError
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message, NetworkRequest, PunctuatedNetwork


class PunctuationHandler:
    """Punctuates each message as a whole text, a batch in one pass of the model."""

    request_type = NetworkRequest

    def __init__(self, punctuator: Punctuator) -> None:
        self.models = [punctuator.id]
        self._punctuator = punctuator

    @classmethod
    def load(cls, settings: HandlerSettings) -> Self:
        if len(settings.models) > 1:
            raise InputError("a punctuation worker runs one model; start a worker for each")
        return cls(Punctuator.load(settings.models[0], min_probability=settings.min_probability))

    def answer(self, requests: Sequence[NetworkRequest]) -> list[PunctuatedNetwork]:
        if any(each.more or each.partial or each.flush is not None for each in requests):
            raise RefusedError(
                "unsupported",
                "streams are not supported; send whole segments, without more, partial or flush",
            )
        results = self._punctuator.punctuate_all([network_of(request) for request in requests])
        return [
            PunctuatedNetwork(
                session=request.session,
                seq=request.seq,
                column=0,
                meta=request.meta,
                model=self._punctuator.id,
                text=result.text,
                columns=result.columns,
            )
            for request, result in zip(requests, results, strict=True)
        ]

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> list[Message]:
        """Nobody waits on a network, so its dead letter is enough."""
        return []
