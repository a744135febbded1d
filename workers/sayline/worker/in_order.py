"""Punctuating the requests of a file or a pipe as they come, for the commands."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from queue import Empty, Queue
from threading import Thread
from time import monotonic
from typing import cast

from sayline.formats.reading import located, recording_of
from sayline.worker.processor import Processor, Streams
from sayline.worker.punctuation import PunctuationHandler
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork

_READ_AHEAD = 100  # requests
_LULL_SECONDS = 0.02  # shorter than the time between a live recogniser's messages


def answer_in_order(
    handler: PunctuationHandler,
    requests: Iterable[NetworkRequest],
    file: Path,
    *,
    stream: bool,
    messages: bool,
    flush_after: float | None = None,
) -> Iterator[PunctuatedNetwork]:
    """Yield the answers to each request as soon as it has been read.

    With `messages`, the requests say where their streams end. Otherwise a stream ends with its
    recording. The end of the input, bad input and Ctrl-C end all streams, so no word is lost.
    For a live pipe, `flush_after` ends a stream that has had no word for so many seconds.
    """
    processor, streams, recording, number = Processor(handler), Streams({}), None, 0
    heard_at: dict[str, float] = {}

    def answers(request: NetworkRequest) -> Sequence[PunctuatedNetwork]:
        return cast(Sequence[PunctuatedNetwork], processor.answer(request, streams))

    def flushed(sessions: Iterable[str]) -> list[PunctuatedNetwork]:
        states = [streams.get(session) for session in sessions]
        return [answer for state in states if state for answer in answers(state.flush())]

    def all_flushed() -> list[PunctuatedNetwork]:
        return flushed([state.session for state in streams])

    # A partial's final follows, and is all that a whole segment needs.
    wanted = (request for request in requests if stream or not request.partial)
    if not messages:
        wanted = (request.model_copy(update={"more": stream}) for request in wanted)
    try:
        for request in _with_lulls(wanted) if flush_after else wanted:
            if request is None:
                since = monotonic() - (flush_after or 0)
                idle = [session for session, at in heard_at.items() if at <= since]
                yield from flushed(idle)
                heard_at = {session: at for session, at in heard_at.items() if at > since}
                continue
            number += 1
            if flush_after and (request.has_speech or request.session not in heard_at):
                heard_at[request.session] = monotonic()
            if not messages and recording_of(request.session) != recording:
                recording = recording_of(request.session)
                yield from all_flushed()
            with located(file, f"segment {number}"):
                if request.needs_stream and not stream:
                    raise InputError("more and flush belong to streams; give --stream")
                yield from answers(request)
    except (InputError, KeyboardInterrupt):
        yield from all_flushed()
        raise
    yield from all_flushed()


def _with_lulls(requests: Iterable[NetworkRequest]) -> Iterator[NetworkRequest | None]:
    """Read in a thread, and yield None now and then while no request is waiting.

    A stream counts as idle only then, since the rest of its speech may be among those that wait.
    """
    queue: Queue[NetworkRequest | Exception | None] = Queue(_READ_AHEAD)

    def read() -> None:
        try:
            for request in requests:
                queue.put(request)
        except Exception as error:  # raised again in the thread that answers
            queue.put(error)
        queue.put(None)

    Thread(target=read, daemon=True).start()
    while True:
        try:
            item = queue.get(timeout=_LULL_SECONDS)
        except Empty:
            yield None
            continue
        if item is None:
            return
        if isinstance(item, Exception):
            raise item
        yield item


def answer_recordings(
    handler: PunctuationHandler, requests: Iterable[NetworkRequest]
) -> Iterator[PunctuatedNetwork]:
    """Punctuate each channel of each recording as one whole speech, and answer segment by segment.

    Bad input and Ctrl-C end the recording, so that no word is lost.
    """
    segments: list[NetworkRequest] = []
    try:
        for request in (request for request in requests if not request.partial):
            if segments and recording_of(request.session) != recording_of(segments[0].session):
                ended, segments = segments, []
                yield from _as_one_speech(handler, ended)
            segments.append(request)
    except (InputError, KeyboardInterrupt):
        yield from _as_one_speech(handler, segments)
        raise
    yield from _as_one_speech(handler, segments)


def _as_one_speech(
    handler: PunctuationHandler, segments: Sequence[NetworkRequest]
) -> Iterator[PunctuatedNetwork]:
    speeches = defaultdict(list)
    for segment in segments:
        speeches[segment.session, segment.language].append(segment)
    answered = map(iter, handler.answer_speeches(list(speeches.values())))
    answers = dict(zip(speeches, answered, strict=True))
    for segment in segments:
        yield from next(answers[segment.session, segment.language])
