"""Recordings on disk: a header line, then a JSON line for each message, compressed or not.

A line gives back its record exactly to the byte, and shows the message's fields where it can.
"""

import base64
import bz2
import gzip
import lzma
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Self

import structlog
from pydantic import (
    Base64Bytes,
    BaseModel,
    Field,
    FiniteFloat,
    PlainValidator,
    ValidationError,
    model_validator,
)

from sayline.files import OPENERS
from sayline.formats.reading import located
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import pack, unpack
from sayline_schemas.errors import InputError

log = structlog.get_logger()


_FORMAT_VERSION = 1
_HEADER = b'{"recording":"sayline","v":%d}\n' % _FORMAT_VERSION
_YEAR_9999 = 253_370_764_800
_MAX_LINE_BYTES = 100_000_000
_SAVE_BYTES = 2**20
_SAVE_SECONDS = 1
_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, compresslevel=6),
    ".xz": partial(lzma.compress, preset=1),
    ".bz2": bz2.compress,
}


def read_recording(path: Path) -> Iterator[Received]:
    """Yield a recording's messages. One that was cut short is read to its last whole line."""
    lines = ((number, line) for number, line in enumerate(_lines(path), 1) if line.strip())
    number, header = next(lines, (1, b""))
    with located(path, f"line {number}"):
        _check_header(header)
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


class RecordingWriter:
    """Writes a recording. Each save appends a whole archive, so a crash spoils only the last."""

    def __init__(self, path: Path) -> None:
        self._compress = _COMPRESSORS.get(path.suffix.lower(), bytes)
        self._unsaved = bytearray(_HEADER)
        try:
            self._file = path.open("wb")
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; choose another file") from None
        self.save()

    def write(self, received: Received) -> None:
        self._unsaved += line_of(received)
        if len(self._unsaved) > _SAVE_BYTES or time.monotonic() - self._saved_at > _SAVE_SECONDS:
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
    """Pass the entries on, and save them. An existing file is replaced only at the end."""
    older = path.resolve() if path.is_file() else None
    draft = older.with_name(f"unfinished-{path.name}") if older else path
    with closing(RecordingWriter(draft)) as writer:
        for entry in entries:
            writer.write(entry)
            yield entry
    if older:
        draft.replace(older)


def is_blank(path: Path) -> bool:
    """Whether the file can be overwritten with no loss: it has at most a recording's header."""
    if not path.is_file():
        return True
    try:
        return [*islice(_lines(path), 2)] in ([], [_HEADER])
    except InputError:
        return False


def fields_of(value: bytes) -> dict[str, Any]:
    """Return a message's fields without validating them, or none if it cannot be read."""
    try:
        return unpack(value)
    except InputError:
        return {}


class _Binary(BaseModel):
    base64: Base64Bytes


def _bytes_of(written: object) -> bytes:
    return written.encode() if isinstance(written, str) else _Binary.model_validate(written).base64


_Bytes = Annotated[bytes, PlainValidator(_bytes_of)]


class _Entry(BaseModel):
    topic: str
    partition: int = 0
    offset: int = 0
    time: Annotated[FiniteFloat, Field(gt=-_YEAR_9999, lt=_YEAR_9999)] = 0
    key: _Bytes | None = None
    headers: tuple[tuple[str, _Bytes], ...] = ()
    message: dict[str, Any] | None = None
    value: _Bytes | None = None

    @model_validator(mode="after")
    def _holds_one_thing(self) -> Self:
        if (self.message is None) == (self.value is None):
            raise ValueError("give exactly one of message and value")
        return self


def _check_header(line: bytes) -> None:
    fields = fields_of(line)
    if fields.get("recording") != "sayline":
        raise InputError("not a recording; make one with `sayline record` or `sayline import`")
    if (version := fields.get("v")) != _FORMAT_VERSION:
        raise InputError(
            f"this Sayline reads format {_FORMAT_VERSION}, not {version!r}; upgrade it"
        )


def line_of(received: Received) -> bytes:
    """Return a record's line. It shows the fields if they pack back to the very same bytes."""
    record = received.record
    entry = {
        "topic": record.topic,
        "partition": received.partition,
        "offset": received.offset,
        "time": round(received.time, 6),
        "key": None if record.key is None else _text_or_base64(record.key),
    }
    if record.headers:
        entry["headers"] = [[name, _text_or_base64(value)] for name, value in record.headers]
    with suppress(InputError):
        if pack(message := unpack(record.value)) == record.value:
            return pack({**entry, "message": message}, "json") + b"\n"
    return pack({**entry, "value": _text_or_base64(record.value)}, "json") + b"\n"


def entry_of(line: bytes) -> Received:
    entry = _Entry.model_validate(unpack(line))
    value = pack(entry.message or {}) if entry.value is None else entry.value
    record = Record(entry.topic, entry.key, value, entry.headers)
    return Received(record, entry.partition, entry.offset, entry.time)


def _text_or_base64(value: bytes) -> object:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(value).decode()}


def _lines(path: Path) -> Iterator[bytes]:
    try:
        with OPENERS.get(path.suffix.lower(), Path.open)(path, "rb") as file:
            while line := file.readline(_MAX_LINE_BYTES):
                if len(line) == _MAX_LINE_BYTES:
                    raise InputError(f"{path}: a line is too long, at {len(line):,} bytes or more")
                yield line
    except EOFError:
        _warn_of_cut(path)
    except (gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
        # gzip reports a bad magic number if the file was cut after an archive's first byte.
        if r"(b'\x1f')" not in str(error):
            raise InputError(f"{path}: the archive is damaged; copy it again") from None
        _warn_of_cut(path)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


def _warn_of_cut(path: Path) -> None:
    log.warning("the recording was cut short; read up to its last whole line", file=str(path))
