"""A message that could not be answered: its reason, its log line and its dead letter."""

import traceback
from dataclasses import replace

import structlog

from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import Headers, Received, Record
from sayline.worker.transport_refusal import RefusedError
from sayline.worker.transport_tracing import trace_fields
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Failure

HEADER_PREFIX = "sayline."
MAX_REASON_LENGTH = 1_000
SHORT_REASON = 100

log = structlog.get_logger()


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
