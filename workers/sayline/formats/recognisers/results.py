"""From a recogniser's results, partial and final, to numbered segments."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, Field, ValidationError

from sayline.formats.cleaning import checked
from sayline.formats.places import located, session_of
from sayline.formats.recognisers.documents import read_documents
from sayline_schemas.errors import InputError, describe
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import Column

Confidence = Annotated[float, AfterValidator(checked)]
"""Checked, but no arc's probability: as one, it would let the empty word beat a doubtful word."""

Time = Annotated[float, Field(ge=0, allow_inf_nan=False)]
ENDPOINT_SECONDS = 0.5
"""The silence at which a live recogniser is taken to make a result final, if it does not say."""
LONGEST_PAUSE = 2.0
"""Once this much silence has been reported, more tells a stream nothing."""

Document = TypeVar("Document", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Result:
    """What was heard in a stretch of a channel. The channel's next result replaces a partial.

    `until` is the time up to which a live recogniser has listened, if it says.
    """

    columns: tuple[Column, ...]
    partial: bool = False
    channel: str = ""
    language: str | None = None
    until: float | None = None


def read_results(
    path: Path,
    vendor: str,
    shape: type[Document],
    results_of: Callable[[Document], Iterable[Result]],
) -> Iterator[NetworkRequest]:
    """Each channel is a session. A partial that nothing replaces counts as final at the end."""
    channels: dict[str, _Channel] = {}
    for place, document in read_documents(path):
        with located(path, place):
            for result in results_of(_validated(document, vendor, shape)):
                session = "/".join(filter(None, [session_of(path), result.channel]))
                yield from channels.setdefault(session, _Channel(session)).take(result)
    for channel in channels.values():
        if channel.guess:
            yield channel.guess.model_copy(update={"partial": False})


@dataclass
class _Channel:
    """Numbers a channel's results, and works out the pauses that a live recogniser shows."""

    session: str
    seq: int = 0
    guess: NetworkRequest | None = None  # a partial that has yet to be replaced
    last_end: float | None = None  # of the last final word, while its pause is worth reporting

    def take(self, result: Result) -> Iterator[NetworkRequest]:
        was_live, self.guess = self.guess is not None, None
        if result.columns:
            self.last_end = None if result.partial else result.columns[-1].end
        pause = self._pause(result, was_live)
        if result.columns or pause:  # live recognisers report silence several times a second
            request = NetworkRequest(
                session=self.session,
                seq=self.seq,
                columns=result.columns or None,
                partial=result.partial,
                pause=pause,
                language=result.language,
            )
            self.seq += not result.partial
            self.guess = request if result.partial else None
            yield request

    def _pause(self, result: Result, was_live: bool) -> float | None:
        if result.partial:
            return None
        if result.until is None:
            return ENDPOINT_SECONDS if was_live and result.columns else None
        if self.last_end is None:
            return None
        pause = round(result.until - self.last_end, 3)
        if pause >= LONGEST_PAUSE:
            self.last_end = None
        return pause if pause >= ENDPOINT_SECONDS else None


def _validated(document: object, vendor: str, shape: type[Document]) -> Document:
    if not isinstance(document, dict):
        raise InputError(f"not {vendor}'s JSON, which is an object; check --from")
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        raise InputError(f"not {vendor}'s JSON: {describe(error)}") from None
