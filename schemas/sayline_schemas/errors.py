"""The error for input that its author can put right."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `--help` imports this module, and need not wait for pydantic
    from pydantic import ValidationError


class InputError(ValueError):
    """Bad input. The message is one line: the place, the cause and, if there is one, the remedy."""


def describe(error: "ValidationError") -> str:
    """Put the first complaint of a validation on one line, without echoing the input."""
    first = error.errors(include_input=False, include_url=False)[0]
    place = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"])
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] in ("model_type", "dataclass_type"):  # pydantic would name a class of ours
        cause = "Input should be an object"
    return f"{place.lstrip('.')}: {cause}" if place else cause
