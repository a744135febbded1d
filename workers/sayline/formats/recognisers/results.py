"""From a recogniser's results, partial and final, to numbered segments."""

from collections import Counter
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
Document = TypeVar("Document", bound=BaseModel)


@dataclass(frozen=True, slots=True)
class Result:
    """What was heard in a stretch of a channel. The channel's next result replaces a partial."""

    columns: tuple[Column, ...]
    partial: bool = False
    channel: str = ""


def read_results(
    path: Path,
    vendor: str,
    shape: type[Document],
    results_of: Callable[[Document], Iterable[Result]],
) -> Iterator[NetworkRequest]:
    """Each channel is a session. A partial that nothing replaces counts as final at the end."""
    finals: Counter[str] = Counter()
    latest: dict[str, NetworkRequest] = {}
    for place, document in read_documents(path):
        with located(path, place):
            for result in results_of(_validated(document, vendor, shape)):
                session = "/".join(filter(None, [session_of(path), result.channel]))
                latest[session] = NetworkRequest(
                    session=session,
                    seq=finals[session],
                    columns=result.columns,
                    partial=result.partial,
                )
                if result.columns:  # live recognisers report silence several times a second
                    finals[session] += not result.partial
                    yield latest[session]
    for request in latest.values():
        if request.partial and request.columns:
            yield request.model_copy(update={"partial": False})


def _validated(document: object, vendor: str, shape: type[Document]) -> Document:
    if not isinstance(document, dict):
        raise InputError(f"not {vendor}'s JSON, which is an object; check --from")
    try:
        return shape.model_validate(document)
    except ValidationError as error:
        raise InputError(f"not {vendor}'s JSON: {describe(error)}") from None
