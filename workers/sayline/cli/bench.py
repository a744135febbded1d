"""`sayline bench`"""

import json
import math
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.cli.cluster import ClusterOptions, using_cluster
from sayline.cli.groups import with_groups
from sayline.cli.recordings import TopicOptions

if TYPE_CHECKING:
    from sayline.replay.bench_tally import Tally

PERCENTILES = {"p50": 50, "p99": 99, "max": 100}


@with_groups
def bench(
    names: TopicOptions,
    brokers: ClusterOptions,
    name: Annotated[
        str, typer.Argument(metavar="[KIND]", help="nlg, punctuation or translation.")
    ] = "nlg",
    rate: Annotated[float, typer.Option(min=0.01, max=20_000, help="Messages a second.")] = 20,
    seconds: Annotated[float, typer.Option(min=0.01, max=3_600, help="For how long.")] = 10,
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="RECORDING", help="What to send.", show_default="the demo"),
    ] = None,
    timeout: Annotated[
        float, typer.Option(min=0.1, max=3_600, help="Give up after this many silent seconds.")
    ] = 15,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Load running workers at a fixed rate, and time their answers. Status 1 if any failed."""
    from sayline.replay.bench_deployment import measure, requests_for
    from sayline.worker.handlers_kinds import kind_named
    from sayline.worker.monitoring_logs import configure_logs

    configure_logs("error")
    kind = kind_named(name)
    requests = requests_for(kind, source)
    with using_cluster(brokers) as cluster:
        topics = names.found_in(cluster)
        tally = measure(
            cluster, topics, kind, requests, rate=rate, seconds=seconds, patience=timeout
        )
    print(_json(tally) if as_json else _text(tally))
    if tally.errors or tally.unanswered:
        raise typer.Exit(1)


def _text(tally: "Tally") -> str:
    times = {name: 1000 * tally.percentile(percent) for name, percent in PERCENTILES.items()}
    shown = {name: "never" if math.isinf(ms) else f"{ms:,.1f} ms" for name, ms in times.items()}
    return (
        f"Latency: {'; '.join(f'{name} {time}' for name, time in shown.items())}\n"
        f"Throughput: {tally.throughput:,.1f} a second, of {tally.rate:,g} offered\n"
        f"Sent: {tally.sent:,}; errors: {tally.errors:,}; unanswered: {tally.unanswered:,}\n"
        f"This sender was at most {1000 * tally.most_late:,.1f} ms late"
    )


def _json(tally: "Tally") -> str:
    times = {name: tally.percentile(percent) for name, percent in PERCENTILES.items()}
    times["sender_late"] = tally.most_late
    figures = {
        f"{name}_ms": None if math.isinf(s) else round(1000 * s, 2) for name, s in times.items()
    }
    counts = {"sent": tally.sent, "errors": tally.errors, "unanswered": tally.unanswered}
    return json.dumps({**figures, "throughput": round(tally.throughput, 2), **counts})
