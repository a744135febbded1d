"""Google Speech-to-Text, versions 1 and 2: a response, a batch, or the responses of a stream."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, groupby
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic.alias_generators import to_camel

from sayline.formats.results import ENDPOINT_SECONDS, Label, Result, ResultReader, Time, failure
from sayline.formats.transcripts import Word, letters, network, text_of
from sayline_schemas.errors import InputError
from sayline_schemas.networks import Column

# Google leaves empty fields out, so a response to silence may have no more than one of these.
_KNOWN_KEYS = (
    "results",
    "speech_event_type",
    "total_billed_time",
    "request_id",
    "metadata",
    "error",
)
# The Python client writes the numbers. Version 1 and version 2 agree on them.
_SPEECH_ENDS = (1, "END_OF_SINGLE_UTTERANCE", 3, "SPEECH_ACTIVITY_END")


class _Duration(BaseModel):
    seconds: Time = 0
    nanos: Time = 0


def _seconds(duration: object) -> object:
    """Convert the service's `"1.5s"`, or its clients' `{"seconds": 1, "nanos": 500000000}`."""
    if isinstance(duration, dict):
        parts = _Duration.model_validate(duration)
        return parts.seconds + parts.nanos / 1e9
    return duration.removesuffix("s") if isinstance(duration, str) else duration


class _Shape(BaseModel):
    """Accepts both spellings of a field: the service's `isFinal` and its client's `is_final`."""

    model_config = ConfigDict(alias_generator=to_camel, validate_by_name=True)


class _Word(_Shape):
    word: str
    speaker_tag: int = 0  # which means none
    speaker_label: Label = None
    start: Annotated[Time, BeforeValidator(_seconds)] = Field(
        0.0, validation_alias=AliasChoices("startTime", "start_time", "startOffset", "start_offset")
    )
    end: Annotated[Time | None, BeforeValidator(_seconds)] = Field(
        None, validation_alias=AliasChoices("endTime", "end_time", "endOffset", "end_offset")
    )


class _Alternative(_Shape):
    transcript: str = ""
    words: list[Any] = []  # validated when needed: with speakers, most are repeats


class _Result(_Shape):
    alternatives: list[_Alternative] = []
    is_final: bool | None = None
    stability: float | None = None
    channel_tag: int = 0
    language_code: str | None = None

    @property
    def is_partial(self) -> bool:
        return self.stability is not None if self.is_final is None else not self.is_final


class _Transcript(_Shape):
    results: list[_Result] = []


class _Inline(_Shape):
    transcript: _Transcript | None = None


class _File(_Inline):
    inline_result: _Inline | None = None
    error: dict[str, Any] | None = None


class _Document(_Shape):
    results: list[_Result] = []
    files: dict[str, _File] = {}
    speech_event_type: int | str = 0
    error: dict[str, Any] | None = None

    @model_validator(mode="before")
    @classmethod
    def _response(cls, fields: dict[str, Any]) -> Any:
        if "name" in fields and "response" not in fields:  # an operation, failed or still running
            return {"error": {"code": True}}
        match response := fields.get("response", fields):
            case {"results": {**files}}:
                return {"files": files}
            case {**keys} if keys.keys().isdisjoint([*_KNOWN_KEYS, *map(to_camel, _KNOWN_KEYS)]):
                raise ValueError("it has no results")
        return response


def google_reader() -> ResultReader:
    """Read a segment for each final result. A response's interim results make one partial."""
    return ResultReader("Google", _Document, _Recording().results_of)


@dataclass
class _Recording:
    """Turns documents into results, and drops the words that Google repeats.

    When speakers are labelled, each result lists all the words since the start of the recording. To
    recognise them, `heard` keeps each channel's first word and its number of final words.
    """

    name: str | None = None
    heard: dict[int, tuple[Word | None, int]] = field(default_factory=dict)

    def results_of(self, document: _Document) -> Iterator[Result]:
        errors = [document.error, *(file.error for file in document.files.values())]
        if any(error and error.get("code") for error in errors):
            raise failure("Google")
        for uri, file in document.files.items():
            transcript = (file.inline_result or file).transcript
            if transcript is None:
                raise InputError("a batch whose transcripts are in Cloud Storage; give those files")
            name = uri.removeprefix("gs://").replace("/", ":")
            yield from _Recording(name)._segments(transcript.results)
        yield from self._segments(document.results)
        if document.speech_event_type in _SPEECH_ENDS:
            yield Result(pause=ENDPOINT_SECONDS)

    def _segments(self, results: Sequence[_Result]) -> Iterator[Result]:
        results = [result for result in results if result.alternatives]
        # Of a recording's results, only each channel's last may name the speakers.
        lasts = {each.channel_tag: each for each in results if each.is_final is None}
        speakers = {
            tag: {word.start: word.speaker for word in map(_word, last.alternatives[0].words)}
            for tag, last in lasts.items()
        }
        for (partial, tag), run in groupby(results, lambda it: (it.is_partial, it.channel_tag)):
            for parts in [list(run)] if partial else ([result] for result in run):
                yield Result(
                    tuple(chain(*(self._columns(each, speakers.get(tag, {})) for each in parts))),
                    partial,
                    str(tag or ""),
                    parts[0].language_code,
                    pause=ENDPOINT_SECONDS if parts[0].is_final else 0,
                    recording=self.name,
                )

    def _columns(
        self, result: _Result, speakers: Mapping[float | None, str | None]
    ) -> tuple[Column, ...]:
        listed = result.alternatives[0].words
        timed = self._new_words(result)
        texts = [each.transcript for each in result.alternatives]
        if not timed and listed and letters(texts[0]) == letters(text_of(map(_word, listed))):
            return ()  # the whole recording again
        timed = [
            replace(word, speaker=word.speaker or speakers.get(word.start))
            if word.start is not None
            else word
            for word in timed
        ]
        return network(texts, timed)

    def _new_words(self, result: _Result) -> list[Word]:
        """Return a result's words, without those that earlier final results had."""
        listed = result.alternatives[0].words
        if not listed:
            return []
        first = _word(listed[0])
        opening, count = self.heard.get(result.channel_tag, (None, 0))
        # Without times, a result that merely says the same again must not pass for a repeat.
        is_longer = len(listed) >= count + (first.start is None)
        repeats = bool(first.speaker and opening and _is_same(first, opening) and is_longer)
        if not result.is_partial:
            # Only a recording's last result has speakers, and it repeats all the others.
            adds = opening and not first.speaker
            self.heard[result.channel_tag] = (
                (opening, count + len(listed)) if adds else (first, len(listed))
            )
        return list(map(_word, listed[count if repeats else 0 :]))


def _word(fields: object) -> Word:
    word = _Word.model_validate(fields)
    speaker = word.speaker_label or str(word.speaker_tag or "") or None
    # In Japanese, a word's reading follows it after a bar.
    text = word.word.partition("|")[0]
    return Word(text, None if word.end is None else word.start, word.end, speaker)


def _is_same(one: Word, other: Word) -> bool:
    """Compare two words by times and letters. A later result may change the speaker or the mark."""
    return (one.start, one.end, letters(one.text)) == (other.start, other.end, letters(other.text))
