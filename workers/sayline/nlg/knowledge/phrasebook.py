"""The wordings that templates are put together from, and the file in which users give theirs."""

import re
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, TypeAdapter, ValidationError

from sayline.files import read_lines
from sayline.nlg.meaning import key, special
from sayline_schemas.errors import InputError, describe

VALUE = "{value}"
FACTS = "{facts}"


def _normalise(phrasebook: dict[str, str]) -> dict[str, str]:
    return {_pattern(p.strip(), text): " ".join(text.split()) for p, text in phrasebook.items()}


def _pattern(pattern: str, wording: str) -> str:
    if not wording.strip():
        raise ValueError(f"the wording of {pattern} is empty")
    if pattern.endswith("()"):
        return f"{key(pattern)}()"
    if not (item := re.fullmatch(r"([^!=]+)(!?=)\s*(.+)", pattern)):
        raise ValueError(f"{pattern} is not like food={VALUE}, parking=no, area=? or goodbye()")
    slot, op, value = item.groups()
    if wording.count(VALUE) != (value == VALUE):
        rule = "once" if value == VALUE else "only if its pattern does"
        raise ValueError(f"the wording of {pattern} must hold {VALUE} {rule}")
    return f"{key(slot)}{op}{special(value) or value.lower()}"


Phrasebook = Annotated[dict[str, str], AfterValidator(_normalise)]
"""From `food={value}`, `parking=no` or `area=?` to a clause, and from `goodbye()` to a sentence."""


def read_phrasebook(path: Path) -> Phrasebook:
    try:
        return TypeAdapter(Phrasebook).validate_json("\n".join(read_lines(path)))
    except ValidationError as error:
        raise InputError(f"{path}: {describe(error)}") from None
