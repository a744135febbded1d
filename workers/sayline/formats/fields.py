"""Words and numbers as the fields of a line, for the formats that white space divides."""

import math
from collections.abc import Sequence

from sayline_schemas.errors import InputError
from sayline_schemas.networks import Arc


def number(field: str, what: str) -> float:
    """A finite number. The complaint says `what` it is, since the field may be speech."""
    try:
        value = float(field)
    except ValueError:
        raise InputError(f"{what} is not a number; check the file and its format") from None
    if not math.isfinite(value):
        raise InputError(f"{what} is {value}; it must be a finite number")
    return value


def index(field: str, what: str) -> int:
    """A count, or the number of a node or column."""
    if not (field.isdecimal() and len(field) < 19):
        raise InputError(f"{what} is missing or not a whole number; check the file and its format")
    return int(field)


def arcs_of(fields: Sequence[str]) -> list[Arc]:
    """Words and probabilities, in turn."""
    if not fields or len(fields) % 2:
        raise InputError("not pairs of a word and its probability; check the file and its format")
    pairs = zip(fields[::2], fields[1::2], strict=True)
    return [(word, number(field, "a probability")) for word, field in pairs]


def field_of(word: str) -> str:
    """A word as one field: `New York` becomes `New_York`."""
    return "_".join(word.split())
