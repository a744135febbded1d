"""Sending dead letters' messages back to their topics, each once.

A retried message names its first place in a header. Sending it and marking it are thus one write,
and its topic is the record of what has been retried.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby

from sayline.kafka.config import Cluster
from sayline.kafka.reader import read_since, record_at
from sayline.kafka.writer import Writer
from sayline.worker.dead_letters import HEADER_PREFIX, Letter, Origin
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import RETRY_OF, Record, TransportError
from sayline_schemas.errors import InputError

CLOCK_SKEW_SECONDS = 3_600  # a letter has a worker's time, and its retry an operator's


@dataclass(frozen=True)
class Attempt:
    """What became of a letter."""

    letter: Letter
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Retry:
    """`expired` and `again` let through the stale letters, and those that were retried before."""

    cluster: Cluster
    expired: bool = False
    again: bool = False
    dry_run: bool = False

    def run(self, letters: Sequence[Letter]) -> Iterator[Attempt]:
        """Send the messages in the order they first had. One that cannot go holds up no other."""
        due: dict[Origin, Letter] = {}
        for letter in letters:
            if letter.origin is None:
                yield Attempt(letter, "failed: its headers do not say where it came from", True)
            elif letter.code == "expired" and not self.expired:
                yield Attempt(letter, "skipped: expired; name its id, or give --code expired")
            elif letter.origin in due:  # at-least-once delivery can repeat a letter
                yield Attempt(letter, f"skipped: the same message as {due[letter.origin].id}")
            else:
                due[letter.origin] = letter
        with closing(Writer(self.cluster)) as writer:
            for topic, origins in groupby(sorted(due), key=lambda origin: origin.topic):
                yield from self._send_all(writer, topic, {each: due[each] for each in origins})

    def _send_all(self, writer: Writer, topic: str, due: dict[Origin, Letter]) -> Iterator[Attempt]:
        try:
            retried = self._marks(topic, since=min(letter.time for letter in due.values()))
        except InputError as error:  # the topic is gone
            yield from (Attempt(letter, f"failed: {error}", True) for letter in due.values())
            return
        for origin, letter in due.items():
            if _mark(origin) in retried and not self.again:
                yield Attempt(letter, "skipped: already retried; --again sends it once more")
            else:
                yield self._send(writer, origin, letter)

    def _marks(self, topic: str, since: float) -> set[bytes]:
        recent = read_since(self.cluster, topic, since - CLOCK_SKEW_SECONDS)
        return {mark for each in recent for name, mark in each.record.headers if name == RETRY_OF}

    def _send(self, writer: Writer, origin: Origin, letter: Letter) -> Attempt:
        was_too_large = letter.record.key is None and not letter.record.value
        original = record_at(self.cluster, *origin) if was_too_large else letter.record
        if original is None:
            return Attempt(letter, f"failed: too large to keep, and gone from {origin.topic}", True)
        if self.dry_run:
            return Attempt(letter, f"would be sent to {origin.topic}")
        record = _marked(original, origin)
        place = (
            origin.partition
            if origin.partition in writer.producer.partitions_for(origin.topic)
            else None
        )
        try:  # to its own partition: its sender may place keys otherwise than we do
            writer.send(record.topic, record.key, record.value, record.headers, place)
            writer.confirm()
        except TransportError as error:
            if record.size <= MAX_RECORD_BYTES:  # the cluster is at fault, and would be again
                raise
            return Attempt(letter, f"failed: {error}", True)
        return Attempt(letter, f"sent to {origin.topic}")


def _marked(original: Record, origin: Origin) -> Record:
    own = [each for each in original.headers if not each[0].startswith((HEADER_PREFIX, RETRY_OF))]
    return replace(original, topic=origin.topic, headers=(*own, (RETRY_OF, _mark(origin))))


def _mark(origin: Origin) -> bytes:
    return f"{origin.partition}:{origin.offset}".encode()
