"""Replaying a recording in process, through the workers' own processor.

Before that, its sessions can be chosen, multiplied, or held to their recorded pace. Everything
goes a little at a time, so that memory stays flat.
"""

import json
import time
from collections import Counter, deque
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import structlog

from sayline.replay.recording import fields_of
from sayline.worker.batch import BatchProcessor, OutputTopic
from sayline.worker.dead_letters import notes_on, session_of
from sayline.worker.handlers import DEAD_LETTER_TOPIC, KINDS, Kind, default_seed
from sayline.worker.processor import Handler
from sayline.worker.settings import DEFAULT_MAX_BATCH
from sayline.worker.transport import Received, Record
from sayline_schemas.codec import pack
from sayline_schemas.errors import InputError
from sayline_schemas.streams import is_open

MAX_SILENCE_SECONDS = 60

log = structlog.get_logger()


def requests_of(entries: Iterable[Received]) -> Iterator[Received]:
    """Return the messages that came from outside, which no worker wrote in answer to another."""
    inputs = {kind.input_topic for kind in KINDS.values()}
    topics = inputs - {kind.output_topic for kind in KINDS.values()}
    return (entry for entry in entries if entry.record.topic in topics)


def answerable(entries: Iterable[Received], kinds: Collection[str]) -> Iterator[Received]:
    """Leave out what other kinds of worker wrote, since a replay without them cannot match it."""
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
    states: dict[str, dict[str, bytes]] = {name: {} for name in handlers}
    offsets, requests = Counter[str](), iter(requests)
    while entries := list(islice(requests, at_a_time)):
        for name, handler in handlers.items():
            entries = list(_with_effects(entries, KINDS[name], handler, states[name]))
        for entry in entries:
            yield Received(entry.record, 0, offsets[entry.record.topic], entry.time)
            offsets[entry.record.topic] += 1
    if count := sum(is_open(each) for its in states.values() for each in its.values()):
        log.warning("streams are still open at the end, and hold their last words", streams=count)


def _with_effects(
    entries: Sequence[Received], kind: Kind, handler: Handler[Any], states: dict[str, bytes]
) -> Iterator[Received]:
    """Yield the entries, and after each one for this kind of worker, the records that it causes.

    An answer's time is its request's, plus its share of the processing.
    """
    output, dead_letters = OutputTopic(kind.output_topic), OutputTopic(DEAD_LETTER_TOPIC)
    processor = BatchProcessor(handler, output, dead_letters)
    records = (entry.record for entry in entries if entry.record.topic == kind.input_topic)
    batch = [Received(record, 0, offset) for offset, record in enumerate(records)]
    effects: deque[tuple[Sequence[Record], float]] = deque()
    while len(effects) < len(batch):
        began = time.monotonic()
        handled, result = processor.process(batch[len(effects) :], states)
        seconds = (time.monotonic() - began) / len(handled)
        effects.extend((each.records, seconds) for each in handled)
        for session, state in result.states.items():
            if state is None:
                del states[session]
            else:
                states[session] = state
    for entry in entries:
        yield entry
        if entry.record.topic == kind.input_topic:
            caused, seconds = effects.popleft()
            yield from (Received(record, 0, 0, entry.time + seconds) for record in caused)


def paced(entries: Iterable[Received], speed: float) -> Iterator[Received]:
    """Yield each entry when it is due, by one schedule: a late one delays no other.

    A silence of the whole recording, such as the night between two calls, is cut to a minute.
    """
    due, latest = time.monotonic(), None
    for entry in entries:
        if latest is None:
            due, latest = time.monotonic(), entry.time
        due += min(max(0, entry.time - latest), MAX_SILENCE_SECONDS) / speed
        latest = max(latest, entry.time)
        time.sleep(max(0, due - time.monotonic()))
        yield entry


def only(entries: Iterable[Received], sessions: Collection[str]) -> Iterator[Received]:
    """Yield the messages of these sessions, or of all. Raise if a named one is not there."""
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
    """Yield each message, and straight after it its copies, in the sessions `ID~2` and so on."""
    for entry in entries:
        yield entry
        for number in range(2, copies + 1):
            yield renamed(entry, f"{{}}~{number}".format)


def renamed(entry: Received, rename: Callable[[str], str]) -> Received:
    """Return the message under another session id. An act gets a seed that keeps its wording."""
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
    """Encode as msgpack or, if a bad message holds what that cannot, as JSON."""
    try:
        return pack(fields)
    except InputError:
        return json.dumps(fields).encode()
