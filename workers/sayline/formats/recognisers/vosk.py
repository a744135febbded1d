"""Vosk: what `Result`, `PartialResult` and `FinalResult` return, one after another."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, model_validator

from sayline.formats.recognisers.results import Confidence, Result, Time, read_results
from sayline.formats.recognisers.transcripts import Word, network
from sayline_schemas.messages import NetworkRequest


class _Word(BaseModel):
    word: str
    start: Time
    end: Time
    conf: Confidence | None = None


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
        if fields.keys() & {"segments", "words"}:
            raise ValueError("it has segments or words; try --from whisper")
        return fields


def read_vosk(path: Path) -> Iterator[NetworkRequest]:
    """A result is a segment."""
    return read_results(path, "Vosk", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    if ranked := sorted(document.alternatives, key=lambda each: -each.confidence):
        texts, scores = [each.text for each in ranked], [each.confidence for each in ranked]
        yield Result(network(texts, _timed(ranked[0].result), scores))
    else:
        columns = network([document.partial or document.text], _timed(document.result))
        yield Result(columns, partial=document.partial is not None)


def _timed(words: list[_Word]) -> list[Word]:
    return [Word(each.word, each.start, each.end) for each in words]
