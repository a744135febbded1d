"""Read a turn in any form that dialogue managers write: the notation of `acts.py`, or JSON.

The JSON is our own list of acts, or a list of rows as DSTC2, ConvLab or Schema-Guided Dialogue
write them. A row with a field that its format lacks is refused, since the field may hold a fact.
"""

import json
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    WithJsonSchema,
)

from sayline_schemas.acts import (
    MAX_ACTS,
    MAX_ITEMS,
    MAX_NOTATION_LENGTH,
    Act,
    Item,
    Name,
    Value,
    length_of,
    parse_acts,
)
from sayline_schemas.errors import InputError, describe

WrittenTurn = str | Sequence[Any] | Mapping[str, Any]
"""A string in a notation or in JSON, what `json.loads` makes of that JSON, or a list of `Act`."""

_MAX_ROWS = MAX_ACTS * MAX_ITEMS
_MAX_JSON_VALUES = 10_000
_TOO_LONG = f"the act is longer than {MAX_NOTATION_LENGTH} characters; split the turn"
_UNIFIED_LISTS = ("non-categorical", "categorical", "binary")  # names first, and questions last


def read_turn(written: WrittenTurn) -> tuple[Act, ...]:
    """Return the acts of a turn, or raise an `InputError` with the location and the cause."""
    try:
        return _TURN.validate_python(written)
    except ValidationError as error:
        raise InputError(describe(error)) from None


def _read_any_form(written: object) -> object:
    """Detect a turn's form and read it. Our own list of acts is left for `Turn` to validate."""
    if isinstance(written, str):
        if not written.lstrip().startswith(("[", "{")):
            return parse_acts(written)
        written = _parse_json(written)
    rows = _rows(written)
    if not rows:
        raise InputError("the turn is empty; give at least one act")
    if len(rows) > _MAX_ROWS:
        raise InputError(f"the turn has more than {_MAX_ROWS} rows; split it")
    _check_size(rows)
    if isinstance(rows[0], list | tuple):
        return _from_flat(rows)
    fields = {field for row in rows if isinstance(row, Mapping) for field in row}
    if "type" in fields and fields.isdisjoint({"slots", "slot", "values", "value"}):
        return rows
    if "intent" in fields:
        return _from_unified(rows)
    if "act" in fields:
        return from_dstc2(rows) if "slots" in fields else _from_sgd(rows)
    if fields:
        raise InputError('not a known form of act; write {"type": …, "items": [{"slot": …}]}')
    return rows


def _check_size(rows: Sequence[Any]) -> None:
    """Refuse a huge turn before validation, which takes time and memory for each fault."""
    pending = list(rows)
    for value in pending:
        if isinstance(value, dict | list | tuple):
            if len(pending) + len(value) > _MAX_JSON_VALUES:
                raise InputError(f"the turn has over {_MAX_JSON_VALUES:,} JSON values; split it")
            pending += value.values() if isinstance(value, dict) else value


def _within_length(acts: tuple[Act, ...]) -> tuple[Act, ...]:
    """Refuse a turn whose slots and values are longer than the notation allows."""
    if length_of(acts) > MAX_NOTATION_LENGTH:
        raise InputError(_TOO_LONG)
    return acts


def _parse_json(text: str) -> object:
    if len(text) > MAX_NOTATION_LENGTH:
        raise InputError(_TOO_LONG)
    try:
        return json.loads(text, parse_float=str, parse_constant=_refuse)  # 12.50 keeps its digits
    except json.JSONDecodeError as error:
        cause = error.msg.removesuffix(" at")
        raise InputError(f"not valid JSON: {cause} at column {error.pos + 1}") from None
    except (ValueError, RecursionError):
        raise InputError(
            "not valid JSON: a number is not finite or too long, or the nesting is too deep"
        ) from None


def _refuse(constant: str) -> object:
    raise ValueError(constant)


def _rows(written: object) -> Sequence[Any]:
    """Return the list of rows, without the object that a format wraps it in."""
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


# ConvLab puts greetings and bookings in these domains, whatever the dialogue is about.
_NO_DOMAIN = frozenset({"", "none", "general", "booking"})

_Blank = BeforeValidator(lambda written: None if written in ("", "?") else written)
_Filler = BeforeValidator(lambda written: None if written == "none" else written)


class _Dstc2Row(BaseModel):
    model_config = ConfigDict(extra="forbid")

    act: Name
    slots: list[tuple[Name, Value]] = []


