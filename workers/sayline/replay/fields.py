"""Looking into recorded messages, which need not be valid."""

from typing import Any

from sayline_schemas.codec import unpack
from sayline_schemas.errors import InputError


def fields_of(value: bytes) -> dict[str, Any]:
    """A message's fields, or none if it cannot be read."""
    try:
        return unpack(value)
    except InputError:
        return {}
