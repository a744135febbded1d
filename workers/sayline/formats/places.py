"""Saying where a segment, or the bad input, comes from."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from sayline.files import STDIN, name_of, read_lines
from sayline_schemas.errors import InputError, describe


def session_of(path: Path) -> str:
    """The session of a file that names none."""
    return "stdin" if path == STDIN else path.name


def recording_of(session: str) -> str:
    """The session without its channel. Channels interleave, but recordings follow each other."""
    return session.rsplit("/", 1)[0]


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """The lines that are not blank, each after its place, such as `line 3`."""
    return numbered(read_lines(path))


def numbered(lines: Iterable[str]) -> Iterator[tuple[str, str]]:
    return ((f"line {number}", line) for number, line in enumerate(lines, 1) if line.strip())


@contextmanager
def located(path: Path, place: str) -> Iterator[None]:
    """Put the file and the place, such as `line 3`, before any complaint raised in the block."""
    try:
        yield
    except (InputError, ValidationError) as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{name_of(path)}, {place}: {cause}") from None
