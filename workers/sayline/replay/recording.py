"""Recordings on disk: a header line, then a line for each message, compressed or not."""

import bz2
import gzip
import lzma
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path

import structlog
from pydantic import ValidationError

from sayline.files import OPENERS
from sayline.formats.places import located
from sayline.replay.lines import HEADER, check_header, entry_of, line_of
from sayline.worker.transport import Received
from sayline_schemas.errors import InputError

MAX_LINE_BYTES = 100_000_000
SAVE_BYTES = 2**20
SAVE_SECONDS = 1

_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, compresslevel=6),
    ".xz": partial(lzma.compress, preset=1),
    ".bz2": bz2.compress,
}

log = structlog.get_logger()


class RecordingWriter:
    """Saves in whole archives, one after another, so that a crash spoils only the last."""

    def __init__(self, path: Path) -> None:
        self._compress = _COMPRESSORS.get(path.suffix.lower(), bytes)
        self._unsaved = bytearray(HEADER)
        try:
            self._file = path.open("wb")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; choose another file") from None
        self.save()

    def write(self, received: Received) -> None:
        self._unsaved += line_of(received)
        if len(self._unsaved) > SAVE_BYTES or time.monotonic() - self._saved_at > SAVE_SECONDS:
            self.save()

    def save(self) -> None:
        if self._unsaved:
            self._file.write(self._compress(bytes(self._unsaved)))
            self._file.flush()
        self._unsaved, self._saved_at = bytearray(), time.monotonic()

    def close(self) -> None:
        with self._file:
            self.save()


def saving(entries: Iterable[Received], path: Path) -> Iterator[Received]:
    """Pass the entries on, and keep them as a recording. An older file gives way at the end."""
    older = path.resolve() if path.is_file() else None
    draft = older.with_name(f"unfinished-{path.name}") if older else path
    with closing(RecordingWriter(draft)) as writer:
        for entry in entries:
            writer.write(entry)
            yield entry
    if older:
        draft.replace(older)


def is_blank(path: Path) -> bool:
    """Whether nothing would be lost with this file: it has at most a recording's header."""
    if not path.is_file():
        return True
    try:
        return [*islice(_lines(path), 2)] in ([], [HEADER])
    except InputError:
        return False


def read_recording(path: Path) -> Iterator[Received]:
    """Yield a recording's messages. One that was cut short opens up to its last whole line."""
    lines = ((number, line) for number, line in enumerate(_lines(path), 1) if line.strip())
    number, header = next(lines, (1, b""))
    with located(path, f"line {number}"):
        check_header(header)
    for number, line in lines:
        with located(path, f"line {number}"):
            try:
                entry = entry_of(line)
            except (InputError, ValidationError):
                if line.endswith(b"\n"):
                    raise
                _warn_of_cut(path)
                return
        yield entry


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with OPENERS.get(path.suffix.lower(), Path.open)(path, "rb") as file:
            while line := file.readline(MAX_LINE_BYTES):
                if len(line) == MAX_LINE_BYTES:
                    raise InputError(f"{path}: a line of {MAX_LINE_BYTES:,} bytes is no message")
                yield line
    except EOFError:
        _warn_of_cut(path)
    except (gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        if r"(b'\x1f')" not in str(error):  # gzip's word for a cut after an archive's first byte
            raise InputError(f"{path}: the archive is damaged; copy it again") from None
        _warn_of_cut(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _warn_of_cut(path: Path) -> None:
    log.warning("the recording was cut short; read up to its last whole line", file=str(path))
