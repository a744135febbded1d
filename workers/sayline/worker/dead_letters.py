"""Dead letters: writing one for a failed message, and reading and choosing them as an operator."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import Headers, Received, Record
from sayline_schemas.codec import pack, unpack
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure

HEADER_PREFIX = "sayline."
SHORT_REASON_LENGTH = 100


def dead_letter(
    received: Received, failure: Failure, topic: str, max_record_bytes: int = MAX_RECORD_BYTES
) -> Record:
    """Return the original record, with its origin and its failure in headers.

    If that is too large for the topic, return the headers alone. They lead to the original, and a
    letter that the broker refused would stop the partition.
    """
    notes = _notes(received, failure.code, failure.message)
    letter = replace(received.record, topic=topic, headers=received.record.headers + notes)
    if letter.size <= max_record_bytes:
        return letter
    short_notes = _notes(received, failure.code, failure.message[:SHORT_REASON_LENGTH])
    return Record(topic, None, b"", short_notes)


def origin_fields(received: Received) -> dict[str, str | int]:
    """Return where a message was read, for a log line or a dead letter's headers."""
    return Origin(received.record.topic, received.partition, received.offset)._asdict()


def _notes(received: Received, code: str, reason: str) -> Headers:
    notes = {**origin_fields(received), "code": code, "reason": reason}
    return tuple((HEADER_PREFIX + name, str(note).encode()) for name, note in notes.items())


def notes_on(record: Record) -> dict[str, str]:
    """Return the origin and failure in a dead letter's headers. Other records have none."""
    return {
        name.removeprefix(HEADER_PREFIX): value.decode(errors="replace")
        for name, value in record.headers
        if name.startswith(HEADER_PREFIX)
    }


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
    """Conditions on dead letters. A letter is chosen if it meets every one that is given."""

    ids: Collection[str] = ()
    code: str | None = None
    session: str | None = None
    topic: str | None = None

    def among(self, records: Iterable[Received]) -> list[Letter]:
        """Return the chosen letters, oldest first. Raise if one of the `ids` matches none."""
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
    """Return each code and source topic that the letters have, as `CODE from TOPIC`."""
    letters = map(Letter.of, records)
    return sorted({f"{letter.code} from {letter.topic}" for letter in letters if letter.origin})


def _origin(notes: dict[str, str]) -> Origin | None:
    topic, partition, offset = (notes.get(name, "") for name in Origin._fields)
    if topic and partition.isdecimal() and offset.isdecimal():
        return Origin(topic, int(partition), int(offset))
    return None


def session_of(record: Record) -> str:
    """Return the message's session or, if that cannot be read, the record's key."""
    with suppress(InputError):
        if isinstance(session := unpack(record.value).get("session"), str):
            return session
    return (record.key or b"").decode(errors="backslashreplace")


def json_line(record: Record, **more_notes: str) -> str:
    """Return a record's message as JSON. A dead letter's is wrapped in its origin and failure."""
    notes = more_notes | notes_on(record)

    def line(message: dict[str, Any]) -> str:
        return pack({**notes, "message": message} if notes else message, "json").decode()

    with suppress(InputError):
        return line(unpack(record.value))
    return line({"undecodable": record.value.decode(errors="backslashreplace")})
