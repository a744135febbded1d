"""Turning a recogniser's partial and final results into numbered segments and pauses.

Each vendor's module maps its JSON documents to `Result`s, and `ResultReader` does the rest.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from sayline.formats.reading import located, read_documents, session_of
from sayline_schemas.errors import InputError, describe
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import Column, Speaker

Time = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Milliseconds = Annotated[Time, AfterValidator(lambda time: time / 1000)]
"""A time that a file gives in milliseconds, and that is read as seconds."""

# What vendors write when they cannot tell who speaks.
_NOBODY = frozenset({"", "?", "UU", "UNKNOWN", "Unknown"})
Label = Annotated[Speaker | None, AfterValidator(lambda label: None if label in _NOBODY else label)]

ENDPOINT_SECONDS = 0.5
"""The pause that is assumed when a live recogniser reports the end of an utterance."""
_LONGEST_PAUSE = 2.0
"""A pause is not reported again once it is this long, because a stream gains nothing from more."""

_Document = TypeVar("_Document", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Result:
    """What was heard in a stretch of one channel. The channel's next result replaces a partial.

    A result with no `columns` only reports silence, and replaces nothing. A live recogniser shows
    silence in two ways: it reports a `pause`, or the time `until` which it has listened.
    """

    columns: tuple[Column, ...] | None = None
    partial: bool = False
    channel: str = ""
    language: str | None = None
    pause: float = 0
    until: float | None = None
    recording: str | None = None  # if a file holds several


class ResultReader:
    """Reads the JSON documents of one file or connection as segments. Each channel is a session.

    Each document is validated as `shape`, and passed to `results_of`.
    """

    def __init__(
        self,
        vendor: str,
        shape: type[_Document],
        results_of: Callable[[_Document], Iterable[Result]],
    ) -> None:
        self._vendor = vendor
        self._shape: type[BaseModel] = shape
        self._results_of: Callable[[Any], Iterable[Result]] = results_of
        self._channels: dict[str, _Channel] = {}

    @property
    def sessions(self) -> Collection[str]:
        """The sessions that the documents have had so far."""
        return self._channels.keys()

    def read(self, path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
        """Yield a file's segments, and its last partials even if it has an error."""
        try:
            for location, document in read_documents(path, lines):
                with located(path, location):
                    yield from self.take(document, session_of(path))
        except InputError:
            yield from self.finish()
            raise
        yield from self.finish()

    def take(self, document: object, recording: str) -> Iterator[NetworkRequest]:
        """Yield a document's segments. Their sessions are named after the `recording`."""
        for result in self._results_of(_validated(document, self._vendor, self._shape)):
            name = result.recording or recording
            session = f"{name}/{result.channel}" if result.channel else name
            yield from self._channels.setdefault(session, _Channel(session)).take(result)

    def finish(self) -> list[NetworkRequest]:
        """Return each partial that was never replaced as a final segment, so no word is lost."""
        partials = filter(None, (channel.partial for channel in self._channels.values()))
        return [partial.model_copy(update={"partial": False}) for partial in partials]


def failure(vendor: str) -> InputError:
    """Return the error for a document that reports a failure.

    The vendor's own message is left out, because it may quote the speech.
    """
    return InputError(f"{vendor} reports an error here, or has not finished; see its message")


@dataclass
class _Channel:
    """Numbers a channel's results, and reports each pause as it grows."""

    session: str
    seq: int = 0
    language: str | None = None
    partial: NetworkRequest | None = None  # a partial that has yet to be replaced
    last_end: float | None = None  # of the last final word
    reported: float = _LONGEST_PAUSE  # the silence since that word

    def take(self, result: Result) -> Iterator[NetworkRequest]:
        if result.columns is None and self.partial:  # its silence follows words that are not final
            return
        self.partial, self.language = None, result.language or self.language
        if result.columns and not result.partial:
            ends = (column.end for column in result.columns if column.end is not None)
            self.last_end, self.reported = max(ends, default=None), 0
        pause = None if result.partial else self._pause(result)
        if result.columns or pause:  # live recognisers report silence several times a second
            request = NetworkRequest(
                session=self.session,
                seq=self.seq,
                columns=result.columns or None,
                partial=result.partial,
                pause=pause,
                language=self.language,
            )
            self.seq += not result.partial
            self.partial = request if result.partial else None
            yield request

    def _pause(self, result: Result) -> float | None:
        pause = result.pause
        if result.until is not None and self.last_end is not None:
            pause = max(pause, round(result.until - self.last_end, 3))
        if pause < ENDPOINT_SECONDS or self.reported >= min(pause, _LONGEST_PAUSE):
            return None
        self.reported = pause
        return pause


def _validated(document: object, vendor: str, shape: type[_Document]) -> _Document:
    if not isinstance(document, dict):
        raise InputError(f"not {vendor}'s JSON, which is an object; check --from")
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        raise InputError(f"not {vendor}'s JSON: {describe(error)}") from None
