"""Google Speech-to-Text, versions 1 and 2: a response, or the responses of a stream."""

from collections.abc import Iterator
from itertools import chain, groupby
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from sayline.formats.recognisers.results import Confidence, Result, Time, read_results
from sayline.formats.recognisers.transcripts import Word, network
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import Column, Speaker

# Google leaves empty fields out, so a response to silence may have no more than one of these.
_SIGNS = ("results", "speech_event_type", "total_billed_time", "request_id")


class _Duration(BaseModel):
    seconds: Time = 0
    nanos: Time = 0


def _seconds(duration: object) -> object:
    """The service writes `"1.5s"`, and its clients `{"seconds": 1, "nanos": 500000000}`."""
    if isinstance(duration, dict):
        parts = _Duration.model_validate(duration)
        return parts.seconds + parts.nanos / 1e9
    return duration.removesuffix("s") if isinstance(duration, str) else duration


class _Shape(BaseModel):
    """The service writes `isFinal`, and its Python client `is_final`."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class _Word(_Shape):
    word: str
    speaker_tag: int = 0  # which means none
    speaker_label: Speaker = ""
    confidence: Confidence | None = None
    start: Annotated[Time, BeforeValidator(_seconds)] = Field(
        0.0, validation_alias=AliasChoices("startTime", "start_time", "startOffset", "start_offset")
    )
    end: Annotated[Time | None, BeforeValidator(_seconds)] = Field(
        None, validation_alias=AliasChoices("endTime", "end_time", "endOffset", "end_offset")
    )


class _Alternative(_Shape):
    transcript: str = ""
    confidence: Confidence | None = None
    words: list[_Word] = []


class _Result(_Shape):
    alternatives: list[_Alternative] = []
    is_final: bool | None = None
    stability: Confidence | None = None
    channel_tag: int = 0
    language_code: str | None = None
    final: None = None  # Watson's name for it; its results would otherwise pass for Google's

    @property
    def is_partial(self) -> bool:
        return self.stability is not None if self.is_final is None else not self.is_final


class _Document(_Shape):
    results: list[_Result] = []

    @model_validator(mode="before")
    @classmethod
    def _response(cls, fields: dict[str, Any]) -> Any:
        response = fields.get("response", fields)  # a long recording's is inside its operation
        if isinstance(response, dict) and response.keys().isdisjoint(
            [*_SIGNS, *map(to_camel, _SIGNS)]
        ):
            raise ValueError("it has no results")
        return response


def read_google(path: Path) -> Iterator[NetworkRequest]:
    """A final result is a segment. A response's interim results are parts of one partial."""
    return read_results(path, "Google", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    for (partial, tag), run in groupby(document.results, lambda r: (r.is_partial, r.channel_tag)):
        results = [result for result in run if result.alternatives]
        for parts in [results] if partial else ([result] for result in results):
            columns = tuple(chain(*(_columns(part.alternatives) for part in parts)))
            language = parts[0].language_code if parts else None
            yield Result(columns, partial, str(tag or ""), language)


def _columns(alternatives: list[_Alternative]) -> tuple[Column, ...]:
    timed = [
        Word(
            word.word,
            word.start,
            word.end,
            word.speaker_label or str(word.speaker_tag or "") or None,
        )
        for word in alternatives[0].words
        if word.end is not None
    ]
    return network([each.transcript for each in alternatives], timed)
