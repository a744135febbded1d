"""Answering a file's requests as they come, with no broker."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sayline.formats.places import located
from sayline.handlers.punctuation import PunctuationHandler
from sayline.runtime.streams import Streams
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork


def answer_in_order(
    handler: PunctuationHandler, requests: Iterable[NetworkRequest], file: Path, stream: bool
) -> Iterator[PunctuatedNetwork]:
    """The end of the input ends the open streams. So does bad input, lest held words be lost."""
    streams = Streams({})

    def flushed() -> list[PunctuatedNetwork]:
        return handler.answer([state.flush() for state in streams], streams)

    try:
        for number, request in enumerate(requests, 1):  # singly: a live pipe must not wait
            with located(file, f"segment {number}"):
                if request.partial and not stream:
                    continue  # its final follows, and is all that a whole segment needs
                if request.needs_stream and not stream:
                    raise InputError("more and flush belong to streams; give --stream")
                yield from handler.answer([request], streams)
    except InputError:
        yield from flushed()
        raise
    yield from flushed()
