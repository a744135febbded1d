"""Speechmatics: a job's transcript in `json-v2`, or the messages of a live connection."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import AliasPath, BaseModel, Field, model_validator

from sayline.formats.results import ENDPOINT_SECONDS, Label, Result, ResultReader, Time, failure
from sayline.formats.transcripts import Word, network_of_words
from sayline_schemas.errors import InputError

_MAX_HELD = 30  # a live sentence is cut after this many words


class _Alternative(BaseModel):
    content: str
    speaker: Label = None
    language: str | None = None


class _Item(BaseModel):
    type: Literal["word", "punctuation", "entity", "speaker_change"] = "word"
    start_time: Time
    end_time: Time
    alternatives: list[_Alternative] = []  # a change of speaker has none
    attaches_to: str | None = None
    is_eos: bool = False
    channel: str | None = None

    @property
    def sides(self) -> tuple[bool, bool]:
        """Whether it has no space before it, and whether it has no space after it."""
        side = self.attaches_to or ("previous" if self.type == "punctuation" else "none")
        return side in ("previous", "both"), side in ("next", "both")


class _Document(BaseModel):
    message: str | None = None
    results: list[_Item] | None = None
    channel: str | None = None
    until: Time | None = Field(None, validation_alias=AliasPath("metadata", "end_time"))

    @model_validator(mode="before")
    @classmethod
    def _without_translations(cls, fields: dict[str, object]) -> dict[str, object]:
        is_translation = fields.get("message") in ("AddTranslation", "AddPartialTranslation")
        return {"message": fields["message"]} if is_translation else fields

    @model_validator(mode="after")
    def _holds_results(self) -> Self:
        if self.message is None and self.results is None:
            raise ValueError("it has neither results nor a message")
        return self


def speechmatics_reader() -> ResultReader:
    """Read a segment for each channel of a job, and for each live sentence or utterance."""
    return ResultReader("Speechmatics", _Document, _Connection().results_of)


@dataclass
class _Connection:
    """Gathers each channel's final words, which come a few at a time.

    A word's mark may come in the next message. So the words count as a partial until a sentence
    ends or a pause follows.
    """

    held: defaultdict[str, list[_Item]] = field(default_factory=lambda: defaultdict(list))

    def results_of(self, document: _Document) -> Iterator[Result]:
        items = [item for item in document.results or () if item.alternatives]
        channel = document.channel or (items[0].channel if items else None) or ""
        match document.message:
            case None:
                for name in dict.fromkeys(item.channel for item in items):
                    yield _result([item for item in items if item.channel == name], name or "")
            case "AddPartialTranscript":
                yield _result(self.held[channel] + items, channel, partial=True)
            case "AddTranscript":
                yield from self._added(items, channel, document.until)
            case "EndOfUtterance":
                yield _result(self.held.pop(channel, []), channel, pause=ENDPOINT_SECONDS)
            case "Error":
                raise failure("Speechmatics")
            case _ if items:
                raise InputError("words in a kind of message that is not known; check --from")

    def _added(self, items: list[_Item], channel: str, until: float | None) -> Iterator[Result]:
        held = self.held[channel]
        for item in items:
            if len(held) >= _MAX_HELD and not item.sides[0] and not held[-1].sides[1]:
                yield _result(held, channel)
                held.clear()
            held.append(item)
        is_silent = held and until is not None and until - held[-1].end_time >= ENDPOINT_SECONDS
        if held and not held[-1].is_eos and not is_silent:
            yield _result(held, channel, partial=True)
        else:
            yield _result(self.held.pop(channel), channel, until=until)


def _result(
    items: list[_Item],
    channel: str,
    *,
    partial: bool = False,
    pause: float = 0,
    until: float | None = None,
) -> Result:
    pieces, is_open = [], False
    for item in items:
        best, (before, after) = item.alternatives[0], item.sides
        attaches, is_open = before or is_open, after
        pieces.append(Word(best.content, item.start_time, item.end_time, best.speaker, attaches))
    languages = [item.alternatives[0].language for item in items]
    language = max(dict.fromkeys(languages), key=languages.count, default=None)
    return Result(network_of_words(pieces), partial, channel, language, pause, until)
