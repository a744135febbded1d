"""Choosing, renaming and multiplying the sessions of a recording."""

import json
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from sayline.replay.fields import fields_of
from sayline.worker.dead_letters_dead_letters import session_of
from sayline.worker.handlers import default_seed
from sayline.worker.handlers_kinds import KINDS
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import pack
from sayline_schemas.errors import InputError


def only(entries: Iterable[Received], sessions: Collection[str]) -> Iterator[Received]:
    """The messages of these sessions or, with none named, of all. Each must be there."""
    unseen = set(sessions)
    for entry in entries:
        if not sessions:
            yield entry
        elif (session := session_of(entry.record)) in sessions:
            unseen.discard(session)
            yield entry
    if unseen:
        raise InputError(f"--session {min(unseen)}: the recording has no such session")


def multiplied(entries: Iterable[Received], copies: int) -> Iterator[Received]:
    """Each message, and straight after it its copies, in the sessions `ID~2` and so on."""
    for entry in entries:
        yield entry
        for number in range(2, copies + 1):
            yield renamed(entry, f"{{}}~{number}".format)


def renamed(entry: Received, rename: Callable[[str], str]) -> Received:
    """The same message in another session. An act gets the seed that keeps its wording."""
    record = entry.record
    if record.key:
        key = rename(record.key.decode(errors="surrogateescape"))
        record = replace(record, key=key.encode(errors="surrogateescape"))
    return replace(entry, record=replace(record, value=_renamed_value(record, rename)))


def _renamed_value(record: Record, rename: Callable[[str], str]) -> bytes:
    fields = fields_of(record.value)
    session = fields.get("session")
    if not session or not isinstance(session, str):
        return record.value  # it names no session, so no caller could be answered
    fields["session"] = rename(session)
    if record.topic == KINDS["nlg"].input_topic and fields.get("seed") is None:
        with suppress(UnicodeEncodeError, TypeError):  # a bad request needs no seed
            fields["seed"] = default_seed(session, fields.get("turn", 0))
    return _packed_somehow(fields)


def _packed_somehow(fields: dict[str, Any]) -> bytes:
    """A bad message must be renamed too. JSON may hold what msgpack cannot."""
    try:
        return pack(fields)
    except InputError:
        return json.dumps(fields).encode()
