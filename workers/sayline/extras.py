"""Saying what to install when an optional package is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from sayline_schemas.errors import InputError


@contextmanager
def needing(extras: str) -> Iterator[None]:
    """Wrap the imports that need a package of these extras, such as `training,translation`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}; in Sayline's folder, run: pip install -e '.[{extras}]'"
        ) from None
