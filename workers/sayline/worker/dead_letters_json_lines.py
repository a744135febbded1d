"""A record as a line of JSON, for people."""

from contextlib import suppress
from typing import Any

from sayline.worker.dead_letters import notes_on
from sayline.worker.transport import Record
from sayline_schemas.codec import pack, unpack
from sayline_schemas.errors import InputError


def json_line(record: Record, **more_notes: str) -> str:
    """A record's message or, for a dead letter, its place and failure around the message."""
    notes = more_notes | notes_on(record)

    def line(message: dict[str, Any]) -> str:
        return pack({**notes, "message": message} if notes else message, "json").decode()

    with suppress(InputError):
        return line(unpack(record.value))
    return line({"undecodable": record.value.decode(errors="backslashreplace")})
