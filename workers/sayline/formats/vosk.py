"""Vosk: what `Result`, `PartialResult` and `FinalResult` return, one after another."""

from collections.abc import Iterator
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, model_validator

from sayline.formats.reading import (
    spoken,
)
from sayline.formats.results import ENDPOINT_SECONDS, Result, ResultReader, Time
from sayline.formats.transcripts import Word, network


class _Word(BaseModel):
    word: str
    start: Time
    end: Time


class _Alternative(BaseModel):
    text: str
    confidence: FiniteFloat  # despite its name, a log score
    result: list[_Word] = []


class _Document(BaseModel):
    text: str = ""
    partial: str | None = None
    result: list[_Word] = Field([], validation_alias=AliasChoices("result", "partial_result"))
    alternatives: list[_Alternative] = []

    @model_validator(mode="before")
    @classmethod
    def _is_vosks(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if fields.keys().isdisjoint({"text", "partial", "alternatives"}):
            raise ValueError("it has no text, partial or alternatives")
        return fields


def vosk_reader() -> ResultReader:
    """Read a segment for each result. Vosk gives a result only at the end of an utterance."""
    return ResultReader("Vosk", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    texts, words, scores = [document.partial or document.text], document.result, None
    if ranked := sorted(document.alternatives, key=lambda each: -each.confidence):
        texts, scores = [each.text for each in ranked], [each.confidence for each in ranked]
        words = ranked[0].result
    timed = [Word(each.word, each.start, each.end) for each in words]
    columns = network(texts, timed, scores, clean=spoken)
    yield Result(columns, partial=document.partial is not None, pause=ENDPOINT_SECONDS)