class _SgdRow(BaseModel):
    model_config = ConfigDict(extra="forbid")

    act: Name
    slot: Annotated[Name | None, _Blank] = None
    values: list[Value] = []
    canonical_values: object = None  # the same values, as a service spells them


class _UnifiedRow(BaseModel):
    model_config = ConfigDict(extra="forbid")

    intent: Name
    domain: str = ""
    slot: Annotated[Name | None, _Blank] = None
    value: Annotated[Value | None, _Blank] = None
    start: object = None
    end: object = None


class _Row(NamedTuple):
    """What a turn says of one slot."""

    type: str
    slot: str | None
    values: Sequence[str]


_DSTC2 = TypeAdapter(list[_Dstc2Row])
_SGD = TypeAdapter(list[_SgdRow])
_UNIFIED = TypeAdapter(list[_UnifiedRow])
_FLAT = TypeAdapter[list[tuple[str, str, str | None, str | None]]](
    list[
        tuple[
            Name,
            str,
            Annotated[Name | None, _Blank, _Filler],
            Annotated[Value | None, _Blank, _Filler],
        ]
    ]
)


def from_dstc2(rows: Any) -> list[Act]:
    """Read rows like `{"act": "inform", "slots": [["food", "thai"]]}`.

    The pair `["slot", "food"]` asks for the food.
    """
    return [
        Act(
            type=row.act,
            items=tuple(
                Item(slot=value) if slot == "slot" else Item(slot=slot, value=value)
                for slot, value in row.slots
            ),
        )
        for row in _DSTC2.validate_python(rows)
    ]


def _from_sgd(rows: Any) -> list[Act]:
    """Read rows like `{"act": "INFORM", "slot": "food", "values": ["thai"]}`."""
    return _group_by_type(_Row(row.act, row.slot, row.values) for row in _SGD.validate_python(rows))


def _from_unified(rows: Any) -> list[Act]:
    """Read rows like `{"intent": "inform", "domain": "hotel", "slot": "area", "value": "west"}`."""
    read = _UNIFIED.validate_python(rows)
    return _from_convlab([(row.intent, row.domain, row.slot, row.value) for row in read])


def _from_flat(rows: Any) -> list[Act]:
    """Read rows like `["inform", "hotel", "area", "west"]`. `none` means no slot or no value."""
    return _from_convlab(_FLAT.validate_python(rows))


def _from_convlab(rows: Sequence[tuple[str, str, str | None, str | None]]) -> list[Act]:
    if len({domain.lower() for _, domain, _, _ in rows} - _NO_DOMAIN) > 1:
        raise InputError("the turn has several domains, whose facts would mix; send each apart")
    return _group_by_type(
        _Row(intent, slot, [value] if value else []) for intent, _, slot, value in rows
    )


def _group_by_type(rows: Iterable[_Row]) -> list[Act]:
    """Make one act of the rows of each type. A request's values become a `select` act."""
    acts: dict[str, list[Item]] = {}
    choices: dict[str, list[Item]] = {}
    for number, (act_type, slot, values) in enumerate(rows):
        items = acts.setdefault(act_type, [])
        if slot is None:
            if values:
                raise InputError(f"row {number + 1} has a value but no slot; name the slot")
        elif act_type.lower() == "request":
            items.append(Item(slot=slot))
            choices.setdefault(slot, []).extend(Item(slot=slot, value=value) for value in values)
        elif values:
            items.extend(Item(slot=slot, value=value) for value in values)
        else:
            raise InputError(f"row {number + 1} has no value, and is no request; give the value")
    offered = [("select", items) for items in choices.values() if items]
    return [_act(act_type, items) for act_type, items in [*acts.items(), *offered]]


def _act(act_type: str, items: list[Item]) -> Act:
    """Make an act, and refuse one about several things: rows do not show which value is whose."""
    distinct = tuple(dict.fromkeys(items))
    counts = Counter(item.slot.lower() for item in distinct)
    repeated = [slot for slot, count in counts.items() if count > 1]
    if len(repeated) > 1 or (repeated and repeated[0].endswith("name") and len(counts) > 1):
        raise InputError(
            "the rows speak of several things, and not of which value is whose; "
            "write it like inform(name=A;food=thai;name=B;food=greek)"
        )
    return Act(type=act_type, items=distinct)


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
    BeforeValidator(_read_any_form, json_schema_input_type=_Notation | _Acts | Act | _Foreign),
]
_TURN = TypeAdapter[tuple[Act, ...]](Turn)
