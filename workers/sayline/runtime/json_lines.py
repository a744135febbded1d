"""Records from and to JSON lines, for people."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from sayline.files import name_of, read_lines
from sayline.runtime.failures import notes_on
from sayline.runtime.transport import Record
from sayline_schemas.codec import Encoding, pack, unpack, validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Message


def read_records(path: Path, topic: str, encoding: Encoding) -> Iterator[Record]:
    """Key each line's object by its session. The rest is for the topic's reader to judge."""
    for number, line in enumerate(read_lines(path), start=1):
        if not line.strip():
            continue
        try:
            fields = unpack(line.encode())
            session = validate(Message, {"session": fields.get("session")}).session
            yield Record(topic, session.encode(), pack(fields, encoding))
        except InputError as error:
            raise InputError(
                f'{name_of(path)}, line {number}: {error}; give one {{"session": ...}} a line'
            ) from None


def json_line(record: Record, **more_notes: str) -> str:
    """A record's message or, for a dead letter, its place and failure around the message."""
    notes = more_notes | notes_on(record)

    def line(message: dict[str, Any]) -> str:
        return pack({**notes, "message": message} if notes else message, "json").decode()

    with suppress(InputError):
        return line(unpack(record.value))
    return line({"undecodable": record.value.decode(errors="backslashreplace")})
