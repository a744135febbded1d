"""The punctuation handler: confusion networks in, the same with punctuation columns out."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import groupby
from typing import Any, NamedTuple, Self

import structlog

from sayline.files import read_lines
from sayline.formats.requests import count_words, network_of
from sayline.punctuation.punctuator import Punctuated, Punctuator, with_own_spaces
from sayline.punctuation.sentences import SentenceSearch
from sayline.punctuation.stream import Sentence, SentenceFinder, may_catch_up
from sayline.worker.processor import RefusedError, Streams
from sayline.worker.settings import MAX_TOGETHER, HandlerSettings
from sayline_schemas.codec import encode, pack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure, Message, NetworkRequest, PunctuatedNetwork
from sayline_schemas.streams import Held, IdleFlush, Retried, StreamState

log = structlog.get_logger()


MAX_LONE_WORDS = 10_000
"""The words in a message outside a stream: an hour of speech, and about what fits in an answer."""

MAX_CHUNK_WORDS = 500
"""The words in a stream's message. Each may cause its whole sentence to be read again."""

MAX_META_BYTES = 4_000_000
"""The size of all the copies of a message's `meta`. Each of its answers has one."""

_LIGHT_WORDS = 50
_LIGHT_CHUNK_WORDS = MAX_CHUNK_WORDS // MAX_TOGETHER  # together, no more than one at the limit
_LIGHT_META_BYTES = MAX_META_BYTES // MAX_TOGETHER

_REMEMBERED = 128  # of a stream's messages, to know a repeat: Kafka's clients resend for 2 minutes


class _Chunk(NamedTuple):
    """A stream's message, on its way through the finder for its language."""

    request: NetworkRequest
    state: StreamState | None
    finder: SentenceFinder
    searches: Sequence[SentenceSearch]


