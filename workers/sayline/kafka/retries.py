"""Sending dead letters' messages back to their topics, each once.

A retried message has a header with its original partition and offset. So one write both sends it
and marks it as retried, and the topic itself shows what has been retried.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import groupby

from sayline.kafka.clients import Producer
from sayline.kafka.config import Cluster
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.reader import read_since, record_at
from sayline.worker.dead_letters import HEADER_PREFIX, Letter, Origin
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import RETRY_OF, Record, TransportError
from sayline_schemas.errors import InputError

_CLOCK_SKEW_SECONDS = 3_600  # between the worker that wrote a letter and whoever retried it


@dataclass(frozen=True)
class Attempt:
    """What happened to a letter, in words for the user."""

    letter: Letter
    text: str
    failed: bool = False


@dataclass(frozen=True)
class Retry:
    """`expired` also sends expired letters, and `again` those that were retried before."""

    cluster: Cluster
    expired: bool = False
    again: bool = False
    dry_run: bool = False

    def run(self, letters: Sequence[Letter]) -> Iterator[Attempt]:
        """Send the messages in their original order. One that cannot go does not stop the rest."""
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
        with closing(KafkaPythonProducer(self.cluster)) as writer:
            for topic, origins in groupby(sorted(due), key=lambda origin: origin.topic):
                yield from self._send_all(writer, topic, {each: due[each] for each in origins})

    def _send_all(
        self, writer: Producer, topic: str, due: dict[Origin, Letter]
    ) -> Iterator[Attempt]:
        try:
            retried = self._retried_in(topic, since=min(letter.time for letter in due.values()))
        except InputError as error:  # the topic is gone
            yield from (Attempt(letter, f"failed: {error}", True) for letter in due.values())
            return
        for origin, letter in due.items():
            if _mark(origin) in retried and not self.again:
                yield Attempt(letter, "skipped: already retried; --again sends it once more")
            else:
                yield self._send(writer, origin, letter)

    def _retried_in(self, topic: str, since: float) -> set[bytes]:
        """Return the marks of the messages that were sent back to a topic since a time."""
        recent = read_since(self.cluster, topic, since - _CLOCK_SKEW_SECONDS)
        return {mark for each in recent for name, mark in each.record.headers if name == RETRY_OF}

    def _send(self, writer: Producer, origin: Origin, letter: Letter) -> Attempt:
        was_too_large = letter.record.key is None and not letter.record.value
        original = record_at(self.cluster, *origin) if was_too_large else letter.record
        if original is None:
            return Attempt(letter, f"failed: too large to keep, and gone from {origin.topic}", True)
        if self.dry_run:
            return Attempt(letter, f"would be sent to {origin.topic}")
        record = _marked(original, origin)
        # Use its first partition if that still exists, since its sender may hash keys differently.
        partitions = writer.client.partitions_for(origin.topic)
        partition = origin.partition if origin.partition in partitions else None
        try:
            writer.send(record.topic, record.key, record.value, record.headers, partition)
            writer.confirm()
        except TransportError as error:
            if (
                record.size <= MAX_RECORD_BYTES
            ):  # so the cluster failed, and the next would fail too
                raise
            return Attempt(letter, f"failed: {error}", True)
        return Attempt(letter, f"sent to {origin.topic}")


def _marked(original: Record, origin: Origin) -> Record:
    """Return the original message without its dead-letter headers, and marked as a retry."""
    own = [each for each in original.headers if not each[0].startswith((HEADER_PREFIX, RETRY_OF))]
    return replace(original, topic=origin.topic, headers=(*own, (RETRY_OF, _mark(origin))))


def _mark(origin: Origin) -> bytes:
    return f"{origin.partition}:{origin.offset}".encode()
