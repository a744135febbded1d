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
from tables import Row, at_most

MEGABYTES, FLAT = 200, 1.2
ACTS, BACKLOG, SESSIONS = 1_000, 2_000, 1_000
OPENING_SECONDS = 5  # of speech in each stream that stays open
WARM, STEADY, STEADY_RATE, TURNS = 100, 400, 40, 5
FLAGS = "--log-level", "warning", "--flush-after", 3_600


@dataclass(frozen=True)
class _Speakers:
    """A worker with open streams, the bytes that it had without them, and chunks yet to come."""

    running: Worker
    empty: float
    backlog: Sequence[Record]
    steady: Sequence[Record]


def rows(plan: Plan) -> Iterator[Row]:
    models = [f"--model={name}" for name in SHIPPED_DOMAINS]
    with broker() as servers:
        with worker("nlg", servers, *FLAGS, *models, on=plan.alone) as running:
            _, after = _served(running, acts(plan.data).records(0, plan.sized(ACTS)))
            yield _memory("An `nlg` worker with all four models, after real acts", after.resident)
        with worker("punctuation", servers, *FLAGS, on=plan.alone) as running:
            yield from _backlogs(running, networks(plan.data), plan)
    yield from _sessions(streams(plan.data), plan)


def _backlogs(running: Worker, traffic: Traffic, plan: Plan) -> Iterator[Row]:
    few = plan.sized(BACKLOG)
    same = replace(traffic, requests=traffic.requests[:few])
    _served(running, same.records(0, few))
    sizes = [few, few, 10 * few, few, few]
    costs = [_cost(running, same.records(0, number)) for number in sizes]
    large, small = costs.pop(2), mean(costs)
    resident = running.reading().resident
    yield _memory(f"A `punctuation` worker, after a backlog of {10 * few:,} networks", resident)
    yield at_most(f"CPU for a network, backlog of {10 * few:,} against {few:,}", large, small, FLAT)


def _sessions(traffic: Traffic, plan: Plan) -> Iterator[Row]:
    """Two workers, each timed on as many chunks as the other, in short turns."""
    few, many = plan.sized(SESSIONS), 10 * plan.sized(SESSIONS)
    with _speaking(traffic, few, plan) as small, _speaking(traffic, many, plan) as large:
        backlog = _in_turns([(each.running, each.backlog) for each in (large, small)])
        some = [(each.running, each.steady[: plan.sized(STEADY)]) for each in (large, small)]
        steady = _in_turns(some, STEADY_RATE)
        full = large.running.reading()
    if full.open_streams != many:
        raise TrialError(f"{full.open_streams:,} streams are open, not {many:,}")
    yield _memory(f"What {many:,} open streams add", full.resident - large.empty)
    sizes = f"{many:,} streams against {few:,}"
    yield at_most(f"CPU for a chunk in a backlog, {sizes}", backlog[0], backlog[1], FLAT)
    measure = f"CPU for a chunk at {STEADY_RATE} a second, {sizes}"
    yield at_most(measure, steady[0], steady[1], FLAT)


@contextmanager
def _speaking(traffic: Traffic, count: int, plan: Plan) -> Iterator[_Speakers]:
    """All streams open, and all but the first few speak again. Those have waited the longest."""
    first, second, third = zip(*(_speech(traffic, n) for n in range(count)), strict=True)
    timed = plan.sized(SESSIONS)
    with broker() as servers, worker("punctuation", servers, *FLAGS, on=plan.alone) as running:
        _, empty = _served(running, traffic.records(0, WARM))
        _served(running, first)
        _served(running, second[timed:])
        yield _Speakers(running, empty.resident, second[:timed], third[:timed])


def _in_turns(
    loads: Sequence[tuple[Worker, Sequence[Record]]], rate: float = math.inf
) -> list[float]:
    """Each worker's CPU seconds for one of its records."""
    costs = [
        [
            _cost(running, part := records[turn::TURNS], len(part) / rate)
            for running, records in loads
        ]
        for turn in range(TURNS)
    ]
    return [mean(its) for its in zip(*costs, strict=True)]


def _speech(traffic: Traffic, number: int) -> Iterator[Record]:
    """An opening, and then two chunks of a second. Streams begin at different words."""
    length = OPENING_SECONDS + 2
    laps, start = divmod(number, len(traffic.requests) - length)
    seconds = traffic.requests[start : start + length]
    chunks = [each.columns or () for each in seconds if isinstance(each, NetworkRequest)]
    opening = tuple(chain(*chunks[:OPENING_SECONDS]))[laps:]
    for seq, columns in enumerate([opening, *chunks[OPENING_SECONDS:]]):
        request = NetworkRequest(session=f"open-{number}", seq=seq, columns=columns, more=True)
        yield record_of(request, KINDS["punctuation"].input_topic)


def _served(
    running: Worker, records: Sequence[Record], seconds: float = 0
) -> tuple[Reading, Reading]:
    before, after = running.offer(records, seconds)
    if after.failed:
        raise TrialError(f"{after.failed:,.0f} messages failed")
    return before, after


def _cost(running: Worker, records: Sequence[Record], seconds: float = 0) -> float:
    before, after = _served(running, records, seconds)
    return (after.cpu - before.cpu) / len(records)


def _memory(measure: str, size: float) -> Row:
    return measure, f"{size / 1e6:.0f} MB", f"At most {MEGABYTES} MB", size / 1e6 <= MEGABYTES
