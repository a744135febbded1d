"""Messages to and from bytes: a msgpack map, or a JSON object."""

import json
from codecs import BOM_UTF8
from functools import cache
from itertools import count
from typing import Any, Literal, TypeVar

import msgpack
from pydantic import BaseModel, ValidationError

from sayline_schemas.errors import InputError, describe
from sayline_schemas.messages import Message
from sayline_schemas.networks import Column

Encoding = Literal["msgpack", "json"]
M = TypeVar("M", bound=Message)

_MAX_CONTAINERS = 250_000
"""The most maps and lists in a msgpack message. In JSON, the message's size limits them enough."""

_SMALL_BYTES = 2_000


def unpack(value: bytes) -> dict[str, Any]:
    """Read the fields of a message in either encoding, without validating them."""
    # No msgpack map begins with one of these bytes.
    is_json = value.removeprefix(BOM_UTF8).lstrip().startswith(b"{")
    try:
        fields = _from_json(value) if is_json else _from_msgpack(value)
    except json.JSONDecodeError as error:
        raise InputError(f"not valid JSON: {error.msg} at column {error.pos + 1}") from None
    except InputError:
        raise
    except (ValueError, TypeError, RecursionError, msgpack.OutOfData):
        fields = None
    if not isinstance(fields, dict):
        raise InputError("not a msgpack map or a JSON object in UTF-8")
    return fields


def _from_msgpack(value: bytes) -> object:
    """Read msgpack, and refuse too many containers: one byte can allocate a whole map."""
    if len(value) <= _SMALL_BYTES:
        return msgpack.unpackb(value)
    skipper = msgpack.Unpacker(max_buffer_size=len(value))
    skipper.feed(value)
    skipper.skip()  # builds no objects, and fails if a list claims more items than it has
    if len(value) <= _MAX_CONTAINERS:
        return msgpack.unpackb(value)
    made = count(1)

    def counted(container: object) -> object:
        if next(made) > _MAX_CONTAINERS:
            raise InputError(f"over {_MAX_CONTAINERS:,} maps and lists; send less at a time")
        return container

    return msgpack.unpackb(value, object_hook=counted, list_hook=counted)


def _from_json(value: bytes) -> dict[str, Any]:
    """Read JSON. A number in an act keeps its digits (12.50, not 12.5), since it is spoken."""
    fields: dict[str, Any] = json.loads(value)
    if isinstance(fields.get("act"), list | dict):
        fields["act"] = json.loads(value, parse_float=str)["act"]
    return fields


def pack(fields: dict[str, Any], encoding: Encoding = "msgpack") -> bytes:
    """Write the fields of a message."""
    try:
        if encoding == "json":
            return _JSON.encode(fields).encode()
        return bytes(msgpack.packb(fields, default=_non_default_fields))
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise InputError(
            f"a value does not fit {encoding}; use Unicode text and finite 64-bit numbers"
        ) from None


def validate(kind: type[M], fields: dict[str, Any]) -> M:
    """Build a message from its fields, or raise an `InputError` that names the bad one."""
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise InputError(describe(error)) from None


def decode(kind: type[M], value: bytes) -> M:
    """Read a message in either encoding."""
    return validate(kind, unpack(value))


def encode(message: Message, encoding: Encoding = "msgpack") -> bytes:
    """Write a message, with its format version and without the fields left at their defaults."""
    return pack({"v": message.v, **_non_default_fields(message)}, encoding)


def _non_default_fields(part: object) -> dict[str, Any]:
    """Return an object's fields that differ from their defaults, one level deep.

    `model_dump(exclude_defaults=True)` would also copy every arc, which is slow.
    """
    if isinstance(part, Column):  # written out for speed: a network is mostly columns
        fields: dict[str, Any] = {"arcs": part.arcs}
        if part.start is not None:
            fields["start"] = part.start
        if part.end is not None:
            fields["end"] = part.end
        if part.speaker is not None:
            fields["speaker"] = part.speaker
        if part.punctuation:
            fields["punctuation"] = True
        return fields
    if isinstance(part, BaseModel):
        values, defaults = vars(part), _defaults(type(part))
        return {name: values[name] for name in defaults if values[name] != defaults[name]}
    raise TypeError


@cache
def _defaults(kind: type[BaseModel]) -> dict[str, object]:
    return {name: field.default for name, field in kind.model_fields.items()}


_JSON = json.JSONEncoder(
    ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=_non_default_fields
)
