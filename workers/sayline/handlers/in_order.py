"""Answering a file's requests as they come, with no broker."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from sayline.formats.places import located, recording_of
from sayline.handlers.punctuation import PunctuationHandler
from sayline.runtime.streams import Streams
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork


def answer_in_order(
    handler: PunctuationHandler,
    requests: Iterable[NetworkRequest],
    file: Path,
    *,
    stream: bool,
    messages: bool,
) -> Iterator[PunctuatedNetwork]:
    """Only `messages` say where their streams end. In other formats, a recording's end does.

    The end of the input ends the open streams. So do bad input and Ctrl-C, lest words be lost.
    """
    streams, recording = Streams({}), None

    def flushed() -> list[PunctuatedNetwork]:
        return [*chain(*handler.answer([state.flush() for state in streams], streams))]

    # A partial's final follows, and is all that a whole segment needs.
    wanted = (request for request in requests if stream or not request.partial)
    if not messages:
        wanted = (request.model_copy(update={"more": stream}) for request in wanted)
    try:
        for number, request in enumerate(wanted, 1):  # singly: a live pipe must not wait
            if not messages and recording_of(request.session) != recording:
                recording = recording_of(request.session)
                yield from flushed()
            with located(file, f"segment {number}"):
                if request.needs_stream and not stream:
                    raise InputError("more and flush belong to streams; give --stream")
                yield from handler.answer([request], streams)[0]
    except (InputError, KeyboardInterrupt):
        yield from flushed()
        raise
    yield from flushed()


def answer_recordings(
    handler: PunctuationHandler, requests: Iterable[NetworkRequest]
) -> Iterator[PunctuatedNetwork]:
    """Punctuate each channel of each recording as one whole speech, and answer segment by segment.

    Bad input and Ctrl-C end the recording, lest words be lost.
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
