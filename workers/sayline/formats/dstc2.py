"""Call logs of the second Dialog State Tracking Challenge, with their confusion networks."""

from collections.abc import Iterable, Iterator
from datetime import UTC, date, datetime, time
from pathlib import Path
from typing import Generic, TypeVar

from pydantic import AliasPath, BaseModel, Field, FiniteFloat, model_validator

from sayline.files import read_lines
from sayline.formats.reading import column_of, located, read_documents, weights_of
from sayline_schemas.messages import ActRequest, NetworkRequest
from sayline_schemas.networks import Column
from sayline_schemas.turns import from_dstc2


class _Arc(BaseModel):
    word: str
    score: FiniteFloat


class _Slot(BaseModel):
    start: FiniteFloat
    end: FiniteFloat
    arcs: list[_Arc] = Field(min_length=1)


class _Turn(BaseModel):
    index: int = Field(validation_alias="turn-index")
    slots: list[_Slot] = Field(validation_alias=AliasPath("input", "batch", "cnet"))


_T = TypeVar("_T", bound=_Turn)


class _Call(BaseModel, Generic[_T]):
    id: str = Field(validation_alias="session-id")
    turns: list[_T]

    @model_validator(mode="before")
    @classmethod
    def _unwrap(cls, call: object) -> object:
        return call.get("log", call) if isinstance(call, dict) else call


class _TimedTurn(_Turn):
    acts: list[object] = Field(validation_alias=AliasPath("output", "dialog-acts"))
    said_at: FiniteFloat = Field(validation_alias=AliasPath("output", "start-time"))
    heard_at: FiniteFloat = Field(validation_alias=AliasPath("input", "end-time"))


class _TimedCall(_Call[_TimedTurn]):
    day: date = Field(validation_alias="session-date")
    hour: time = Field(validation_alias="session-time")


def read_dstc2(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Yield a segment for each turn of each call. A call is a `log.json`, or has one in `log`."""
    for place, document in read_documents(path, lines):
        with located(path, f"the DSTC2 call at {place}"):
            call = _Call[_Turn].model_validate(document)
            requests = [_request(call.id, turn) for turn in call.turns]
        yield from requests


def read_dstc2_calls(path: Path) -> Iterator[tuple[float, ActRequest | NetworkRequest]]:
    """Yield the system's acts and the caller's networks, each with its Unix time.

    The logs name no time zone, so UTC is assumed.
    """
    for place, document in read_documents(path, read_lines(path)):
        with located(path, f"the DSTC2 call at {place}"):
            call = _TimedCall.model_validate(document)
            began = datetime.combine(call.day, call.hour, UTC).timestamp()
            for turn in call.turns:
                if acts := tuple(from_dstc2(turn.acts)):
                    yield (
                        began + turn.said_at,
                        ActRequest(session=call.id, turn=turn.index, act=acts),
                    )
                yield began + turn.heard_at, _request(call.id, turn)


def _request(session: str, turn: _Turn) -> NetworkRequest:
    return NetworkRequest(session=session, seq=turn.index, columns=tuple(map(_column, turn.slots)))


def _column(slot: _Slot) -> Column:
    words = [arc.word for arc in slot.arcs]
    weights = weights_of([arc.score for arc in slot.arcs])
    return column_of(zip(words, weights, strict=True), slot.start, slot.end)
