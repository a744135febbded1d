"""Amazon Transcribe: the output of a batch job, or the events of a stream."""

from bisect import bisect_right
from collections.abc import Iterator
from itertools import chain
from operator import attrgetter
from typing import Any, Literal, Self

from pydantic import AliasChoices, AliasPath, BaseModel, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_pascal

from sayline.formats.results import ENDPOINT_SECONDS, Result, ResultReader, Time
from sayline.formats.transcripts import Word, network_of_words
from sayline_schemas.networks import Speaker

_OPENING_MARKS = frozenset("¿¡")


class _Shape(BaseModel):
    """Accepts both spellings of a field: a stream's `StartTime` and a job's `start_time`."""

    model_config = ConfigDict(alias_generator=to_pascal, validate_by_name=True, loc_by_alias=False)


class _Item(_Shape):
    type: Literal["pronunciation", "punctuation", "speaker-change"]
    content: str = ""
    start_time: Time | None = None
    end_time: Time | None = None
    speaker: Speaker | None = Field(None, validation_alias=AliasChoices("Speaker", "speaker_label"))

    @model_validator(mode="before")
    @classmethod
    def _unnested(cls, fields: Any) -> Any:
        match fields:
            case {"alternatives": [{**best}, *_]}:
                return fields | best
        return fields


class _Alternative(_Shape):
    items: list[_Item]


class _Segment(_Shape):
    alternatives: list[_Alternative]
    is_partial: bool = False
    channel_id: str = ""
    language_code: str | None = None


class _Channel(BaseModel):
    channel_label: str
    items: list[_Item]


class _Turn(BaseModel):
    speaker_label: Speaker
    start_time: Time


class _Job(BaseModel):
    items: list[_Item]
    segments: list[_Segment] = []
    channels: list[_Channel] = Field([], validation_alias=AliasPath("channel_labels", "channels"))
    turns: list[_Turn] = Field([], validation_alias=AliasPath("speaker_labels", "segments"))
    language_code: str | None = None

    @model_validator(mode="after")
    def _name_speakers(self) -> Self:
        """Give each word its speaker, in older jobs that list the turns apart from the words."""
        turns = sorted(self.turns, key=attrgetter("start_time"))
        ranked = (each.items for segment in self.segments for each in segment.alternatives)
        for item in chain(self.items, *ranked) if turns else ():
            if item.speaker is None and item.start_time is not None:
                begun = bisect_right(turns, item.start_time, key=attrgetter("start_time"))
                item.speaker = turns[max(0, begun - 1)].speaker_label
        return self


class _Document(BaseModel):
    results: _Job | None = None
    live: list[_Segment] | None = Field(
        None,
        validation_alias=AliasChoices(
            AliasPath("Transcript", "Results"),
            AliasPath("TranscriptEvent", "Transcript", "Results"),
        ),
    )

    @model_validator(mode="after")
    def _holds_results(self) -> Self:
        if self.results is None and self.live is None:
            raise ValueError("it has neither results nor Transcript.Results")
        return self


def aws_reader() -> ResultReader:
    """Read a segment for each live result, and for each of a job's channels or `segments`."""
    return ResultReader("Amazon Transcribe", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    job = document.results
    language = job.language_code if job else None
    if job and job.channels:
        for channel in job.channels:
            columns = network_of_words(_pieces(channel.items))
            yield Result(columns, channel=channel.channel_label, language=language)
    elif job and not job.segments:
        yield Result(network_of_words(_pieces(job.items)), language=language)
    else:
        for segment in job.segments if job else document.live or []:
            yield Result(
                network_of_words(*(_pieces(each.items) for each in segment.alternatives)),
                segment.is_partial,
                segment.channel_id,
                segment.language_code or language,
                pause=0 if job else ENDPOINT_SECONDS,
            )


def _pieces(items: list[_Item]) -> Iterator[Word]:
    """Yield the items as pieces. A mark attaches to the word before it, or `¿` to the next."""
    previous = ""
    for item in items:
        closes = item.type == "punctuation" and item.content not in _OPENING_MARKS
        attaches = closes or previous in _OPENING_MARKS
        yield Word(item.content, item.start_time, item.end_time, item.speaker, attaches)
        previous = item.content
