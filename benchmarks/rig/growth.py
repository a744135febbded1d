"""A worker's memory, and its CPU time for a message as sessions and backlog grow tenfold."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from rig.metered import Reading, Worker, worker
from rig.plan import Plan
from rig.processes import TrialError, broker
from rig.tables import Row, at_most
from rig.traffic import Traffic, acts, networks, streams
from sayline.cli.replay import SHIPPED_DOMAINS
from sayline.handlers.kinds import KINDS
from sayline.runtime.transport import Record, record_of
from sayline_schemas.messages import NetworkRequest

MEGABYTES, FLAT = 200, 1.2
ACTS, BACKLOG, SESSIONS = 1_000, 2_000, 1_000
OPENING_SECONDS = 5  # of speech in each stream that stays open
PROBE, STEADY_PROBE, STEADY_RATE = 2_000, 200, 40  # messages in other streams, and their rate
FLAGS = "--log-level", "warning", "--flush-after", 3_600


def rows(plan: Plan) -> Iterator[Row]:
    models = [f"--model={name}" for name in SHIPPED_DOMAINS]
    with broker() as servers:
        with worker("nlg", servers, *FLAGS, *models, on=plan.alone) as running:
            _, after = _served(running, acts(plan.data).records(0, plan.sized(ACTS)))
            yield _memory("An `nlg` worker with all four models, after real acts", after.resident)
        with worker("punctuation", servers, *FLAGS, on=plan.alone) as running:
            yield from _backlogs(running, networks(plan.data), plan)
        # A new process, or the streams would fit in the memory that the backlog had freed.
        with worker("punctuation", servers, *FLAGS, on=plan.alone) as running:
            yield from _sessions(running, streams(plan.data), plan)


def _backlogs(running: Worker, traffic: Traffic, plan: Plan) -> Iterator[Row]:
    few = plan.sized(BACKLOG)
    same = replace(traffic, requests=traffic.requests[:few])
    _served(running, same.records(0, few))
    small, large = (_cost(running, same.records(0, number)) for number in (few, 10 * few))
    resident = running.reading().resident
    yield _memory(f"A `punctuation` worker, after a backlog of {10 * few:,} networks", resident)
    yield at_most(f"CPU for a network, backlog of {10 * few:,} against {few:,}", large, small, FLAT)


def _sessions(running: Worker, traffic: Traffic, plan: Plan) -> Iterator[Row]:
    few, probe = plan.sized(SESSIONS), traffic.records(0, plan.sized(PROBE))
    steady = traffic.records(0, plan.sized(STEADY_PROBE))
    _, empty = _served(running, probe)
    costs = []
    for numbers in range(few), range(few, 10 * few):
        _, full = _served(running, [_opening(traffic, number) for number in numbers])
        costs.append((_cost(running, probe), _cost(running, steady, len(steady) / STEADY_RATE)))
    if (held := running.reading().open_streams) != 10 * few:
        raise TrialError(f"{held:,} streams are open, not {10 * few:,}")
    yield _memory(f"What {held:,} open streams add", full.resident - empty.resident)
    for load, small, large in zip(
        ["in a backlog", f"at {STEADY_RATE} a second"], *costs, strict=True
    ):
        measure = f"CPU for a stream's chunk {load}, {held:,} open streams against {few:,}"
        yield at_most(measure, large, small, FLAT)


def _opening(traffic: Traffic, number: int) -> Record:
    start = number * OPENING_SECONDS % (len(traffic.requests) - OPENING_SECONDS)
    chunks = traffic.requests[start : start + OPENING_SECONDS]
    columns = [c for each in chunks if isinstance(each, NetworkRequest) for c in each.columns or ()]
    request = NetworkRequest(session=f"open-{number}", columns=tuple(columns), more=True)
    return record_of(request, KINDS["punctuation"].input_topic)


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
