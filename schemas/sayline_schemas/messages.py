"""The messages on the topics. Unknown fields are ignored, so producers can be upgraded first."""

import math
from collections.abc import Iterable
from itertools import chain
from operator import itemgetter
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    JsonValue,
    Strict,
    StringConstraints,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)

from sayline_schemas.networks import Column, Network, Pause, Probability, Seconds, Speaker
from sayline_schemas.turns import Turn

FORMAT_VERSION = 1
MAX_HYPOTHESES = 1_000
_MAX_META_DEPTH = 255


def _check_meta(meta: object, _: ValidatorFunctionWrapHandler) -> object:
    """Check that `meta` holds only JSON values, and return it unchanged.

    This replaces pydantic's validation, which would copy the whole map and list every fault.
    """
    if not isinstance(meta, dict):
        raise ValueError("Input should be a valid dictionary")
    _check_json([meta], 0)
    return meta


def _check_json(values: Iterable[object], depth: int) -> None:
    if depth > _MAX_META_DEPTH:
        raise ValueError(f"it is nested over {_MAX_META_DEPTH} deep")
    for value in values:
        if isinstance(value, dict):
            if value and not all(isinstance(key, str) for key in value):
                raise ValueError("each key must be a string")
            _check_json(value.values(), depth + 1)
        elif isinstance(value, list):
            _check_json(value, depth + 1)
        elif isinstance(value, float):
            if not math.isfinite(value):
                raise ValueError("each number must be finite")
        elif value is not None and not isinstance(value, str | int):
            raise ValueError("it may hold only what JSON can")


def _known_version(version: int) -> int:
    if version != FORMAT_VERSION:
        raise ValueError(f"this Sayline reads format {FORMAT_VERSION}, not {version}; upgrade it")
    return version


_Meta = Annotated[dict[str, JsonValue], WrapValidator(_check_meta)]
Language = Annotated[str, Strict(), StringConstraints(max_length=100)]
Count = Annotated[int, Strict(), Field(ge=0, lt=2**63)]
Session = Annotated[str, Strict(), StringConstraints(min_length=1, max_length=1_000)]


class Message(BaseModel):
    """What every message has. `meta` is copied from a request to its answers."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    v: Annotated[int, Strict(), AfterValidator(_known_version)] = FORMAT_VERSION
    session: Session
    meta: _Meta | None = None

    @property
    def needs_stream(self) -> bool:
        """Whether the message belongs to a stream even if its session has none open."""
        return False

    @property
    def has_speech(self) -> bool:
        """Whether the message shows that its stream is not idle."""
        return False


class TurnMessage(Message):
    """The identity of a turn: all that a request must get right to be answered."""

    turn: Count


class ActRequest(TurnMessage):
    """On `dialogue.acts`: say this. `seed` picks the wording."""

    act: Turn
    domain: str | None = None
    seed: Count | None = None


class Failure(BaseModel):
    """Why a request has no text: a stable code for programs, and a message for people."""

    model_config = ConfigDict(frozen=True)

    code: str
    message: str


class Span(BaseModel):
    """Where a slot's value stands in a text: from `start` up to `end`, in Unicode code points."""

    model_config = ConfigDict(frozen=True)

    slot: str
    start: Count
    end: Count


class Response(TurnMessage):
    """On `dialogue.responses`: the text to speak, or the error that stands in for it.

    `speech` and `ssml` are the same text for a synthesiser, with codes spelled out.
    """

    source: Literal["model", "template"] | None = None
    model: str | None = None
    text: str | None = None
    speech: str | None = None
    ssml: str | None = None
    spans: tuple[Span, ...] = ()
    error: Failure | None = None


class Hypothesis(BaseModel):
    """One entry of a recogniser's n-best list. `log_score` is a natural log of any size."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    text: str
    probability: Probability | None = None
    log_score: Annotated[float, Strict()] | None = None


NBest = Annotated[tuple[Hypothesis, ...], Field(max_length=MAX_HYPOTHESES, fail_fast=True)]


class NetworkRequest(Message):
    """On `asr.networks`: punctuate these `columns`, this `nbest` list or this `text`."""

    seq: Count = 0
    columns: Network | None = None
    nbest: NBest | None = None
    text: str | None = None
    more: bool = False
    partial: bool = False
    flush: Count | None = None
    speaker: Speaker | None = None
    pause: Pause | None = None
    language: Language | None = None

    @property
    def needs_stream(self) -> bool:
        return self.more or self.partial or self.flush is not None

    @property
    def has_speech(self) -> bool:
        words = (max(column.arcs, key=itemgetter(1))[0] for column in self.columns or ())
        texts = (hypothesis.text for hypothesis in self.nbest or ())
        return any(map(str.strip, chain([self.text or ""], texts, words)))

    @model_validator(mode="after")
    def _has_one_input(self) -> Self:
        parts = sum(part is not None for part in (self.columns, self.nbest, self.text, self.flush))
        if parts > 1 or (not parts and self.pause is None):
            raise ValueError("give exactly one of columns, nbest, text and flush, or only a pause")
        if any(column.punctuation for column in self.columns or ()):
            raise ValueError("the network has punctuation columns already; send it without them")
        return self


class PunctuatedNetwork(Message):
    """On `translation.networks`: the input's columns, with punctuation columns between them."""

    seq: Count
    column: Count
    model: str
    text: str
    columns: Annotated[tuple[Column, ...], Field(fail_fast=True)]
    partial: bool = False
    speaker: Speaker | None = None
    start: Seconds | None = None
    end: Seconds | None = None


class Translation(Message):
    """On `translation.texts`: a network's translation. `source_text` is the path that won."""

    seq: Count
    column: Count
    model: str
    text: str
    source_text: str
    unplaced: tuple[str, ...] = ()
    speaker: Speaker | None = None
    start: Seconds | None = None
    end: Seconds | None = None
