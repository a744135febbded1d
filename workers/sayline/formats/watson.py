"""IBM Watson: a response, or the messages of a live connection."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pydantic import BaseModel, Field, model_validator

from sayline.formats.reading import column_of
from sayline.formats.results import ENDPOINT_SECONDS, Result, ResultReader, Time, failure
from sayline.formats.transcripts import Word, letters, network
from sayline_schemas.networks import Column, Speaker

_NOTICES = frozenset({"state", "speaker_labels", "warnings", "processing_metrics", "audio_metrics"})


class _Arc(BaseModel):
    word: str
    confidence: float


class _Slot(BaseModel):
    start_time: Time
    end_time: Time
    alternatives: list[_Arc] = Field(min_length=1)


class _Alternative(BaseModel):
    transcript: str
    timestamps: list[tuple[str, Time, Time]] = []


class _Result(BaseModel):
    final: bool
    alternatives: list[_Alternative] = Field(min_length=1)
    word_alternatives: list[_Slot] = []


class _Label(BaseModel):
    start: Time = Field(validation_alias="from")
    speaker: Speaker


class _Document(BaseModel):
    results: list[_Result]
    speaker_labels: list[_Label] = []

    @model_validator(mode="before")
    @classmethod
    def _notice(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if "error" in fields:
            raise failure("Watson")
        return fields if _NOTICES.isdisjoint(fields) else {"results": [], **fields}


def watson_reader() -> ResultReader:
    """Read a segment for each result.

    The words come from the transcript, because Watson's `word_alternatives` miss many of them.
    """
    return ResultReader("Watson", _Document, _Connection().results_of)


@dataclass
class _Connection:
    """Turns documents into results, and waits for their speakers.

    On a live connection, a final result's speakers come in the next message, if they come at all.
    So a final result counts as a partial until that message. If no speakers follow the first final
    result, later ones do not wait.
    """

    is_live: bool = False
    has_labels: bool | None = None
    waiting: _Result | None = None

    def results_of(self, document: _Document) -> Iterator[Result]:
        speakers = {label.start: label.speaker for label in document.speaker_labels}
        if self.waiting:
            self.has_labels = self.has_labels or bool(speakers)
            yield _result_of(self.waiting, speakers)
        self.waiting = None
        self.is_live = self.is_live or not all(result.final for result in document.results)
        may_follow = self.is_live and self.has_labels is not False and not speakers
        for result in document.results:
            is_last = result is document.results[-1]
            if may_follow and is_last and result.final and result.alternatives[0].timestamps:
                self.waiting = result
            yield _result_of(result, speakers, waits=result is self.waiting)


def _result_of(result: _Result, speakers: Mapping[float, str], waits: bool = False) -> Result:
    slots = {(slot.start_time, slot.end_time): slot for slot in result.word_alternatives}
    spans = result.alternatives[0].timestamps or [
        (slot.alternatives[0].word, *span) for span, slot in slots.items()
    ]
    timed = [Word(word, start, end, speakers.get(start)) for word, start, end in spans]
    columns = network([each.transcript for each in result.alternatives], timed)
    widened = tuple(_with_alternatives(column, slots) for column in columns)
    return Result(widened, waits or not result.final, pause=ENDPOINT_SECONDS)


def _with_alternatives(column: Column, slots: dict[tuple[float, float], _Slot]) -> Column:
    """Add a word's alternatives, if a slot with the same times has that word."""
    if column.start is None or column.end is None or (column.start, column.end) not in slots:
        return column
    word, rivals = column.arcs[0][0], slots[column.start, column.end].alternatives
    alike = [arc for arc in rivals if letters(arc.word) == letters(word)]
    if not alike:
        return column
    own = max(alike, key=lambda arc: arc.word == word)  # `were` and `we're` are alike
    arcs = ((word if arc is own else arc.word, arc.confidence) for arc in rivals)
    return replace(column, arcs=column_of(arcs).arcs)
