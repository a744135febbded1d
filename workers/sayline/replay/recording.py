"""Recordings on disk: a header line, then a line for each message, compressed or not."""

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

# Looking into recorded messages, which need not be valid.


def fields_of(value: bytes) -> dict[str, Any]:
    """A message's fields, or none if it cannot be read."""
    try:
        return unpack(value)
    except InputError:
        return {}


# The lines of a recording: readable where they can be, and always exact to the byte.

FORMAT_VERSION = 1
HEADER = b'{"recording":"sayline","v":%d}\n' % FORMAT_VERSION
YEAR_9999 = 253_370_764_800


class _Binary(BaseModel):
    base64: Base64Bytes


def _bytes_of(written: object) -> bytes:
    return written.encode() if isinstance(written, str) else _Binary.model_validate(written).base64


_Bytes = Annotated[bytes, PlainValidator(_bytes_of)]


class _Entry(BaseModel):
    topic: str
    partition: int = 0
    offset: int = 0
    time: Annotated[FiniteFloat, Field(gt=-YEAR_9999, lt=YEAR_9999)] = 0
    key: _Bytes | None = None
    headers: tuple[tuple[str, _Bytes], ...] = ()
    message: dict[str, Any] | None = None
    value: _Bytes | None = None

    @model_validator(mode="after")
    def _holds_one_thing(self) -> Self:
        if (self.message is None) == (self.value is None):
            raise ValueError("give exactly one of message and value")
        return self


def check_header(line: bytes) -> None:
    fields = fields_of(line)
    if fields.get("recording") != "sayline":
        raise InputError("not a recording; make one with `sayline record` or `sayline import`")
    if (version := fields.get("v")) != FORMAT_VERSION:
        raise InputError(f"this Sayline reads format {FORMAT_VERSION}, not {version!r}; upgrade it")


def line_of(received: Received) -> bytes:
    record = received.record
    entry = {
        "topic": record.topic,
        "partition": received.partition,
        "offset": received.offset,
        "time": round(received.time, 6),
        "key": None if record.key is None else _written(record.key),
    }
    if record.headers:
        entry["headers"] = [[name, _written(value)] for name, value in record.headers]
    with suppress(InputError):
        if pack(message := unpack(record.value)) == record.value:
            return pack({**entry, "message": message}, "json") + b"\n"
    return pack({**entry, "value": _written(record.value)}, "json") + b"\n"


def entry_of(line: bytes) -> Received:
    entry = _Entry.model_validate(unpack(line))
    value = pack(entry.message or {}) if entry.value is None else entry.value
    record = Record(entry.topic, entry.key, value, entry.headers)
    return Received(record, entry.partition, entry.offset, entry.time)


def _written(value: bytes) -> object:
    try:
        return value.decode()
    except UnicodeDecodeError:
        return {"base64": base64.b64encode(value).decode()}


MAX_LINE_BYTES = 100_000_000
SAVE_BYTES = 2**20
SAVE_SECONDS = 1

_COMPRESSORS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": partial(gzip.compress, compresslevel=6),
    ".xz": partial(lzma.compress, preset=1),
    ".bz2": bz2.compress,
}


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
