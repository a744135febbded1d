"""AssemblyAI: a transcript, its sentences or paragraphs, or the messages of a live connection."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from pydantic import AliasChoices, BaseModel, Field, model_validator

from sayline.formats.results import (
    ENDPOINT_SECONDS,
    Label,
    Milliseconds,
    Result,
    ResultReader,
    failure,
)
from sayline.formats.transcripts import Word, joined, network
from sayline_schemas.networks import Column, Speaker

_KNOWN_KEYS = frozenset(
    {"type", "status", "error", "words", "utterances", "sentences", "paragraphs"}
)


class _Word(BaseModel):
    text: str
    start: Milliseconds
    end: Milliseconds
    speaker: Label = None


class _Utterance(BaseModel):
    text: str | None = Field(None, validation_alias=AliasChoices("text", "transcript"))
    words: list[_Word] | None = None
    speaker: Label = Field(None, validation_alias=AliasChoices("speaker", "speaker_label"))
    channel: Speaker | None = None

    def columns(self, *, partial: bool = False) -> tuple[Column, ...]:
        """Return the network. A partial uses its timed words: its text lacks the unsettled ones."""
        timed = joined(
            Word(each.text, each.start, each.end, each.speaker or self.speaker)
            for each in self.words or ()
        )
        text = "" if partial and timed else self.text or ""
        return network([text], timed or [Word("", speaker=self.speaker)])


class _Document(_Utterance):
    type: str | None = None
    message_type: str | None = None  # of version 2, which users may have saved
    status: str | None = None
    error: str | None = None
    language_code: str | None = None
    utterances: list[_Utterance] | None = Field(
        None, validation_alias=AliasChoices("utterances", "sentences", "paragraphs")
    )
    turn_order: int | None = None
    end_of_turn: bool = False
    turn_is_formatted: bool = False
    end_ms: Milliseconds | None = None

    @model_validator(mode="before")
    @classmethod
    def _is_assemblyais(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if _KNOWN_KEYS.isdisjoint(fields):
            raise ValueError("it has no words, utterances or type")
        return fields


def assemblyai_reader() -> ResultReader:
    """Read a segment for each utterance or live turn, or one for a transcript that has neither."""
    return ResultReader("AssemblyAI", _Document, _Connection().results_of)


@dataclass
class _Connection:
    """Turns documents into results, and counts each live turn only once.

    With `format_turns`, a turn ends twice: first without its marks, and then with them. No message
    says whether that setting is on. So a turn that ends without marks counts as a partial, until a
    later turn shows that no marks will come.
    """

    may_format: bool = True
    waiting: tuple[int | None, Result] | None = None

    def results_of(self, document: _Document) -> Iterator[Result]:
        if document.error or document.status not in (None, "completed"):
            raise failure("AssemblyAI")
        if document.turn_order is not None:
            yield from self._turn(document)
        elif document.type == "Silence":
            yield Result(until=document.end_ms)
        elif document.type is None or document.words:
            partial = document.message_type == "PartialTranscript"
            for each in document.utterances or [document]:
                channel, language = each.channel or "", document.language_code
                yield Result(each.columns(), partial, channel, language)

    def _turn(self, turn: _Document) -> Iterator[Result]:
        if self.waiting and self.waiting[0] != turn.turn_order:
            self.may_format = False
            yield self.waiting[1]
        self.waiting, partial = None, not turn.end_of_turn
        columns = turn.columns(partial=partial)
        result = Result(columns, partial, language=turn.language_code, pause=ENDPOINT_SECONDS)
        if turn.end_of_turn and columns and self.may_format and not turn.turn_is_formatted:
            self.waiting, result = (turn.turn_order, result), replace(result, partial=True)
        yield result
