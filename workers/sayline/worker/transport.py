"""What the worker loop needs of a broker."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from sayline_schemas.codec import Encoding, encode
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Message

# Refusing a message, with a code that programs can act on.


class RefusedError(InputError):
    """Bad input with a failure code of its own. Any other `InputError` has the code `invalid`."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


Headers = tuple[tuple[str, bytes], ...]

_HEADER_FRAMING = 6


@dataclass(frozen=True, slots=True)
class Record:
    """A message as bytes, and the topic that it belongs on."""

    topic: str
    key: bytes | None
    value: bytes
    headers: Headers = ()

    @property
    def size(self) -> int:
        """Its bytes, to set against the room in a topic."""
        headers = sum(len(n.encode()) + len(value) + _HEADER_FRAMING for n, value in self.headers)
        return len(self.key or b"") + len(self.value) + headers


@dataclass(frozen=True, slots=True)
class Received:
    """A record, its place in its topic, and when it was written, in seconds since 1970.

    `refusal` is the transport's reason, if it has one, why the message may not join a stream.
    `follows_gap` says that a message of its stream, just before it, went astray.
    """

    record: Record
    partition: int
    offset: int
    time: float = 0.0
    refusal: RefusedError | None = None
    follows_gap: bool = False


def record_of(
    message: Message, topic: str, encoding: Encoding = "msgpack", headers: Headers = ()
) -> Record:
    """Key a message by its session, so that the session stays in order on one partition."""
    return Record(topic, message.session.encode(), encode(message, encoding), headers)


class TransportError(Exception):
    """The broker failed us. What was not committed will be received again."""


class UnreachableError(TransportError):
    """No broker answered."""


class NotCommittedError(TransportError):
    """A batch failed, and the transport has gone back to the last commit. It can go on."""


class Transport(Protocol):
    """One member of a group that reads one topic. Each batch is received, written, committed.

    All that a batch causes is written in one call, after the handler has finished, so that a
    transport is free to make `write` and `commit` a single transaction.
    """

    @property
    def topic(self) -> str:
        """The topic that it reads."""

    @property
    def states(self) -> Mapping[str, bytes] | None:
        """The streams of this member's partitions, by session, as last committed.

        None if the transport cannot commit states together with offsets.
        """

    def room(self, topic: str) -> int:
        """The size of the largest record that a topic takes."""

    def drained(self) -> bool:
        """Whether, as far as is known, nothing is waiting to be received."""

    def receive(self) -> Sequence[Received]:
        """Take what is waiting, each key in order. If nothing is, give up within a moment."""

    def put_back(self, rest: Sequence[Received]) -> None:
        """Take back the end of the last batch. The commit leaves it out, and it comes next."""

    def write(self, records: Sequence[Record]) -> None:
        """Start the records on their way, each key in order. No commit gets ahead of them."""

    def commit(self, states: Mapping[str, bytes | None]) -> None:
        """Mark all that was received as done and store the states that changed: both, or neither.

        The group's next member starts from there. None deletes a state. A transport without
        states may put the commit off for a moment, but not beyond `close`.
        """

    def close(self) -> None:
        """Leave the group. What was received since the last `commit` will be received again."""


# The headers with which Sayline marks what it writes to an input topic.
#
# None begins with `sayline.`, which marks a dead letter.

RETRY_OF = "sayline-retry-of"
"""On a dead letter's message that was sent again: the PARTITION:OFFSET where it failed."""

IDLE = "sayline-idle"
"""On a worker's flush: END for a silent stream, or FORGET for what is left of an ended one."""
END, FORGET = b"end", b"forget"

GROUP = "sayline-group"
"""On a worker's flush: its consumer group. Other groups pass over the flush."""

OUTPUT = "sayline-output"
"""On a worker's flush: the topic of its answers, so that a recording can tell whose it is."""


def mark_on(record: Record, name: str) -> bytes | None:
    """The value of a header, if the record has it."""
    return dict(record.headers).get(name) if record.headers else None


def is_for_another(record: Record, name: str, ours: str) -> bool:
    """Whether the record has this mark, and with another value than ours."""
    return mark_on(record, name) not in (None, ours.encode())


# W3C trace context, carried from a request to its answers and its log lines.

_TRACEPARENT = re.compile(rb"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_MAX_TRACESTATE = 512  # all that the standard asks a service to pass on


def trace_headers(record: Record) -> Headers:
    """A record's `traceparent` if it is well formed, and with it any `tracestate`."""
    if not record.headers:
        return ()
    headers = dict(record.headers)
    parent, state = headers.get("traceparent", b""), headers.get("tracestate", b"")
    if not _TRACEPARENT.fullmatch(parent):
        return ()
    if not 0 < len(state) <= _MAX_TRACESTATE:
        return (("traceparent", parent),)
    return ("traceparent", parent), ("tracestate", state)


def trace_fields(record: Record) -> dict[str, str]:
    """The same for a log line, less the `tracestate`, which is free text."""
    return {name: value.decode() for name, value in trace_headers(record)[:1]}
