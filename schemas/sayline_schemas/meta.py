"""`meta`: a sender's own map, which comes back on its answers."""

import math
from collections.abc import Iterable
from typing import Annotated

from pydantic import JsonValue, ValidatorFunctionWrapHandler, WrapValidator

MAX_DEPTH = 255


def _checked(meta: object, _: ValidatorFunctionWrapHandler) -> object:
    """Stop at the first fault, and copy nothing. Pydantic would do neither, at any size."""
    if not isinstance(meta, dict):
        raise ValueError("Input should be a valid dictionary")
    _check_json([meta], 0)
    return meta


def _check_json(values: Iterable[object], depth: int) -> None:
    if depth > MAX_DEPTH:
        raise ValueError(f"it is nested over {MAX_DEPTH} deep")
    for value in values:
        if isinstance(value, dict):
            if value and not all(isinstance(key, str) for key in value):
                raise ValueError("each key must be a string")
            _check_json(value.values(), depth + 1)
        elif isinstance(value, list):
            _check_json(value, depth + 1)
        elif isinstance(value, float):
            if not math.isfinite(value):
                raise ValueError("each number must be finite")
        elif value is not None and not isinstance(value, str | int):
            raise ValueError("it may hold only what JSON can")


Meta = Annotated[dict[str, JsonValue], WrapValidator(_checked)]
