"""Draining real networks through the punctuation handler."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import harmonic_mean

from rig.contenders import BARE, CONTENDERS, FASTSTREAM, OURS, PYTHON, Contender, turns
from rig.plan import Plan
from rig.processes import Process, broker, paused
from rig.tables import Row
from rig.traffic import networks
from sayline.replay.bench import Load, Tally
from sayline.worker.transport import Record

WARM, BACKLOG = 500, 4_000


def rows(plan: Plan) -> Iterator[Row]:
    traffic, rates = networks(plan.data), defaultdict(list)
    backlog = traffic.records(0, plan.sized(BACKLOG))
    warm = traffic.records(BACKLOG, plan.sized(WARM))
    with broker() as servers:
        for contender in turns([each for each in CONTENDERS if each.loop != BARE], plan):
            with contender.starting("punctuation", servers, plan) as (process, load):
                load.warm_up()
                _drain(process, load, warm)
                tally = contender.checked(_drain(process, load, backlog))
                rates[contender].append(tally.throughput)
    for ours in (each for each in rates if each.loop == OURS):
        for peer in (each for each in rates if _is_to_be_beaten(each, ours)):
            our_rate, its = harmonic_mean(rates[ours]), harmonic_mean(rates[peer])
            result = f"{our_rate / its:.2f} times ({our_rate:,.0f} a second against {its:,.0f})"
            measure = f"{ours.client}, {ours.delivery}, against {peer.name}"
            yield measure, result, "Over 1", our_rate > its


def _is_to_be_beaten(other: Contender, ours: Contender) -> bool:
    """FastStream batches the model's work too, so it is a target for librdkafka alone."""
    exempt = other.loop == FASTSTREAM and ours.client == PYTHON
    return other.loop != OURS and other.delivery == ours.delivery and not exempt


def _drain(process: Process, load: Load, records: Sequence[Record]) -> Tally:
    """From the loop's waking to its last committed answer."""
    with paused(process):
        load.wire.write(replace(record, topic=load.topic) for record in records)
        tally = Tally(len(records), rate=math.inf)
    for record in records:
        tally.expect(record, tally.began, tally.began)
    heard_at = tally.began
    while tally.unanswered and time.monotonic() - heard_at < load.patience:
        for answer in load.wire.receive():
            tally.hear(answer, heard_at := time.monotonic())
    return tally