class PunctuationHandler:
    """Punctuates a lone message as a whole text, and a stream sentence by sentence."""

    request_type = NetworkRequest

    def __init__(self, finder: SentenceFinder, warn: Callable[[str], object] = log.warning) -> None:
        self.models = [finder.punctuator.id]
        self._finder = finder
        self._warn_once = lru_cache(maxsize=100)(warn)

    @classmethod
    def load(cls, settings: HandlerSettings, warn: Callable[[str], object] = log.warning) -> Self:
        if len(settings.models) > 1:
            raise InputError("a punctuation worker runs one model; start a worker for each")
        punctuator = Punctuator.load(
            settings.models[0],
            settings.min_probability,
            settings.hypotheses,
            repunctuate=settings.repunctuate,
            spellings=read_lines(settings.spellings) if settings.spellings else (),
        )
        punctuator.punctuate("warm up")  # a first run is slow, and no caller should wait for it
        return cls(SentenceFinder(punctuator, settings.lookahead, settings.max_words), warn)

    def check(self, request: NetworkRequest, streams: Streams) -> bool:
        """Refuse a message that is over a limit. Short lone messages and chunks are light."""
        in_stream = request.needs_stream or streams.get(request.session)
        if in_stream and not isinstance(request, Retried):
            is_light = _check_chunk(request, self._finder.max_words)
            return is_light and _is_light_stream(request.session, streams)
        return _check_lone(request)

    def answer(
        self, requests: Sequence[NetworkRequest], streams: Streams
    ) -> list[list[PunctuatedNetwork]]:
        """Answer the requests. The chunks share passes of the model, and so do the lone ones."""
        answers: dict[int, list[PunctuatedNetwork]] = {}
        lone: dict[int, Sequence[NetworkRequest]] = {}
        chunks: dict[int, _Chunk] = {}
        for index, request in enumerate(requests):
            if isinstance(request, Retried):  # too late for its stream, but its words still count
                answers[index] = []
                if request.has_speech and not request.partial:
                    lone[index] = [request]
                continue
            state = streams.get(request.session)
            if ended := streams.get_ended(request.session):
                _after_the_end(request, ended, streams)
            if ended and request.more and _is_only_a_pause(request):
                answers[index] = []  # to open a stream for it would forget the ended one
            elif request.flush is not None or request.partial:
                answers[index] = self._flush_or_preview(request, state, streams)
            elif state or request.more:
                chunks[index] = self._begin_chunk(request, state)
            else:
                lone[index] = [request]
        SentenceSearch.prepare(search for chunk in chunks.values() for search in chunk.searches)
        for index, chunk in chunks.items():
            answers[index] = self._messages(chunk.request, _add_chunk(chunk, streams))
        for index, [its] in zip(lone, self.answer_speeches(list(lone.values())), strict=True):
            answers[index] = its
        return [answers[index] for index in range(len(requests))]

    def answer_speeches(
        self, speeches: Sequence[Sequence[NetworkRequest]]
    ) -> Iterator[list[list[PunctuatedNetwork]]]:
        """Punctuate each speech as a whole, and yield the answers to each of its segments.

        A segment has one answer, or one for each speaker in it.
        """
        for language, run in groupby(speeches, lambda segments: segments[0].language):
            batch = list(run)
            networks = [list(map(network_of, segments)) for segments in batch]
            results = self._punctuator(language).in_parts(networks)
            for segments, parts in zip(batch, results, strict=True):
                answers: list[list[PunctuatedNetwork]] = [[] for _ in segments]
                for index, column, part in parts:
                    request = segments[index]
                    whole = Punctuated(with_own_spaces(part.text, request.text), part.columns)
                    answers[index].append(self._message(request, whole, request.seq, column))
                yield answers

    def answer_failure(self, fields: dict[str, Any], failure: Failure) -> list[Message]:
        """Return no answer. Readers of the output topic expect only networks there."""
        return []

    def _punctuator(self, language: str | None) -> Punctuator:
        punctuator = self._finder.punctuator.for_language(language)
        if punctuator.leaves_alone:
            self._warn_once(
                f"the speech is in {language!r} and the model is for {punctuator.language!r}, "
                "so it is left as it came; give a --model for its language"
            )
        return punctuator

    def _finder_for(self, request: NetworkRequest, state: StreamState | None) -> SentenceFinder:
        language = _language(request, state)
        punctuator = self._punctuator(language) if language else self._finder.punctuator
        if punctuator is self._finder.punctuator:
            return self._finder
        return replace(self._finder, punctuator=punctuator)

    def _flush_or_preview(
        self, request: NetworkRequest, state: StreamState | None, streams: Streams
    ) -> list[PunctuatedNetwork]:
        """Answer a stream's flush or partial."""
        finder = self._finder_for(request, state)
        if request.flush is None:
            _check_order(request, state)
            sentences = finder.preview(_held_before(state), request.seq, network_of(request))
            return self._messages(request, sentences, partial=True)
        if not state or not state.last_spoken <= request.flush <= state.seq:
            return []
        _end(state, streams, remember=isinstance(request, IdleFlush))
        return self._messages(state if request.meta is None else request, finder.finish(state.held))

    def _begin_chunk(self, request: NetworkRequest, state: StreamState | None) -> _Chunk:
        finder = self._finder_for(request, state)
        _check_order(request, state)
        searches = finder.begin(_held_before(state), request.seq, network_of(request))
        return _Chunk(request, state, finder, searches)

    def _messages(
        self, cause: Message, sentences: Sequence[Sentence], partial: bool = False
    ) -> list[PunctuatedNetwork]:
        return [self._message(cause, each, each.seq, each.column, partial) for each in sentences]

    def _message(
        self, cause: Message, result: Punctuated, seq: int, column: int, partial: bool = False
    ) -> PunctuatedNetwork:
        answer = PunctuatedNetwork(
            session=cause.session,
            seq=seq,
            column=column,
            model=self._finder.punctuator.id,
            text=result.text,
            columns=result.columns,
            partial=partial,
            speaker=result.speaker,
            start=result.start,
            end=result.end,
        )
        # `meta` is valid already. Checking it again for each of many answers would be slow.
        return answer if cause.meta is None else answer.model_copy(update={"meta": cause.meta})


def _language(request: NetworkRequest, state: StreamState | None) -> str | None:
    return request.language or (state.language if state else None)


def _held_before(state: StreamState | None) -> Held:
    """Return what new words follow. To join them across lost input could change their meaning."""
    return state.held if state and not state.input_lost else Held()


