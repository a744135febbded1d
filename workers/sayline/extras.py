"""Saying what to install when an optional package is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from sayline_schemas.errors import InputError


@contextmanager
def needing(extras: str) -> Iterator[None]:
    """Turn a failed import in the block into an error that says which extras to install.

    `extras` is written as pip takes it, such as `training,translation`.
    """
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}; in Sayline's folder, run: pip install -e '.[{extras}]'"
        ) from None
