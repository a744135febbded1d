"""A turn, in any of the forms that dialogue managers write: a notation, or JSON."""

import json
from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)

from sayline_schemas.act_rows import from_dstc2, from_flat, from_sgd, from_unified
from sayline_schemas.acts import MAX_ACTS, MAX_ITEMS, MAX_NOTATION_LENGTH, Act, parse_acts
from sayline_schemas.errors import InputError, describe

WrittenTurn = str | Sequence[Any] | Mapping[str, Any]
"""A string in a notation or in JSON, what `json.loads` makes of that JSON, or a list of `Act`."""

_MAX_ROWS = MAX_ACTS * MAX_ITEMS
_MAX_JSON_VALUES = 10_000
_TOO_LONG = f"the act is longer than {MAX_NOTATION_LENGTH} characters; split the turn"
_UNIFIED_LISTS = ("non-categorical", "categorical", "binary")  # names first, and questions last


def _acts(written: object) -> object:
    """Tell the form by its fields. Our own list of acts is left for `Turn` to validate."""
    if isinstance(written, str):
        if not written.lstrip().startswith(("[", "{")):
            return parse_acts(written)
        written = _decoded(written)
    rows = _rows(written)
    if not rows:
        raise InputError("the turn is empty; give at least one act")
    if len(rows) > _MAX_ROWS:
        raise InputError(f"the turn has more than {_MAX_ROWS} rows; split it")
    _check_values(rows)
    if isinstance(rows[0], list | tuple):
        return from_flat(rows)
    fields = {field for row in rows if isinstance(row, Mapping) for field in row}
    if "type" in fields and fields.isdisjoint({"slots", "slot", "values", "value"}):
        return rows
    if "intent" in fields:
        return from_unified(rows)
    if "act" in fields:
        return from_dstc2(rows) if "slots" in fields else from_sgd(rows)
    if fields:
        raise InputError('not a known form of act; write {"type": …, "items": [{"slot": …}]}')
    return rows


def _check_values(rows: Sequence[Any]) -> None:
    """Refuse a huge turn before it is validated, which takes time and memory for each fault."""
    pending = list(rows)
    for value in pending:
        if isinstance(value, dict | list | tuple):
            if len(pending) + len(value) > _MAX_JSON_VALUES:
                raise InputError(f"the turn has over {_MAX_JSON_VALUES:,} JSON values; split it")
            pending += value.values() if isinstance(value, dict) else value


def _within_length(acts: tuple[Act, ...]) -> tuple[Act, ...]:
    """Hold JSON to the length of the notation, counting the slots and the values."""
    items = (item for act in acts for item in act.items)
    if sum(len(item.slot) + len(item.value or "") for item in items) > MAX_NOTATION_LENGTH:
        raise InputError(_TOO_LONG)
    return acts


def _decoded(text: str) -> object:
    if len(text) > MAX_NOTATION_LENGTH:
        raise InputError(_TOO_LONG)
    try:
        return json.loads(text, parse_float=str, parse_constant=_refuse)  # 12.50 keeps its digits
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InputError(f"not valid JSON: {cause} at column {error.pos + 1}") from None
    except (ValueError, RecursionError):
        raise InputError(
            "not valid JSON: it has an endless number, or is nested too deep"
        ) from None


def _refuse(constant: str) -> object:
    raise ValueError(constant)


def _rows(written: object) -> Sequence[Any]:
    """Take the rows out of what each format keeps them in."""
    match written:
        case [*rows] | {"dialog-acts": [*rows]} | {"actions": [*rows]}:
            return rows
        case {"frames": [{"actions": [*rows]}]}:
            return rows
        case {"frames": [_, _, *_]}:
            raise InputError("the turn has several frames, whose facts would mix; send each apart")
        case {"dialogue_acts": {**lists}} | {**lists} if lists.keys() <= {*_UNIFIED_LISTS}:
            return _joined([lists.get(name, []) for name in _UNIFIED_LISTS])
        case Mapping():
            return [written]
    raise InputError("not a dialogue act; give a string like inform(food=thai), or a list of acts")


def _joined(lists: Sequence[object]) -> list[Any]:
    rows: list[Any] = []
    for each in lists:
        if not isinstance(each, list):
            raise InputError(f"each of {', '.join(_UNIFIED_LISTS)} must be a list")
        rows += each
    return rows


_FOREIGN_ROW = [{"type": "object", "required": [field]} for field in ("act", "intent")]
_HOLDERS = ("dialog-acts", "actions", "frames", "dialogue_acts", *_UNIFIED_LISTS)
_FOREIGN_SCHEMA = {
    "description": "A turn as DSTC2, ConvLab or Schema-Guided Dialogue write it, in outline.",
    "anyOf": [
        {"type": "array", "minItems": 1, "items": {"anyOf": [*_FOREIGN_ROW, {"type": "array"}]}},
        *_FOREIGN_ROW,
        *({"type": "object", "required": [field]} for field in _HOLDERS),
    ],
}
_Notation = Annotated[
    str,
    Field(min_length=1, max_length=MAX_NOTATION_LENGTH, examples=["inform(name=Zuni;food=thai)"]),
]
_Acts = Annotated[tuple[Act, ...], Field(min_length=1, max_length=MAX_ACTS)]
_Foreign = Annotated[object, WithJsonSchema(_FOREIGN_SCHEMA)]

Turn = Annotated[
    _Acts,
    AfterValidator(_within_length),
    BeforeValidator(_acts, json_schema_input_type=_Notation | _Acts | Act | _Foreign),
]
_TURN = TypeAdapter[tuple[Act, ...]](Turn)


def read_turn(written: WrittenTurn) -> tuple[Act, ...]:
    """The acts of a turn, or an `InputError` that names the place and the cause."""
    try:
        return _TURN.validate_python(written)
    except ValidationError as error:
        raise InputError(describe(error)) from None
