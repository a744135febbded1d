"""Loading running workers at a fixed rate, whether or not they keep up."""

import secrets
import time
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass
from itertools import cycle
from threading import Event
from typing import Any, Protocol

from sayline.replay.bench_tally import Tally
from sayline.replay.fields import fields_of
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import pack
from sayline_schemas.errors import InputError

Request = dict[str, Any]
"""A message's fields. They are not validated, so that the load can hold what a recording did."""


class Wire(Protocol):
    """A way to the workers and back. One thread writes while another receives."""

    def write(self, records: Iterable[Record]) -> object:
        """Send each record as it comes, and return once the broker has them all."""

    def receive(self) -> Sequence[Record]:
        """Take the new answers and dead letters. If there is none, give up within a moment."""


def lone_requests(entries: Iterable[Received], topic: str) -> Iterator[Request]:
    """A topic's messages, taken out of their streams, so that each gets exactly one answer."""
    for entry in entries:
        fields = fields_of(entry.record.value) if entry.record.topic == topic else {}
        if fields and not fields.get("partial") and fields.get("flush") is None:
            # Without `meta`, which may tell a reader of the answer where a live call is.
            yield {name: value for name, value in fields.items() if name not in ("more", "meta")}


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
        """One message first, lest a whole load pile up in a topic that nobody reads."""
        if self.run(rate=1, seconds=1).unanswered:
            raise InputError(
                f"{self.topic}: no worker answered in {self.patience:g} s;"
                " start one, or raise --timeout"
            )

    def run(self, rate: float, seconds: float) -> Tally:
        """A latency counts from when its message was due, so a stall counts wherever it is."""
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
        before = None
        while not listening.done() and tally.unanswered != before:
            before = tally.unanswered
            wait([listening], self.patience)
