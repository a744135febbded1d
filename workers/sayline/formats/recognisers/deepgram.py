"""Deepgram: the response for a recording, or the messages of a live connection."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, Self

from pydantic import AliasPath, BaseModel, Field, model_validator

from sayline.formats.recognisers.results import Confidence, Result, Time, read_results
from sayline.formats.recognisers.transcripts import Word, network
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import Column, Speaker


class _Word(BaseModel):
    word: str
    punctuated_word: str | None = None
    start: Time
    end: Time
    confidence: Confidence | None = None
    speaker: Speaker | None = None

    @property
    def written(self) -> str:
        return self.punctuated_word or self.word


class _Alternative(BaseModel):
    transcript: str
    confidence: Confidence | None = None
    words: list[_Word] = []

    @property
    def text(self) -> str:
        return " ".join(word.written for word in self.words) or self.transcript


class _Channel(BaseModel):
    alternatives: list[_Alternative] = Field(min_length=1)
    detected_language: str | None = None


class _Document(BaseModel):
    type: Literal["Results", "Metadata", "SpeechStarted", "UtteranceEnd"] = "Results"
    channels: list[_Channel] = Field([], validation_alias=AliasPath("results", "channels"))
    # A notice's `channel` is a list of numbers, which this path passes over.
    alternatives: list[_Alternative] = Field(
        [], validation_alias=AliasPath("channel", "alternatives")
    )
    channel_index: tuple[int, int] = (0, 1)
    is_final: bool = True
    start: Time | None = None
    duration: Time | None = None

    @model_validator(mode="after")
    def _holds_results(self) -> Self:
        if self.type == "Results" and not (self.channels or self.alternatives):
            raise ValueError("it has neither results.channels nor channel.alternatives")
        return self


def read_deepgram(path: Path) -> Iterator[NetworkRequest]:
    """A recording's channel is one segment, and so is a live result."""
    return read_results(path, "Deepgram", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    for index, channel in enumerate(document.channels):
        name = _name(index, len(document.channels))
        yield Result(_columns(channel.alternatives), False, name, channel.detected_language)
    if document.alternatives:
        columns = _columns(document.alternatives)
        start, duration = document.start, document.duration
        until = None if start is None or duration is None else start + duration
        yield Result(columns, not document.is_final, _name(*document.channel_index), until=until)


def _columns(alternatives: list[_Alternative]) -> tuple[Column, ...]:
    words = alternatives[0].words
    timed = [
        Word(part, each.start, each.end, each.speaker)
        for each in words
        for part in each.written.split()
    ]
    return network([each.text for each in alternatives], timed)


def _name(index: int, channels: int) -> str:
    return str(index) if channels > 1 else ""
