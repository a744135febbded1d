"""The lines of a recording: readable where they can be, and always exact to the byte."""

import base64
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import Base64Bytes, BaseModel, Field, FiniteFloat, PlainValidator, model_validator

from sayline.replay.fields import fields_of
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import pack, unpack
from sayline_schemas.errors import InputError

FORMAT_VERSION = 1
HEADER = b'{"recording":"sayline","v":%d}\n' % FORMAT_VERSION
YEAR_9999 = 253_370_764_800


class _Binary(BaseModel):
    base64: Base64Bytes


def _bytes_of(written: object) -> bytes:
    return written.encode() if isinstance(written, str) else _Binary.model_validate(written).base64


_Bytes = Annotated[bytes, PlainValidator(_bytes_of)]


class _Entry(BaseModel):
    topic: str
    partition: int = 0
    offset: int = 0
    time: Annotated[FiniteFloat, Field(gt=-YEAR_9999, lt=YEAR_9999)] = 0
    key: _Bytes | None = None
    headers: tuple[tuple[str, _Bytes], ...] = ()
    message: dict[str, Any] | None = None
    value: _Bytes | None = None

    @model_validator(mode="after")
    def _holds_one_thing(self) -> Self:
        if (self.message is None) == (self.value is None):
            raise ValueError("give exactly one of message and value")
        return self


def check_header(line: bytes) -> None:
    fields = fields_of(line)
    if fields.get("recording") != "sayline":
        raise InputError("not a recording; make one with `sayline record` or `sayline import`")
    if (version := fields.get("v")) != FORMAT_VERSION:
        raise InputError(f"this Sayline reads format {FORMAT_VERSION}, not {version!r}; upgrade it")


def line_of(received: Received) -> bytes:
    record = received.record
    entry = {
        "topic": record.topic,
        "partition": received.partition,
        "offset": received.offset,
        "time": round(received.time, 6),
        "key": None if record.key is None else _written(record.key),
    }
    if record.headers:
        entry["headers"] = [[name, _written(value)] for name, value in record.headers]
    with suppress(InputError):
        if pack(message := unpack(record.value)) == record.value:
            return pack({**entry, "message": message}, "json") + b"\n"
    return pack({**entry, "value": _written(record.value)}, "json") + b"\n"


def entry_of(line: bytes) -> Received:
    entry = _Entry.model_validate(unpack(line))
    value = pack(entry.message or {}) if entry.value is None else entry.value
    record = Record(entry.topic, entry.key, value, entry.headers)
    return Received(record, entry.partition, entry.offset, entry.time)


def _written(value: bytes) -> object:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(value).decode()}
