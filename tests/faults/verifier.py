"""Judging a run from its topics alone: is the output what one undisturbed worker makes?"""

import math
from collections import Counter, defaultdict
from dataclasses import dataclass, replace

from sayline.worker.handlers import KINDS
from sayline.worker.loop import Worker
from sayline.worker.settings import HandlerSettings
from sayline.worker.transport import GROUP, Record
from sayline_schemas.streams import is_open
from tests.faults.kcat import read_committed
from tests.worker.memory import MemoryBroker, MemoryTransport


@dataclass(frozen=True, slots=True)
class Output:
    """An answer or a dead letter. Two are equal only if every byte is."""

    topic: str
    key: bytes | None
    value: bytes
    headers: str = ""


@dataclass(frozen=True)
class Errors:
    """Counts of outputs. A stream that never ended counts as lost, for the words that it holds."""

    lost: int = 0
    repeated: int = 0
    wrong: int = 0
    out_of_order: int = 0


@dataclass(frozen=True)
class Verdict:
    inputs: int
    answers: int
    dead_letters: int
    errors: Errors


def verify(servers, group, topics, kind, model, client=None):
    inputs = [
        each
        for each in read_committed(servers, topics.input)
        if f"{GROUP}=" not in each.headers or f"{GROUP}={group}," in each.headers
    ]
    if client == "librdkafka":  # as the manual says, one name that is not UTF-8 hides all headers
        inputs = [replace(e, headers="") if "\ufffd" in e.headers else e for e in inputs]
    expected, open_streams = _in_process(inputs, topics, kind, model)
    answers, letters = (
        [
            Output(topic, each.key, each.value or b"", each.headers)
            for each in read_committed(servers, topic)
        ]
        for topic in (topics.output, topics.dead_letters)
    )
    errors = compare(expected, answers + letters)
    errors = replace(errors, lost=errors.lost + open_streams)
    return Verdict(len(inputs), len(answers), len(letters), errors)


def compare(expected, found):
    missing, surplus = Counter(expected) - Counter(found), Counter(found) - Counter(expected)
    known = set(expected)
    repeated = sum(count for output, count in surplus.items() if output in known)
    shared = Counter(expected) - missing
    due, came = _by_session(expected, shared), _by_session(found, shared)
    moved = sum(a != b for each in due for a, b in zip(due[each], came[each], strict=True))
    return Errors(missing.total(), repeated, surplus.total() - repeated, moved)


def _by_session(outputs, counts):
    """Each session's outputs in order, each only the first `counts` times that it comes."""
    sessions, left = defaultdict(list), counts.copy()
    for output in outputs:
        if output.key is not None and left[output]:  # without a key, no order is promised
            left[output] -= 1
            sessions[output.topic, output.key].append(output)
    return sessions


class _InPlace(MemoryTransport):
    """Gives each record the place that it has in Kafka, which its dead letter must name."""

    def __init__(self, broker, topic, inputs):
        super().__init__(broker, topic, "verifier")
        self._places = inputs

    def receive(self, linger=0):
        pairs = ((each, self._places[each.offset]) for each in super().receive())
        return [replace(each, partition=at.partition, offset=at.offset) for each, at in pairs]

    def put_back(self, rest):
        self._position -= len(rest)


def _in_process(inputs, topics, kind, model):
    """The outputs that are due, and the count of streams left open. Flushes are in the input."""
    broker = MemoryBroker()
    broker.write(
        Record(topics.input, each.key, each.value or b"", _split(each.headers)) for each in inputs
    )
    handler = KINDS[kind].load(HandlerSettings(models=(model,)))
    transport = _InPlace(broker, topics.input, inputs)
    worker = Worker(handler, topics.output, topics.dead_letters, flush_after=math.inf)
    worker.run(transport, until=transport.is_caught_up)
    records = broker.topics[topics.output] + broker.topics[topics.dead_letters]
    outputs = [Output(each.topic, each.key, each.value, _join(each.headers)) for each in records]
    return outputs, sum(map(is_open, transport.states.values()))


def _split(headers):
    pairs = (header.split("=", 1) for header in headers.split(",") if header)
    return tuple((name, value.encode()) for name, value in pairs)


def _join(headers):
    return ",".join(f"{name}={value.decode(errors='replace')}" for name, value in headers)
