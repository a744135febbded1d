"""Sending requests to running workers at a fixed rate, and timing their answers.

The rate stays the same whether or not the workers keep up.
"""

import math
import secrets
import time
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import closing
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path
from threading import Event
from typing import Any, Protocol

import numpy as np

from sayline.kafka.clients import Producer
from sayline.kafka.config import Cluster
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.kafka.reader import open_consumer_at_end, poll
from sayline.replay.demo import RECORDING
from sayline.replay.record import name_in_cluster
from sayline.replay.recording import fields_of, read_recording
from sayline.worker.dead_letters import notes_on
from sayline.worker.handlers import DEAD_LETTER_TOPIC, Kind
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import pack
from sayline_schemas.errors import InputError

_MAX_REQUESTS = 10_000  # to take from a recording, since all are held in memory
Request = dict[str, Any]
"""A message's fields. They are not validated, so that the load can hold what a recording did."""


class Wire(Protocol):
    """A connection to the workers. One thread writes while another receives."""

    def write(self, records: Iterable[Record]) -> object:
        """Send each record as it comes, and return once the broker has them all."""

    def receive(self) -> Sequence[Record]:
        """Return the new answers and dead letters, waiting only a moment if there are none."""


class Tally:
    """The answers to `sent` messages, which are due at `rate` a second. Times are in seconds."""

    def __init__(self, sent: int, rate: float) -> None:
        self.sent, self.rate, self.began = sent, rate, time.monotonic()
        self.latencies = array("d")
        self.errors = 0
        self.most_late = 0.0  # the sender's worst delay; if large, the sender was the bottleneck
        self._due: dict[bytes | None, float] = {}
        self._answered_at = self.began

    def expect(self, request: Record, due: float, now: float) -> None:
        """Note that a request which was due at `due` is being sent now."""
        self._due[request.key] = due
        self.most_late = max(self.most_late, now - due)

    def hear(self, answer: Record, now: float) -> None:
        """Count an answer. Ignore it if it is a repeat, or answers somebody else's request."""
        if (due := self._due.pop(answer.key, None)) is None:
            return
        if notes_on(answer) or "error" in fields_of(answer.value):
            self.errors += 1
        else:
            self.latencies.append(now - due)
            self._answered_at = now

    @property
    def unanswered(self) -> int:
        return self.sent - len(self.latencies) - self.errors

    @property
    def throughput(self) -> float:
        """Good answers a second, until the schedule ends or the last one comes, if later."""
        return len(self.latencies) / max(self.sent / self.rate, self._answered_at - self.began)

    def percentile(self, percent: float) -> float:
        """Return a percentile of latency. A message with no good answer counts as infinite."""
        rank = math.ceil(self.sent * percent / 100)
        return float(np.sort(self.latencies)[rank - 1]) if rank <= len(self.latencies) else math.inf


@dataclass(frozen=True)
class Load:
    """Sends `requests` in turn, each in a new session, whose id starts with `bench-`.

    It stops waiting for answers once a span of `patience` seconds has brought none.
    """

    wire: Wire
    topic: str
    requests: Sequence[Request]
    patience: float

    def warm_up(self) -> None:
        """Send one message and require an answer, so that no load piles up in an unread topic."""
        if self.run(rate=1, seconds=1).unanswered:
            raise InputError(
                f"{self.topic}: no worker answered in {self.patience:g} s;"
                " start one, or raise --timeout"
            )

    def run(self, rate: float, seconds: float) -> Tally:
        """Send the load. Latency counts from when a message was due, so our own stalls count."""
        tally, given_up = Tally(max(1, round(rate * seconds)), rate), Event()
        with ThreadPoolExecutor(1) as pool:
            listening = pool.submit(self._listen, tally, given_up)
            try:
                self.wire.write(self._when_due(tally))
                self._wait(listening, tally)
            finally:
                given_up.set()
        listening.result()
        return tally

    def _when_due(self, tally: Tally) -> Iterator[Record]:
        run = secrets.token_hex(4)
        for number, request in zip(range(tally.sent), cycle(self.requests)):
            session = f"bench-{run}/{number}"
            record = Record(self.topic, session.encode(), pack(request | {"session": session}))
            due = tally.began + number / tally.rate
            time.sleep(max(0, due - time.monotonic()))
            tally.expect(record, due, time.monotonic())
            yield record

    def _listen(self, tally: Tally, given_up: Event) -> None:
        while tally.unanswered and not given_up.is_set():
            records, now = self.wire.receive(), time.monotonic()
            for record in records:
                tally.hear(record, now)

    def _wait(self, listening: Future[None], tally: Tally) -> None:
        """Wait until all is answered, or until `patience` seconds bring no answer."""
        before = None
        while not listening.done() and tally.unanswered != before:
            before = tally.unanswered
            wait([listening], self.patience)


def lone_requests(entries: Iterable[Received], topic: str) -> Iterator[Request]:
    """Yield a topic's messages, taken out of their streams so that each gets one answer."""
    for entry in entries:
        fields = fields_of(entry.record.value) if entry.record.topic == topic else {}
        if fields and not fields.get("partial") and fields.get("flush") is None:
            # A new session with a high `seq` would make the worker look for its stream. And a
            # consumer may use `meta` to route the answer to a live call.
            yield {name: its for name, its in fields.items() if name not in ("more", "seq", "meta")}


def requests_for(kind: Kind, recording: Path | None) -> list[Request]:
    """Return the first requests of a recording or, with none, the demo's."""
    entries = read_recording(recording or RECORDING)
    if requests := list(islice(lone_requests(entries, kind.input_topic), _MAX_REQUESTS)):
        return requests
    raise InputError(
        f"{recording or 'the demo'}: it has nothing on {kind.input_topic};"
        " give a recording that has, with --from"
    )


def measure(
    cluster: Cluster,
    topics: Mapping[str, str],
    kind: Kind,
    requests: Sequence[Request],
    *,
    rate: float,
    seconds: float,
    patience: float,
) -> Tally:
    """Load a cluster's workers of one kind. `topics` maps default names to the cluster's."""
    wanted = kind.input_topic, kind.output_topic, DEAD_LETTER_TOPIC
    request_topic, *answer_topics = (name_in_cluster(topic, topics) for topic in wanted)
    with (
        closing(open_consumer_at_end(cluster, answer_topics)) as consumer,
        closing(KafkaPythonProducer(cluster)) as writer,
    ):
        load = Load(_KafkaWire(writer, consumer), request_topic, requests, patience)
        load.warm_up()
        return load.run(rate, seconds)


@dataclass(frozen=True)
class _KafkaWire:
    writer: Producer
    consumer: Any

    def write(self, records: Iterable[Record]) -> int:
        return self.writer.write(records)

    def receive(self) -> list[Record]:
        return [received.record for received in poll(self.consumer)]
