"""Deepgram: the response for a recording, or the messages of a live connection, Flux included."""

from collections.abc import Iterator
from typing import Self

from pydantic import AliasChoices, AliasPath, BaseModel, Field, model_validator

from sayline.formats.results import ENDPOINT_SECONDS, Label, Result, ResultReader, Time, failure
from sayline.formats.transcripts import Word, joined, network, text_of
from sayline_schemas.networks import Column

_UTTERANCE_END_SECONDS = 1.0  # the least that `utterance_end_ms` can be
_NOTICES = frozenset(
    {"Metadata", "SpeechStarted", "Connected", "Warning", "ConfigureSuccess", "ConfigureFailure"}
)


class _Word(BaseModel):
    word: str
    punctuated_word: str | None = None
    start: Time | None = None  # Flux may give none
    end: Time | None = None
    speaker: Label = None


class _Alternative(BaseModel):
    transcript: str
    words: list[_Word] = []
    languages: list[str] | None = None

    @property
    def timed(self) -> list[Word]:
        return joined(
            Word(it.punctuated_word or it.word, it.start, it.end, it.speaker) for it in self.words
        )

    @property
    def text(self) -> str:
        return text_of(self.timed) or self.transcript

    @property
    def language(self) -> str | None:
        return self.languages[0] if self.languages else None


class _Channel(BaseModel):
    alternatives: list[_Alternative] = Field(min_length=1)
    detected_language: str | None = None


class _Turn(_Alternative):
    """A message of Flux. Each one repeats the whole turn so far, until the turn ends."""

    event: str
    audio_window_start: Time
    audio_window_end: Time


class _Document(BaseModel):
    type: str = "Results"
    channels: list[_Channel] = Field([], validation_alias=AliasPath("results", "channels"))
    channel: _Channel | list[int] | None = None  # a notice's is its `channel_index`
    channel_index: list[int] = Field([0, 1], min_length=2)
    turn: _Turn | None = None
    is_final: bool = True
    speech_final: bool | None = None
    start: Time | None = None
    duration: Time | None = None
    error: object = Field(None, validation_alias=AliasChoices("err_code", "code"))

    @model_validator(mode="before")
    @classmethod
    def _nested_turn(cls, fields: dict[str, object]) -> dict[str, object]:
        return {"type": "TurnInfo", "turn": fields} if fields.get("type") == "TurnInfo" else fields

    @model_validator(mode="after")
    def _holds_results(self) -> Self:
        if not (self.channels or self.channel or self.turn or self.error or self.type in _NOTICES):
            raise ValueError("it has neither results.channels nor channel.alternatives")
        return self


def deepgram_reader() -> ResultReader:
    """Read a segment for each channel of a recording, each live result, and each turn of Flux."""
    return ResultReader("Deepgram", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    if document.error and document.type not in _NOTICES:
        raise failure("Deepgram")
    for index, channel in enumerate(document.channels):
        language = channel.detected_language or channel.alternatives[0].language
        name = _channel_name(index, len(document.channels))
        yield Result(_columns(channel), channel=name, language=language)
    if document.turn:
        yield _of_turn(document.turn)
    elif isinstance(document.channel, _Channel):
        start, duration = document.start, document.duration
        yield Result(
            _columns(document.channel),
            not document.is_final,
            _channel_name(*document.channel_index[:2]),
            document.channel.alternatives[0].language,
            pause=ENDPOINT_SECONDS if document.speech_final else 0,
            until=None if start is None or duration is None else start + duration,
        )
    elif document.type == "UtteranceEnd" and document.channel:
        yield Result(channel=_channel_name(*document.channel[:2]), pause=_UTTERANCE_END_SECONDS)


def _of_turn(turn: _Turn) -> Result:
    timed = [word for word in turn.timed if word.start is not None]
    columns = network(
        [turn.transcript], timed or [Word("", turn.audio_window_start, turn.audio_window_end)]
    )
    is_partial = turn.event != "EndOfTurn"
    return Result(columns, is_partial, language=turn.language, pause=_UTTERANCE_END_SECONDS)


def _columns(channel: _Channel) -> tuple[Column, ...]:
    return network([each.text for each in channel.alternatives], channel.alternatives[0].timed)


def _channel_name(index: int, channels: int = 1) -> str:
    return str(index) if channels > 1 else ""
