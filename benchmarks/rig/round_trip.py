"""From a seen act's due time to its committed answer, at rising loads."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from rig.contenders import (
    AT_LEAST_ONCE,
    BARE,
    CLIENTS,
    CONTENDERS,
    DELIVERIES,
    EXACTLY_ONCE,
    FASTSTREAM,
    NATIVE,
    OURS,
    PYTHON,
    QUIX,
    Contender,
    turns,
)
from rig.plan import Plan
from rig.processes import broker
from rig.tables import Row, at_most, table, verdicts

Latencies = Mapping[tuple[Contender, int], list[float]]
"""Every round trip in seconds, by contender and rate."""

MILLISECONDS = {20: 5_000, 200: 2_500, 1_000: 1_500, 3_000: 1_500}  # of each rate, in each turn
RATES, JUDGED_RATES = list(MILLISECONDS), (20, 200)
WARM_RATE, BROKER_WARM_SECONDS = 500, 45
OVER_THE_FLOOR, LEVEL = 1.25, 1.1

# Our client, the peer, and the most that our median may be of the peer's.
AGAINST_PEERS = (
    (PYTHON, Contender(FASTSTREAM, AT_LEAST_ONCE), 1),
    (PYTHON, Contender(QUIX, EXACTLY_ONCE), 1),
    (NATIVE, Contender(QUIX, AT_LEAST_ONCE), LEVEL),
    (NATIVE, Contender(QUIX, EXACTLY_ONCE), 0.6),
)


def measure(plan: Plan) -> Latencies:
    latencies = defaultdict[tuple[Contender, int], list[float]](list)
    with broker() as servers:
        with Contender(BARE, EXACTLY_ONCE, NATIVE).starting("nlg", servers, plan) as (_, load):
            load.run(WARM_RATE, plan.sized(BROKER_WARM_SECONDS))  # for Java's compiler
        for contender in turns(CONTENDERS, plan):
            with contender.starting("nlg", servers, plan) as (_, load):
                load.warm_up()
                load.run(WARM_RATE, seconds=1)  # every act is now seen, and every partition
                for rate in RATES:
                    tally = load.run(rate, plan.sized(MILLISECONDS[rate]) / 1000)
                    latencies[contender, rate] += contender.checked(tally).latencies
    return latencies


def report(latencies: Latencies) -> str:
    def cell(contender: Contender, rate: int) -> str:
        median, p99 = 1000 * np.percentile(latencies[contender, rate], [50, 99])
        return f"{median:,.1f} ({p99:,.0f})"

    heads = ["Median (p99), ms", "Delivery", *(f"{rate:,} a second" for rate in RATES)]
    rows = ([each.name, each.delivery, *(cell(each, r) for r in RATES)] for each in CONTENDERS)
    return f"{verdicts(_rows(latencies))}\n\n{table(heads, rows)}"


def _rows(latencies: Latencies) -> Iterator[Row]:
    floors = [(c, Contender(BARE, d, c), OVER_THE_FLOOR) for c in CLIENTS for d in DELIVERIES]
    for client, other, limit in [*floors, *AGAINST_PEERS]:
        ours = Contender(OURS, other.delivery, client)
        name = "its bare loop" if other.loop == BARE else other.loop
        for rate in JUDGED_RATES:
            our_median, its = (float(np.median(latencies[each, rate])) for each in (ours, other))
            measure = f"{client}, {other.delivery}, {rate} a second, against {name}"
            yield at_most(measure, our_median, its, limit)
