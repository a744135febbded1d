"""Azure Speech: a batch or a fast transcription, or the results of its SDK one after another."""

from collections.abc import Iterator
from typing import Annotated, Any

from pydantic import AfterValidator, AliasChoices, AliasPath, BaseModel, Field, model_validator

from sayline.formats.results import (
    ENDPOINT_SECONDS,
    Label,
    Milliseconds,
    Result,
    ResultReader,
    Time,
    failure,
)
from sayline.formats.transcripts import Word, network
from sayline_schemas.networks import Column

_Ticks = Annotated[Time, AfterValidator(lambda ticks: ticks / 10_000_000)]
_KNOWN_KEYS = frozenset(
    {"recognizedPhrases", "phrases", "RecognitionStatus", "Text", "DisplayText"}
)
_FAILURES = frozenset({"Error", "BadRequest", "Forbidden", "TooManyRequests"})


def _named(*names: str | AliasPath, default: object = None) -> Any:
    """Return a field with several names, since each of the three services has its own."""
    return Field(default, validation_alias=AliasChoices(*names))


class _Span(BaseModel):
    text: str | None = _named("displayText", "DisplayText", "text", "Text", "word", "Word")
    offset: _Ticks | None = _named("offsetInTicks", "Offset")
    duration: _Ticks | None = _named("durationInTicks", "Duration")
    offset_ms: Milliseconds | None = _named("offsetMilliseconds")
    duration_ms: Milliseconds | None = _named("durationMilliseconds")

    def timed(self, speaker: str | None = None) -> Word:
        start = self.offset_ms if self.offset is None else self.offset
        duration = self.duration or self.duration_ms or 0
        end = None if start is None else round(start + duration, 7)
        return Word(self.text or "", start, end, speaker)


class _Alternative(BaseModel):
    text: str = Field(validation_alias=AliasChoices("display", "Display", "lexical", "Lexical"))
    display_words: list[_Span] | None = _named("displayWords", "DisplayWords")
    words: list[_Span] | None = _named("words", "Words")  # as spoken: `twenty dollars`


class _Phrase(_Span):
    status: str | None = _named("recognitionStatus", "RecognitionStatus")
    alternatives: list[_Alternative] | None = _named("nBest", "NBest")
    words: list[_Span] | None = None
    speaker: Label = _named("speaker", "SpeakerId")
    channel: int = _named("channel", "Channel", default=0)
    language: str | None = _named("locale", AliasPath("PrimaryLanguage", "Language"))


class _Document(_Phrase):
    phrases: list[_Phrase] | None = _named("recognizedPhrases", "phrases")

    @model_validator(mode="before")
    @classmethod
    def _is_azures(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if _KNOWN_KEYS.isdisjoint(fields):
            raise ValueError("it has no recognizedPhrases, phrases or RecognitionStatus")
        return fields


def azure_reader() -> ResultReader:
    """Read a segment for each phrase. A live result without a status is a partial."""
    return ResultReader("Azure", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    if document.status in _FAILURES:
        raise failure("Azure")
    if document.phrases is None:
        yield Result(
            _columns(document),
            document.status is None,
            str(document.channel or ""),
            document.language,
            pause=ENDPOINT_SECONDS,
        )
        return
    has_channels = len({phrase.channel for phrase in document.phrases}) > 1
    for phrase in sorted(document.phrases, key=lambda each: each.timed().start or 0):
        channel = str(phrase.channel) if has_channels else ""
        yield Result(_columns(phrase), channel=channel, language=phrase.language)


def _columns(phrase: _Phrase) -> tuple[Column, ...]:
    """Return a phrase's network. Azure's chosen text ranks first, wherever its list has it."""
    ranked = sorted(phrase.alternatives or (), key=lambda each: each.text != phrase.text)
    texts = [phrase.text or ""] if phrase.text or not ranked else []
    texts += [each.text for each in ranked if each.text != phrase.text]
    words = (ranked[0].display_words or ranked[0].words) if ranked else phrase.words
    whole = phrase.model_copy(update={"text": ""})
    return network(texts, [each.timed(phrase.speaker) for each in words or [whole]])
