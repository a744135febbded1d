"""Dialogue acts, and the notation that they are written in: `inform(food=thai;area!=north)`.

The E2E corpus's items are read too: `request(food[thai], area[])`, or bare for an `inform`.
"""

import re
from functools import lru_cache
from typing import Annotated, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    WithJsonSchema,
    model_validator,
)

from sayline_schemas.errors import InputError, describe

MAX_ACTS = 16
MAX_ITEMS = 64
MAX_NAME_LENGTH = 100
MAX_VALUE_LENGTH = 1_000
MAX_NOTATION_LENGTH = 10_000
MAX_CACHED_LENGTH = 200
"""No longer turn is cached. The longest can take a megabyte, so a count alone is no bound."""

_SPECIAL = re.compile("yes|no|true|false|none", re.IGNORECASE)
_ASKING_TYPE = re.compile(r"^\?|^ask|req", re.IGNORECASE)


def _as_text(value: object) -> object:
    """Turn a boolean or a number into text: `true` becomes "yes", and `4` becomes "4"."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return str(value) if isinstance(value, int | float) else value


Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=MAX_NAME_LENGTH, pattern=r"\w"),
    # In JSON Schema \w is ASCII only, and would refuse a name in another script.
    WithJsonSchema({"type": "string", "maxLength": MAX_NAME_LENGTH, "pattern": r"\S"}),
]
_Spelled = Annotated[str, StringConstraints(max_length=MAX_VALUE_LENGTH, pattern=r"\S")]
Value = Annotated[
    _Spelled, BeforeValidator(_as_text, json_schema_input_type=_Spelled | float | bool)
]


class Item(BaseModel):
    """A slot and its value. An item with no value asks for the slot.

    `special` marks a yes, a no or a none that is meant as such, and is not a word to copy.
    """

    model_config = ConfigDict(frozen=True)

    slot: Name
    op: Literal["=", "!="] = "="
    value: Value | None = None
    special: bool = False

    @model_validator(mode="before")
    @classmethod
    def _true_and_false_are_special(cls, fields: object) -> object:
        if isinstance(fields, dict) and isinstance(fields.get("value"), bool):
            return {**fields, "special": True}
        return fields

    @model_validator(mode="after")
    def _not_equal_needs_a_value(self) -> Self:
        if self.op == "!=" and self.value is None:
            raise ValueError("!= needs a value")
        return self

    def __str__(self) -> str:
        if self.value is None:
            return self.slot
        is_word = re.fullmatch(r"\w+( \w+)*|\{\w+\}", self.value)
        if is_word and self.special == bool(_SPECIAL.fullmatch(self.value)):
            return f"{self.slot}{self.op}{self.value}"
        escaped = re.sub(r'["\\]', r"\\\g<0>", self.value)
        return f'{self.slot}{self.op}"{escaped}"'


def _null_as_none(item: object) -> object:
    match item:
        case {"value": None, **rest} if rest.get("op", "=") == "=":
            return {**rest, "value": "none", "special": True}
    return item


class Act(BaseModel):
    """What a turn does (`inform`, `?request`, ...) and the items that it does it with."""

    model_config = ConfigDict(frozen=True)

    type: Name
    items: Annotated[tuple[Item, ...], Field(max_length=MAX_ITEMS)] = ()

    @model_validator(mode="before")
    @classmethod
    def _null_is_not_known(cls, fields: object) -> object:
        """Read a null in a statement as "not known". Left as null, it would ask the caller."""
        match fields:
            case {"type": str(name), "items": [*items], **rest} if not _ASKING_TYPE.search(name):
                return {**rest, "type": name, "items": list(map(_null_as_none, items))}
        return fields

    def __str__(self) -> str:
        return f"{self.type}({';'.join(map(str, self.items))})"


# `*+` does not backtrack. With `*`, a long run of spaces would take quadratic time.
_SLOT = r"\w[\w .-]*+"
_TYPE = r"\??\w[\w.-]*"
_ACT_END = rf"\)\s*+(?:\Z|[|&;,]?\s*(?={_TYPE}\s*\())"
_OPENING = re.compile(rf"\s*({_TYPE})\s*\(\s*")
_CLOSING = re.compile(_ACT_END)
_BARE = re.compile(rf"\s*(?={_SLOT}\s*\[)")
_END = re.compile(r"\Z")
_HEAD = re.compile(rf"({_SLOT})\s*(?:(!?=|\[)\s*|(?=[;,)]))")
_SEPARATOR = re.compile(r"\s*(?:[;,]\s*)?")
_BRACKETED = re.compile(r"((?:[^\[\]]|\[[^\[\]]*\])*)\]")
# A quote closes a value only where the item could end, so `'O'Reilly's'` needs no escape.
_QUOTED = re.compile(
    rf"""(['"])((?:\\.|[^\\])*?)\1(?=\s*(?:[;,]\s*(?:{_SLOT}\s*(?:!?=|[;,)])|\))|{_ACT_END}))""",
    re.DOTALL,
)


def _unquoted(next_item: str) -> re.Pattern[str]:
    return re.compile(rf"(.*?)(?=;|,\s*(?:{next_item})|{_ACT_END})", re.DOTALL)


# A comma ends an unquoted value only before another item. Where semicolons separate the items,
# a lone word after a comma still belongs to the value: `color=black, silver;size=24`.
_UNQUOTED_AMONG_SEMICOLONS = _unquoted(rf"{_SLOT}\s*!?=")
_UNQUOTED_AMONG_COMMAS = _unquoted(rf"{_SLOT}\s*!?=|[a-z]\w*\s*[,)]|\)")


def parse_acts(notation: str) -> tuple[Act, ...]:
    """Read one turn: an act, or several joined by `|`. Errors name a column, never the words."""
    return _parse_cached(notation) if len(notation) <= MAX_CACHED_LENGTH else _parse(notation)


def _parse(notation: str) -> tuple[Act, ...]:
    if len(notation) > MAX_NOTATION_LENGTH:
        raise InputError(f"the act is longer than {MAX_NOTATION_LENGTH} characters; split the turn")
    acts: list[Act] = []
    position = 0
    while not acts or position < len(notation):
        if len(acts) == MAX_ACTS:
            raise InputError(f"the turn has more than {MAX_ACTS} acts; split it")
        try:
            act, position = _read_act(notation, position)
        except ValidationError as error:
            raise InputError(f"not a dialogue act: {describe(error)}") from None
        acts.append(act)
    return tuple(acts)


_parse_cached = lru_cache(256)(_parse)  # a dialogue manager repeats its prompts


def length_of(acts: tuple[Act, ...]) -> int:
    """Count the characters of a turn's slots and values."""
    return sum([len(item.slot) + len(item.value or "") for act in acts for item in act.items])


def format_acts(acts: tuple[Act, ...]) -> str:
    """Write a turn in the notation that `parse_acts` reads."""
    return "|".join(map(str, acts))


def _read_act(notation: str, position: int) -> tuple[Act, int]:
    if opening := _BARE.match(notation, position):
        act_type, end = "inform", _END
    else:
        opening = _expect(_OPENING, notation, position, "an act type and (")
        act_type, end = opening[1], _CLOSING
    items = []
    position = opening.end()
    while not (closing := end.match(notation, position)):
        item, position = _read_item(notation, position)
        items.append(item)
        position = _expect(_SEPARATOR, notation, position, "; or )").end()
    return Act(type=act_type, items=tuple(items)), closing.end()


def _read_item(notation: str, position: int) -> tuple[Item, int]:
    head = _expect(_HEAD, notation, position, "a slot, or ) and the end of the act")
    slot, op, position = head[1], head[2], head.end()
    if op is None:
        return Item(slot=slot), position
    if op == "[":
        match = _expect(_BRACKETED, notation, position, "a value, then ]")
        value = match[1].strip()
        special = bool(_SPECIAL.fullmatch(value))
        return Item(slot=slot, value=value or None, special=special), match.end()
    if is_quoted := notation.startswith(("'", '"'), position):
        match = _expect(_QUOTED, notation, position, "a value with a closing quote, then ; or )")
        value = re.sub(r"""\\(['"\\])""", r"\1", match[2])
    else:
        pattern = _UNQUOTED_AMONG_SEMICOLONS if ";" in notation else _UNQUOTED_AMONG_COMMAS
        match = _expect(pattern, notation, position, "a value, then ; or )")
        value = match[1].strip()
    if not value.strip():
        raise InputError(
            f"column {position + 1}: the value is empty; to ask for a slot, drop the ="
        )
    special = not is_quoted and bool(_SPECIAL.fullmatch(value))
    return Item(slot=slot, op="=" if op == "=" else "!=", value=value, special=special), match.end()


def _expect(pattern: re.Pattern[str], notation: str, position: int, what: str) -> re.Match[str]:
    if match := pattern.match(notation, position):
        return match
    raise InputError(
        f"not a dialogue act: expected {what} at column {position + 1}; "
        "write it like inform(name='Blue Door';food=thai)"
    )
