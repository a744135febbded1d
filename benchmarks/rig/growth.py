"""A worker's memory, and its CPU time for a message as sessions and backlog grow tenfold."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from statistics import mean

from rig.metered import Reading, Traffic, Worker, acts, networks, streams, worker
from rig.processes import Plan, TrialError, broker
from sayline.cli.replay import SHIPPED_DOMAINS
from sayline.worker.handlers import KINDS
from sayline.worker.transport import Record, record_of
from sayline_schemas.messages import NetworkRequest
from tables import Measurement

ACTS, BACKLOG, SESSIONS = 1_000, 2_000, 1_000
OPENING_SECONDS = 5  # of speech in each stream that stays open
WARM, STEADY, STEADY_RATE, TURNS = 100, 400, 40, 5
FLAGS = "--log-level", "warning", "--flush-after", 3_600


@dataclass(frozen=True)
class _OpenStreams:
    """A worker with open streams, its memory before they opened, and their next chunks."""

    running: Worker
    empty_bytes: float
    backlog: Sequence[Record]
    steady: Sequence[Record]


def rows(plan: Plan) -> Iterator[Measurement]:
    models = [f"--model={name}" for name in SHIPPED_DOMAINS]
    with broker() as servers:
        with worker("nlg", servers, *FLAGS, *models, on=plan.alone) as running:
            _, after = _serve(running, acts(plan.data).records(0, plan.sized(ACTS)))
            yield _memory("An `nlg` worker with all four models, after real acts", after.resident)
        with worker("punctuation", servers, *FLAGS, on=plan.alone) as running:
            yield from _backlogs(running, networks(plan.data), plan)
    yield from _sessions(streams(plan.data), plan)


def _backlogs(running: Worker, traffic: Traffic, plan: Plan) -> Iterator[Measurement]:
    few = plan.sized(BACKLOG)
    same = replace(traffic, requests=traffic.requests[:few])
    _serve(running, same.records(0, few))
    sizes = [few, few, 10 * few, few, few]
    costs = [_cpu_per_record(running, same.records(0, number)) for number in sizes]
    large, small = costs.pop(2), mean(costs)
    resident = running.reading().resident
    yield _memory(f"A `punctuation` worker, after a backlog of {10 * few:,} networks", resident)
    yield _ratio(f"CPU for a network, backlog of {10 * few:,} against {few:,}", large, small)


def _sessions(traffic: Traffic, plan: Plan) -> Iterator[Measurement]:
    """Compare a worker with few open streams and one with many, on equally many chunks."""
    few, many = plan.sized(SESSIONS), 10 * plan.sized(SESSIONS)
    with _open_streams(traffic, few, plan) as small, _open_streams(traffic, many, plan) as large:
        backlog = _cpu_in_turns([(each.running, each.backlog) for each in (large, small)])
        some = [(each.running, each.steady[: plan.sized(STEADY)]) for each in (large, small)]
        steady = _cpu_in_turns(some, STEADY_RATE)
        full = large.running.reading()
    if full.open_streams != many:
        raise TrialError(f"{full.open_streams:,} streams are open, not {many:,}")
    yield _memory(f"What {many:,} open streams add", full.resident - large.empty_bytes)
    sizes = f"{many:,} streams against {few:,}"
    yield _ratio(f"CPU for a chunk in a backlog, {sizes}", backlog[0], backlog[1])
    measure = f"CPU for a chunk at {STEADY_RATE} a second, {sizes}"
    yield _ratio(measure, steady[0], steady[1])


@contextmanager
def _open_streams(traffic: Traffic, count: int, plan: Plan) -> Iterator[_OpenStreams]:
    """Start a worker and open `count` streams on it.

    All but the first few then send a second chunk. Those few have waited the longest, and
    their chunks are kept back to be timed.
    """
    first, second, third = zip(*(_speech(traffic, n) for n in range(count)), strict=True)
    timed = plan.sized(SESSIONS)
    with broker() as servers, worker("punctuation", servers, *FLAGS, on=plan.alone) as running:
        _, empty = _serve(running, traffic.records(0, WARM))
        _serve(running, first)
        _serve(running, second[timed:])
        yield _OpenStreams(running, empty.resident, second[:timed], third[:timed])


def _cpu_in_turns(
    loads: Sequence[tuple[Worker, Sequence[Record]]], rate: float = math.inf
) -> list[float]:
    """Return each worker's CPU seconds for a record. They take short turns, to be fair to both."""
    costs = [
        [
            _cpu_per_record(running, part := records[turn::TURNS], len(part) / rate)
            for running, records in loads
        ]
        for turn in range(TURNS)
    ]
    return [mean(its) for its in zip(*costs, strict=True)]


def _speech(traffic: Traffic, number: int) -> Iterator[Record]:
    """Yield a stream's opening and two chunks of a second. Each begins at a different word."""
    length = OPENING_SECONDS + 2
    laps, start = divmod(number, len(traffic.requests) - length)
    seconds = traffic.requests[start : start + length]
    chunks = [each.columns or () for each in seconds if isinstance(each, NetworkRequest)]
    opening = tuple(chain(*chunks[:OPENING_SECONDS]))[laps:]
    for seq, columns in enumerate([opening, *chunks[OPENING_SECONDS:]]):
        request = NetworkRequest(session=f"open-{number}", seq=seq, columns=columns, more=True)
        yield record_of(request, KINDS["punctuation"].input_topic)


def _serve(
    running: Worker, records: Sequence[Record], seconds: float = 0
) -> tuple[Reading, Reading]:
    """Send the records, and return the worker's readings before and after. None may fail."""
    before, after = running.offer(records, seconds)
    if after.failed:
        raise TrialError(f"{after.failed:,.0f} messages failed")
    return before, after


def _cpu_per_record(running: Worker, records: Sequence[Record], seconds: float = 0) -> float:
    before, after = _serve(running, records, seconds)
    return (after.cpu - before.cpu) / len(records)


def _memory(measure: str, size: float) -> Measurement:
    return measure, f"{size / 1e6:.0f} MB"


def _ratio(measure: str, large: float, small: float) -> Measurement:
    """Compare the CPU seconds under the large load with those under the small one."""
    return measure, f"{large / small:.2f} times ({1000 * large:.2f} ms against {1000 * small:.2f})"
