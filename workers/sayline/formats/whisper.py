"""Whisper as OpenAI, faster-whisper, WhisperX, whisper.cpp and Hugging Face write it."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import pairwise
from operator import attrgetter
from typing import Any

from pydantic import AliasChoices, AliasPath, BaseModel, Field, model_validator

from sayline.formats.reading import unless_blank
from sayline.formats.results import Label, Milliseconds, Result, ResultReader, Time
from sayline.formats.transcripts import Word, joined, letters, network

_SECONDS_PER_WORD = 0.4  # for Hugging Face's last chunk, which may have no end
_MIN_WORD_SEGMENTS = 4  # this many one-word segments are read as a list of words
_PAUSE_BETWEEN_WORDS = 0.25  # seconds; the pieces of one word are closer


class _Offsets(BaseModel):
    start: Milliseconds = Field(validation_alias="from")
    end: Milliseconds = Field(validation_alias="to")


class _Span(BaseModel):
    """A word, a token or a segment. WhisperX has no times for what it cannot align."""

    text: str = Field(validation_alias=AliasChoices("text", "word"))
    start: Time | None = Field(
        None, validation_alias=AliasChoices("start", AliasPath("timestamp", 0))
    )
    end: Time | None = Field(None, validation_alias=AliasChoices("end", AliasPath("timestamp", 1)))
    offsets: _Offsets | None = None  # whisper.cpp's
    speaker: Label = None

    @model_validator(mode="before")
    @classmethod
    def _named(cls, fields: Any) -> Any:
        """Accept a word as a list, which is how faster-whisper wrote it before version 1.1."""
        is_tuple = isinstance(fields, list)
        return dict(zip(("start", "end", "word"), fields, strict=False)) if is_tuple else fields

    @property
    def timed(self) -> Word:
        start, end = (self.offsets or self).start, (self.offsets or self).end
        if start is not None and end is None:
            end = start + _SECONDS_PER_WORD * len(self.text.split())
        return Word(self.text, start, end, self.speaker)


class _Segment(_Span):
    words: list[_Span] | None = None
    tokens: list[_Span | int] | None = None  # whisper.cpp's have times
    speaker_turn_next: bool = False


class _Document(BaseModel):
    segments: list[_Segment] = Field(
        validation_alias=AliasChoices("segments", "transcription", "chunks")
    )
    words: list[_Span] | None = None  # OpenAI's service lists them apart from the segments
    language: str | None = Field(
        None, validation_alias=AliasChoices("language", AliasPath("result", "language"))
    )
    translated: bool = Field(False, validation_alias=AliasPath("params", "translate"))

    @model_validator(mode="before")
    @classmethod
    def _with_segments(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if fields.get("speakers") and "chunks" in fields:  # the chunks again, with their speakers
            return {"chunks": fields["speakers"]}
        if "text" in fields and not any(map(fields.get, ("segments", "transcription", "chunks"))):
            return {"segments": [fields], "language": fields.get("language")}
        return fields


def whisper_reader() -> ResultReader:
    """Read the segments. Words with no times of their own share their segment's time evenly."""
    return ResultReader("Whisper", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    language = "en" if document.translated else document.language
    segments, apart = _with_turns(document.segments), _words(document.words or [])
    texts = [segment.text for segment in segments]
    if len(texts) >= _MIN_WORD_SEGMENTS and _are_words(texts):
        words = _whole_words(segment.timed for segment in segments)
        yield Result(network([""], words), language=language)
        return
    for segment in segments:
        tokens = [each for each in segment.tokens or () if isinstance(each, _Span)]
        timed = _words(segment.words or tokens) or _during(segment.timed, apart)
        timed = timed or [replace(segment.timed, text="")]
        timed = [replace(word, speaker=word.speaker or segment.speaker) for word in timed]
        yield Result(network([segment.text], timed), language=language)


def _are_words(texts: list[str]) -> bool:
    """Tell whether the segments are single words.

    A segment of Chinese has no space inside it either, so some segment must begin with a space.
    """
    return all(len(text.split()) <= 1 for text in texts) and any(it[:1] == " " for it in texts)


def _with_turns(segments: list[_Segment]) -> list[_Segment]:
    """Name a speaker for each turn, since whisper.cpp's tinydiarize marks only the changes."""
    if any(segment.speaker_turn_next for segment in segments):
        turn = 1
        for segment in segments:
            segment.speaker = segment.speaker or f"Turn {turn}"
            turn += segment.speaker_turn_next
    return segments


def _words(spans: Iterable[_Span]) -> list[Word]:
    timed = (span.timed for span in spans if unless_blank(span.text))
    return [word for word in _whole_words(timed) if word.start is not None]


def _whole_words(pieces: Iterable[Word]) -> list[Word]:
    """Join pieces into words. If words begin with a space, a piece without one continues a word."""
    listed = list(pieces)
    has_spaces = any(piece.text.startswith(" ") for piece in listed)
    return joined(
        replace(
            piece, text=piece.text.strip(), attaches=has_spaces and _continues_word(before, piece)
        )
        for before, piece in pairwise([Word(""), *listed])
    )


def _continues_word(before: Word, piece: Word) -> bool:
    """Tell whether a piece continues the word before it.

    A space may be a piece of its own. WhisperX leaves the spaces out after its first segment, so a
    pause separates words too.
    """
    pause = 0 if before.end is None or piece.start is None else piece.start - before.end
    is_apart = pause > _PAUSE_BETWEEN_WORDS and letters(piece.text)
    return not (is_apart or before.text.endswith(" ") or piece.text.startswith(" "))


def _during(segment: Word, words: list[Word]) -> list[Word]:
    """Return the words that begin during a segment."""
    if not segment.text.strip():  # the words around it are in its neighbours' texts
        return []
    first, last = (
        bisect_left(words, time or 0, key=attrgetter("start"))
        for time in (segment.start, segment.end)
    )
    return words[first:last]
