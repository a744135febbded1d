"""Answering a file's requests as they come, with no broker."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from sayline.formats.places import located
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
            if not messages and _recording_of(request) != recording:
                recording = _recording_of(request)
                yield from flushed()
            with located(file, f"segment {number}"):
                if request.needs_stream and not stream:
                    raise InputError("more and flush belong to streams; give --stream")
                yield from handler.answer([request], streams)[0]
    except (InputError, KeyboardInterrupt):
        yield from flushed()
        raise
    yield from flushed()


def _recording_of(request: NetworkRequest) -> str:
    """The session without its channel. Channels interleave, but recordings follow each other."""
    return request.session.rsplit("/", 1)[0]
