"""Saying what to install when the training extra is missing."""

from collections.abc import Iterator
from contextlib import contextmanager

from sayline_schemas.errors import InputError


@contextmanager
def training_extra(extras: str = "training") -> Iterator[None]:
    """Wrap the imports that need PyTorch, or another package of these extras."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"this needs {error.name}; in Sayline's folder, run: pip install '.[{extras}]'"
        ) from None
