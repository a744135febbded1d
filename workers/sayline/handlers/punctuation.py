"""Confusion networks in, the same networks with punctuation columns out."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

from sayline.formats.requests import network_of
from sayline.handlers.settings import HandlerSettings
from sayline.punctuation.punctuator import Punctuator
from sayline.punctuation.streaming.sentences import Sentence, SentenceFinder
from sayline.runtime.refusal import RefusedError
from sayline.runtime.streams import Streams
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message, NetworkRequest, PunctuatedNetwork
from sayline_schemas.streams import Held, StreamState


class PunctuationHandler:
    """Punctuates a lone message as a whole text, and a stream sentence by sentence."""

    request_type = NetworkRequest

    def __init__(self, finder: SentenceFinder) -> None:
        self.models = [finder.punctuator.id]
        self._finder = finder

    @classmethod
    def load(cls, settings: HandlerSettings) -> Self:
        if len(settings.models) > 1:
            raise InputError("a punctuation worker runs one model; start a worker for each")
        [model] = settings.models
        punctuator = Punctuator.load(model, settings.min_probability, settings.hypotheses)
        punctuator.punctuate("warm up")  # a first run is slow, and no caller should wait for it
        return cls(SentenceFinder(punctuator, settings.lookahead, settings.max_words))

    def answer(
        self, requests: Sequence[NetworkRequest], streams: Streams
    ) -> list[list[PunctuatedNetwork]]:
        """The lone messages wait for the end, to go through the model in one pass."""
        answers: dict[int, list[PunctuatedNetwork]] = {}
        lone: dict[int, NetworkRequest] = {}
        for place, request in enumerate(requests):
            state = streams.get(request.session)
            if state or request.needs_stream:
                answers[place] = list(self._in_stream(request, state, streams))
            else:
                lone[place] = request
        if lone:
            results = self._finder.punctuator.punctuate_all(list(map(network_of, lone.values())))
            for (place, request), result in zip(lone.items(), results, strict=True):
                whole = Sentence(result.text, result.columns, request.seq, column=0)
                answers[place] = [self._message(request, whole)]
        return [answers[place] for place in range(len(requests))]

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> list[Message]:
        """Nobody waits on a network, so its dead letter is enough."""
        return []

    def _in_stream(
        self, request: NetworkRequest, state: StreamState | None, streams: Streams
    ) -> Iterator[PunctuatedNetwork]:
        held = state.held if state else Held()
        if request.flush is not None:
            if state and state.seq == request.flush:
                streams.end(request.session)
                cause = state if request.meta is None else request
                yield from (self._message(cause, each) for each in self._finder.finish(held))
        elif state and request.seq <= state.seq:
            raise RefusedError(
                "out_of_order", f"seq: {request.seq} follows {state.seq}; it must rise in a stream"
            )
        elif request.partial:
            guess = self._finder.preview(held, request.seq, network_of(request))
            yield self._message(request, guess, partial=True)
        else:
            yield from (self._message(request, each) for each in self._take(request, held, streams))

    def _take(self, request: NetworkRequest, held: Held, streams: Streams) -> list[Sentence]:
        sentences, held = self._finder.advance(held, request.seq, network_of(request))
        if request.more:
            streams.put(
                StreamState(session=request.session, meta=request.meta, seq=request.seq, held=held)
            )
            return sentences
        streams.end(request.session)
        return sentences + self._finder.finish(held)

    def _message(
        self, cause: Message, sentence: Sentence, partial: bool = False
    ) -> PunctuatedNetwork:
        return PunctuatedNetwork(
            session=cause.session,
            meta=cause.meta,
            seq=sentence.seq,
            column=sentence.column,
            model=self._finder.punctuator.id,
            text=sentence.text,
            columns=sentence.columns,
            partial=partial,
        )