def _check_order(request: NetworkRequest, state: StreamState | None) -> None:
    if state and request.seq <= state.seq:
        raise RefusedError(
            "out_of_order", f"seq: {request.seq} follows {state.seq}; it must rise in a stream"
        )


def _add_chunk(chunk: _Chunk, streams: Streams) -> list[Sentence]:
    """Add a chunk to its stream, and return the sentences that it completes."""
    request, state, finder, searches = chunk
    pause = request.pause if request.more else None  # the end of speech says more than a pause
    sentences, held = finder.conclude(searches, pause)
    if state and state.input_lost:
        sentences = finder.finish(state.held) + sentences
    if not request.more:
        streams.end(request.session)
        return sentences + finder.finish(held)
    recent = state.recent if state else ()
    if not _is_only_a_pause(request):
        recent = (*recent, _checksum(request))[-_REMEMBERED:]
    streams.put(
        StreamState(
            session=request.session,
            meta=request.meta,
            seq=request.seq,
            held=held,
            language=_language(request, state),
            # A recogniser that reports silence often would otherwise overtake every flush.
            spoke_at=state.last_spoken if state and not request.has_speech else None,
            recent=recent,
        )
    )
    return sentences


def _end(state: StreamState, streams: Streams, *, remember: bool) -> None:
    """End a stream. With `remember`, keep its checksums and no words, to recognise a repeat."""
    if remember and state.recent:
        streams.put(
            StreamState(
                session=state.session, seq=state.seq, held=Held(), recent=state.recent, ended=True
            )
        )
    else:
        streams.end(state.session)


def _after_the_end(request: NetworkRequest, ended: StreamState, streams: Streams) -> None:
    """Refuse a repeat of what the ended stream has answered. Its own flush forgets the stream."""
    if request.flush == ended.seq and not isinstance(request, IdleFlush):
        streams.end(request.session)
    elif request.more and _checksum(request) in ended.recent:
        raise RefusedError(
            "out_of_order",
            f"seq: {request.seq} repeats a message that was answered before its stream fell idle; "
            "give new speech a new seq",
        )


def _is_only_a_pause(request: NetworkRequest) -> bool:
    return (request.columns, request.nbest, request.text, request.flush) == (None,) * 4


def _checksum(request: NetworkRequest) -> int:
    return zlib.crc32(encode(request))


def _check_lone(request: NetworkRequest) -> bool:
    """Refuse a message outside a stream that is over a limit. Return whether it is light."""
    words = _checked_words(request, MAX_LONE_WORDS, "a message")
    if request.meta:
        turns = groupby(column.speaker for column in request.columns or ())
        _check_meta(request, answers=sum(1 for _ in turns))
    return max(words, 1) * len(request.nbest or [None]) <= _LIGHT_WORDS


def _check_chunk(request: NetworkRequest, most_held: int) -> bool:
    """Refuse a stream's message that is over a limit. Return whether it is a short chunk."""
    words = _checked_words(request, MAX_CHUNK_WORDS, "a stream's message")
    meta_bytes = _check_meta(request, answers=words + most_held)  # each word may be a sentence
    if request.partial or request.flush is not None or request.nbest:
        return False
    is_short = words <= _LIGHT_CHUNK_WORDS and len(request.columns or ()) <= _LIGHT_WORDS
    return is_short and meta_bytes <= _LIGHT_META_BYTES


def _is_light_stream(session: str, streams: Streams) -> bool:
    """Tell whether a short chunk is sure to be little work for the session's stream."""
    if not streams.is_small(session):
        return False
    state = streams.get(session)
    return not state or not (state.input_lost or may_catch_up(state.held))


def _checked_words(request: NetworkRequest, limit: int, what: str) -> int:
    if (words := count_words(request)) > limit:
        raise RefusedError(
            "too_large", f"over {limit:,} words in {what}; send a stream of shorter messages"
        )
    return words


def _check_meta(request: NetworkRequest, answers: int) -> int:
    """Refuse a `meta` whose copies on several answers are too large. Return their size."""
    size = answers * len(pack(request.meta, "json")) if request.meta and answers > 1 else 0
    if size > MAX_META_BYTES:
        raise RefusedError(
            "too_large",
            f"meta: on each of up to {answers:,} answers, it would come to over "
            f"{MAX_META_BYTES:,} bytes; cut it down",
        )
    return size
