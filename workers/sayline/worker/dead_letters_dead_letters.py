"""Dead letters as an operator reads and chooses them."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple, Self

from sayline.worker.dead_letters import notes_on
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import unpack
from sayline_schemas.errors import InputError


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
