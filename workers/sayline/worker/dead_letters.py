"""A message that could not be answered: its reason, its log line and its dead letter."""

import traceback
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import structlog

from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import Headers, Received, Record, RefusedError, trace_fields
from sayline_schemas.codec import pack, unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure

log = structlog.get_logger()

HEADER_PREFIX = "sayline."
MAX_REASON_LENGTH = 1_000
SHORT_REASON = 100


def failure_of(error: Exception) -> Failure:
    """Say why a message failed, for its sender."""
    if not isinstance(error, InputError):
        return Failure(code="internal", message=f"the worker raised {type(error).__name__}")
    code = error.code if isinstance(error, RefusedError) else "invalid"
    # A reason may quote the input, which can be long, and in JSON need not be valid Unicode.
    return Failure(
        code=code, message=str(error)[:MAX_REASON_LENGTH].encode(errors="replace").decode()
    )


def log_failure(received: Received, error: Exception) -> None:
    """Log where and how a message failed. An error's text stays out: it may quote speech."""
    here = log.bind(
        **_place(received), **trace_fields(received.record), code=failure_of(error).code
    )
    if isinstance(error, InputError):
        here.warning("dead letter")
    else:
        frames = traceback.extract_tb(error.__traceback__)
        calls = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in frames]
        here.error("dead letter", error=type(error).__name__, calls=calls)


def dead_letter(
    received: Received, failure: Failure, topic: str, room: int = MAX_RECORD_BYTES
) -> Record:
    """The original record, with its place and its failure in headers."""
    notes = _notes(received, failure.code, failure.message)
    letter = replace(received.record, topic=topic, headers=received.record.headers + notes)
    if letter.size <= room:
        return letter
    # A letter that the broker refused would stop the partition. The headers lead to the original.
    return Record(topic, None, b"", _notes(received, failure.code, failure.message[:SHORT_REASON]))


def notes_on(record: Record) -> dict[str, str]:
    """The place and failure in a dead letter's headers. Other records have none."""
    return {
        name.removeprefix(HEADER_PREFIX): value.decode(errors="replace")
        for name, value in record.headers
        if name.startswith(HEADER_PREFIX)
    }


def _notes(received: Received, code: str, reason: str) -> Headers:
    notes = {**_place(received), "code": code, "reason": reason}
    return tuple((HEADER_PREFIX + name, str(note).encode()) for name, note in notes.items())


def _place(received: Received) -> dict[str, str | int]:
    return {
        "topic": received.record.topic,
        "partition": received.partition,
        "offset": received.offset,
    }


# Dead letters as an operator reads and chooses them.


class Origin(NamedTuple):
    """Where the message that failed was read."""

    topic: str
    partition: int
    offset: int


@dataclass(frozen=True)
class Letter:
    """A record of the dead-letter topic. One that no worker wrote has no `origin`."""

    id: str
    time: float
    record: Record
    origin: Origin | None
    session: str
    code: str
    reason: str

    @classmethod
    def of(cls, received: Received) -> Self:
        notes = notes_on(received.record)
        return cls(
            id=f"{received.partition}:{received.offset}",
            time=received.time,
            record=received.record,
            origin=_origin(notes),
            session=session_of(received.record),
            code=notes.get("code", ""),
            reason=notes.get("reason", ""),
        )

    @property
    def topic(self) -> str:
        """The topic that the message came from."""
        return self.origin.topic if self.origin else ""


@dataclass(frozen=True)
class Selection:
    """The letters that meet every condition given."""

    ids: Collection[str] = ()
    code: str | None = None
    session: str | None = None
    topic: str | None = None

    def among(self, records: Iterable[Received]) -> list[Letter]:
        """The chosen letters, oldest first. An id that picks none is a mistake."""
        letters = sorted(filter(self._takes, map(Letter.of, records)), key=lambda each: each.time)
        if absent := sorted({*self.ids} - {letter.id for letter in letters}):
            raise InputError(
                f"{', '.join(absent)}: no such dead letter; "
                "give a PARTITION:OFFSET that `sayline dead-letters list` shows with these options"
            )
        return letters

    def _takes(self, letter: Letter) -> bool:
        return (
            (not self.ids or letter.id in self.ids)
            and self.code in (None, letter.code)
            and self.session in (None, letter.session)
            and self.topic in (None, letter.topic)
        )


def choices_among(records: Iterable[Received]) -> list[str]:
    """Each code and source topic that the letters have, as `CODE from TOPIC`."""
    letters = map(Letter.of, records)
    return sorted({f"{letter.code} from {letter.topic}" for letter in letters if letter.origin})


def _origin(notes: dict[str, str]) -> Origin | None:
    topic, partition, offset = (notes.get(name, "") for name in Origin._fields)
    if topic and partition.isdecimal() and offset.isdecimal():
        return Origin(topic, int(partition), int(offset))
    return None


def session_of(record: Record) -> str:
    """The message's own word for it or, if that cannot be read, the key's."""
    with suppress(InputError):
        if isinstance(session := unpack(record.value).get("session"), str):
            return session
    return (record.key or b"").decode(errors="backslashreplace")


# A record as a line of JSON, for people.


def json_line(record: Record, **more_notes: str) -> str:
    """A record's message or, for a dead letter, its place and failure around the message."""
    notes = more_notes | notes_on(record)

    def line(message: dict[str, Any]) -> str:
        return pack({**notes, "message": message} if notes else message, "json").decode()

    with suppress(InputError):
        return line(unpack(record.value))
    return line({"undecodable": record.value.decode(errors="backslashreplace")})
