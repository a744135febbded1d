"""Whisper: a transcription with its segments, or the segments one after another."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace
from operator import attrgetter
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, model_validator

from sayline.formats.recognisers.results import Confidence, Result, Time, read_results
from sayline.formats.recognisers.transcripts import Word, network
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import Speaker


class _Word(BaseModel):
    word: str = Field(validation_alias=AliasChoices("word", "text"))
    start: Time | None = None  # WhisperX has none for what it cannot align, such as figures
    end: Time | None = None
    speaker: Speaker | None = None
    probability: Confidence | None = Field(
        None, validation_alias=AliasChoices("probability", "confidence")
    )


class _Segment(BaseModel):
    text: str
    start: Time | None = None
    end: Time | None = None
    words: list[_Word] | None = None
    speaker: Speaker | None = None


class _Document(BaseModel):
    segments: list[_Segment]
    words: list[_Word] | None = None  # OpenAI's service lists them apart from the segments
    language: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _lone_segment(cls, fields: dict[str, Any]) -> dict[str, Any]:
        is_lone = fields.get("segments") is None and ("start" in fields or "words" in fields)
        return {"segments": [fields], "language": fields.get("language")} if is_lone else fields


def read_whisper(path: Path) -> Iterator[NetworkRequest]:
    """With no times of their own, a segment's words share its time evenly."""
    return read_results(path, "Whisper", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    apart = _timed(document.words)
    for segment in document.segments:
        timed = _timed(segment.words) or _during(segment, apart)
        timed = timed or [Word("", segment.start, segment.end)]
        timed = [replace(word, speaker=word.speaker or segment.speaker) for word in timed]
        yield Result(network([segment.text], timed), language=document.language)


def _timed(words: list[_Word] | None) -> list[Word]:
    return [
        Word(each.word, each.start, each.end, each.speaker)
        for each in words or []
        if each.start is not None
    ]


def _during(segment: _Segment, words: list[Word]) -> list[Word]:
    first, last = (
        bisect_left(words, time or 0, key=attrgetter("start"))
        for time in (segment.start, segment.end)
    )
    return words[first:last]
