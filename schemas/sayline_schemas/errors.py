"""The error for bad input."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:  # `--help` imports this module, and need not wait for pydantic
    from pydantic import ValidationError


class InputError(ValueError):
    """Bad input. The message is one line: the location, the cause and any remedy."""


def describe(error: "ValidationError") -> str:
    """Describe a validation's first error on one line, without quoting the input."""
    first = error.errors(include_input=False, include_url=False)[0]
    location = "".join(
        f"[{step}]" if isinstance(step, int) else f".{step}" for step in first["loc"]
    )
    cause = first["msg"].removeprefix("Value error, ")
    if first["type"] in ("model_type", "dataclass_type"):  # pydantic would name a class of ours
        cause = "Input should be an object"
    return f"{location.lstrip('.')}: {cause}" if location else cause
