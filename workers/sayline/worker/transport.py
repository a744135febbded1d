"""What the worker loop needs of a broker: records, their headers, and the `Transport` protocol."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from sayline.worker.processor import RefusedError
from sayline_schemas.codec import Encoding, encode
from sayline_schemas.messages import Message

Headers = tuple[tuple[str, bytes], ...]

# Sayline writes these headers to input topics. None begins with `sayline.`, as a dead letter's do.
RETRY_OF = "sayline-retry-of"
"""On a dead letter's message that was sent again: the PARTITION:OFFSET where it failed."""

IDLE = "sayline-idle"
"""On a worker's flush: END for a silent stream, or FORGET for what is left of an ended one."""
END, FORGET = b"end", b"forget"

GROUP = "sayline-group"
"""On a worker's flush: its consumer group. Other groups skip the flush."""

OUTPUT = "sayline-output"
"""On a worker's flush: the topic of its answers, so that a recording can tell whose it is."""

_HEADER_FRAMING = 6
_TRACEPARENT = re.compile(rb"[0-9a-f]{2}-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_MAX_TRACESTATE = 512  # all that the W3C standard asks a service to pass on


@dataclass(frozen=True, slots=True)
class Record:
    """A message as bytes, and the topic that it belongs on."""

    topic: str
    key: bytes | None
    value: bytes
    headers: Headers = ()

    @property
    def size(self) -> int:
        """The bytes that count towards a topic's limit."""
        return len(self.key or b"") + len(self.value) + size_of(self.headers)

    def header(self, name: str) -> bytes | None:
        """Return the value of a header, if the record has it."""
        return dict(self.headers).get(name) if self.headers else None

    def is_for_another(self, header: str, ours: str) -> bool:
        """Whether the record has this header, with another value than ours."""
        return self.header(header) not in (None, ours.encode())

    def trace_headers(self) -> Headers:
        """Return the W3C `traceparent` if it is well formed, and with it any `tracestate`."""
        if not (parent := self.header("traceparent")) or not _TRACEPARENT.fullmatch(parent):
            return ()
        state = self.header("tracestate") or b""
        if not 0 < len(state) <= _MAX_TRACESTATE:
            return (("traceparent", parent),)
        return ("traceparent", parent), ("tracestate", state)

    def trace_fields(self) -> dict[str, str]:
        """Return the `traceparent` for a log line. The `tracestate` is free text, and stays out."""
        return {name: value.decode() for name, value in self.trace_headers()[:1]}


def size_of(headers: Headers) -> int:
    return sum(len(name.encode()) + len(value) + _HEADER_FRAMING for name, value in headers)


def record_of(
    message: Message, topic: str, encoding: Encoding = "msgpack", headers: Headers = ()
) -> Record:
    """Encode a message, keyed by its session so that the session stays on one partition."""
    return Record(topic, message.session.encode(), encode(message, encoding), headers)


@dataclass(frozen=True, slots=True)
class Received:
    """A record that was read, with its partition, offset and timestamp in seconds since 1970.

    The transport may add what it knows of the message's stream: a `refusal` if the message may
    not join it, or `follows_gap` if the message before it went to another partition.
    """

    record: Record
    partition: int
    offset: int
    time: float = 0.0
    refusal: RefusedError | None = None
    follows_gap: bool = False


@dataclass(frozen=True, slots=True)
class BatchResult:
    """All that a batch causes: the records to write, and the streams' new states by session.

    A state of None is deleted. `partitions` says where each stream's new speech came.
    """

    records: Sequence[Record] = ()
    states: Mapping[str, bytes | None] = field(default_factory=dict)
    partitions: Mapping[str, int] = field(default_factory=dict)


class TransportError(Exception):
    """The broker failed. What was not committed will be received again."""


class UnreachableError(TransportError):
    """No broker answered."""


class NotCommittedError(TransportError):
    """A commit failed, and the transport has gone back to the last one. It can still be used."""


class Transport(Protocol):
    """One member of a group that reads one topic. Each batch is received, and then committed."""

    @property
    def topic(self) -> str:
        """The topic that it reads."""

    @property
    def states(self) -> Mapping[str, bytes] | None:
        """The committed streams of this member's partitions, by session.

        It is None if the transport cannot commit states together with offsets.
        """

    def max_record_bytes(self, topic: str) -> int:
        """Return the size of the largest record that a topic takes."""

    def is_caught_up(self) -> bool:
        """Whether, as far as is known, nothing is waiting to be received."""

    def receive(self, linger: float = 0) -> Sequence[Received]:
        """Return what is waiting, each key in order. If nothing is, return within a moment.

        With `linger`, first let messages collect for that many seconds.
        """

    def put_back(self, rest: Sequence[Received]) -> None:
        """Take back the end of the last batch. The commit leaves it out, and it comes next."""

    def commit(self, result: BatchResult) -> None:
        """Write the result, each key in order, and mark all that was received as done.

        Nothing counts as done before its records are safe, and states are stored together with
        that mark. A transport without states may delay the mark, but not beyond `close`.
        """

    def close(self) -> None:
        """Leave the group. What was received since the last `commit` will be received again."""
