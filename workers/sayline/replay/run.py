"""Replaying on an in-process broker, a little at a time, so that memory stays flat."""

import math
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import structlog

from sayline.worker.dead_letters import notes_on
from sayline.worker.handlers_kinds import DEAD_LETTER_TOPIC, KINDS
from sayline.worker.loop import Worker
from sayline.worker.memory import MemoryBroker, MemoryTransport
from sayline.worker.processor import Outcome
from sayline.worker.processor_handler import Handler
from sayline.worker.settings import DEFAULT_MAX_BATCH
from sayline.worker.transport import Received, Record
from sayline_schemas.streams import is_open

log = structlog.get_logger()


def requests_of(entries: Iterable[Received]) -> Iterator[Received]:
    """What came from outside: the messages that no worker wrote in answer to another."""
    inputs = {kind.input_topic for kind in KINDS.values()}
    topics = inputs - {kind.output_topic for kind in KINDS.values()}
    return (entry for entry in entries if entry.record.topic in topics)


def answerable(entries: Iterable[Received], kinds: Collection[str]) -> Iterator[Received]:
    """Leave out what the other kinds of worker wrote, since a replay without them cannot."""
    others = [kind for name, kind in KINDS.items() if name not in kinds]
    reads, writes = {kind.input_topic for kind in others}, {kind.output_topic for kind in others}
    for entry in entries:
        if entry.record.topic not in writes and notes_on(entry.record).get("topic") not in reads:
            yield entry


def replay(
    requests: Iterable[Received],
    handlers: Mapping[str, Handler[Any]],
    at_a_time: int = DEFAULT_MAX_BATCH,
) -> Iterator[Received]:
    """Yield each request, and after it all that it causes. `handlers` are by kind.

    Only the requests decide the outcome: no stream is flushed for being idle.
    """
    broker, offsets, requests = MemoryBroker(), Counter[str](), iter(requests)
    while entries := list(islice(requests, at_a_time)):
        for name, handler in handlers.items():
            entries = list(_with_effects(entries, name, handler, broker))
        for entry in entries:
            yield Received(entry.record, 0, offsets[entry.record.topic], entry.time)
            offsets[entry.record.topic] += 1
        broker.forget()
    if count := sum(is_open(each) for its in broker.states.values() for each in its.values()):
        log.warning("streams are still open at the end, and hold their last words", streams=count)


def _with_effects(
    entries: Sequence[Received], name: str, handler: Handler[Any], broker: MemoryBroker
) -> Iterator[Received]:
    """Run one kind of worker. An answer's time is its request's, plus its share of the handling."""
    kind = KINDS[name]
    effects: list[tuple[Sequence[Record], float]] = []

    def observe(outcomes: Sequence[Outcome], seconds: float) -> None:
        effects.extend((outcome.records, seconds / len(outcomes)) for outcome in outcomes)

    if not broker.topics[kind.input_topic]:  # or else an earlier worker has written them there
        broker.write(entry.record for entry in entries if entry.record.topic == kind.input_topic)
    worker = Worker(
        handler, kind.output_topic, DEAD_LETTER_TOPIC, flush_after=math.inf, observe=observe
    )
    with closing(MemoryTransport(broker, kind.input_topic, group=name)) as transport:
        worker.run(transport, transport.drained)
    in_order = iter(effects)
    for entry in entries:
        yield entry
        if entry.record.topic == kind.input_topic:
            records, seconds = next(in_order)
            yield from (Received(record, 0, 0, entry.time + seconds) for record in records)
