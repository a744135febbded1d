"""Reading users' text and JSON files, compressed or not, with errors that name file and line."""

import bz2
import gzip
import json
import lzma
import os
import re
import stat
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from sayline_schemas.errors import InputError

STDIN = Path("-")
SURROGATE = re.compile(r"[\ud800-\udfff]")
"""Matches the code points that a `str` can hold but UTF-8 cannot encode."""

OPENERS: dict[str, Callable[..., IO[Any]]] = {".gz": gzip.open, ".xz": lzma.open, ".bz2": bz2.open}

_JSON_SEPARATOR = re.compile(r"[\s,]*")


def read_lines(path: Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file without their ends, as they come. `-` is standard input."""
    with _reading(path), _open(path) as file:
        for number, line in enumerate(file, 1):
            if not line.isascii() and SURROGATE.search(line):
                raise InputError(
                    f"{name_of(path)}, line {number}: not UTF-8 text; save it as UTF-8"
                )
            yield line.removesuffix("\n")


def read_bytes(path: Path) -> bytes:
    """Return all that a file holds, decompressed. `-` is standard input."""
    with _reading(path):
        if path == STDIN:
            return sys.stdin.buffer.read()
        with OPENERS.get(path.suffix.lower(), Path.open)(path, "rb") as file:
            content: bytes = file.read()
            return content


def json_values(
    path: Path,
    text: str,
    remedy: str,
    first_line: int = 1,
    *,
    parse_float: Callable[[str], object] = float,
) -> Iterator[tuple[int, object]]:
    """Yield each JSON value in `text`, with the number of the line on which it begins.

    White space or commas may separate the values. `text` is the part of `path` from `first_line`
    on, and `remedy` is the advice to give if it is not valid.
    """
    decoder = json.JSONDecoder(parse_float=parse_float)
    line, start, end = first_line, 0, 0
    while (gap := _JSON_SEPARATOR.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name_of(path)}, line {first_line + error.lineno - 1}: not valid JSON at column "
                f"{error.colno} ({error.msg}); {remedy}"
            ) from None
        except (ValueError, RecursionError):
            raise InputError(
                f"{name_of(path)}, line {line}: JSON nested too deeply, or a number too long"
            ) from None
        yield line, value


def is_live(path: Path) -> bool:
    """Tell whether the input arrives over time, as from a pipe, and is not a regular file."""
    if path == STDIN:
        return not stat.S_ISREG(os.fstat(sys.stdin.fileno()).st_mode)
    return path.exists() and not path.is_file()


def name_of(path: Path) -> str:
    """Return the name of a file for an error message."""
    return "standard input" if path == STDIN else str(path)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    """Turn a failure to read the file into an `InputError` that names it."""
    try:
        yield
    except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error):
        raise InputError(f"{name_of(path)}: the archive is damaged; copy it again") from None
    except OSError as error:
        raise InputError(f"{name_of(path)}: {error.strerror or error}") from None


def _open(path: Path) -> IO[str]:
    """Open a file as text, with each bad byte read as a surrogate.

    A strict decoder would fail on a whole block of lines, so the error could not name the line.
    """
    if path == STDIN:
        return open(
            sys.stdin.fileno(), encoding="utf-8-sig", errors="surrogateescape", closefd=False
        )
    opener = OPENERS.get(path.suffix.lower(), Path.open)
    file: IO[str] = opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape")
    return file
