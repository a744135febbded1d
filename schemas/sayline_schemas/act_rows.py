"""Acts as DSTC2, ConvLab and Schema-Guided Dialogue write them in JSON: a list of rows.

A row with a field that its format lacks is refused, since the field may hold a fact.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, NamedTuple

from pydantic import BaseModel, BeforeValidator, ConfigDict, TypeAdapter

from sayline_schemas.acts import Act, Item, Name, Value
from sayline_schemas.errors import InputError

# ConvLab files greetings and bookings under these, whatever the talk is about.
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
    """`{"act": "inform", "slots": [["food", "thai"]]}`. The pair `["slot", "food"]` asks."""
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


def from_sgd(rows: Any) -> list[Act]:
    """`{"act": "INFORM", "slot": "food", "values": ["thai"]}`."""
    return _gathered(_Row(row.act, row.slot, row.values) for row in _SGD.validate_python(rows))


def from_unified(rows: Any) -> list[Act]:
    """`{"intent": "inform", "domain": "restaurant", "slot": "food", "value": "thai"}`."""
    read = _UNIFIED.validate_python(rows)
    return _from_convlab([(row.intent, row.domain, row.slot, row.value) for row in read])


def from_flat(rows: Any) -> list[Act]:
    """`["inform", "restaurant", "food", "thai"]`, with `none` for no slot or no value."""
    return _from_convlab(_FLAT.validate_python(rows))


def _from_convlab(rows: Sequence[tuple[str, str, str | None, str | None]]) -> list[Act]:
    if len({domain.lower() for _, domain, _, _ in rows} - _NO_DOMAIN) > 1:
        raise InputError("the turn has several domains, whose facts would mix; send each apart")
    return _gathered(
        _Row(intent, slot, [value] if value else []) for intent, _, slot, value in rows
    )


def _gathered(rows: Iterable[_Row]) -> list[Act]:
    """The rows of a type make one act. A request's values are only offered, as a choice."""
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
    """Rows have no order, so nothing in them ties a value to one of several things."""
    distinct = tuple(dict.fromkeys(items))
    counts = Counter(item.slot.lower() for item in distinct)
    repeated = [slot for slot, count in counts.items() if count > 1]
    if len(repeated) > 1 or (repeated and repeated[0].endswith("name") and len(counts) > 1):
        raise InputError(
            "the rows speak of several things, and not of which value is whose; "
            "write it like inform(name=A;food=thai;name=B;food=greek)"
        )
    return Act(type=act_type, items=distinct)
