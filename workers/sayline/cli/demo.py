"""`sayline demo`"""

import json
import math
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Table
from rich.text import Text

from sayline.cli.cluster import ClusterOptions, using_cluster
from sayline.cli.options import with_groups
from sayline.cli.record import TopicOptions

if TYPE_CHECKING:
    from sayline_schemas.networks import Column


def demo() -> None:
    """Show a call and a speech going through both workers, with no broker."""
    from sayline.replay.demo import Said, play
    from sayline.worker.monitoring import configure_logs
    from sayline_schemas.acts import format_acts

    configure_logs("warning")
    console = Console(highlight=False)
    models: set[str] = set()
    for session, its_turns in groupby(play(), key=lambda turn: turn.request.session):
        console.rule(session, align="left", style="dim")
        table = Table.grid(padding=(0, 2))
        streaming = False
        for turn in its_turns:
            if isinstance(turn, Said):
                table.add_row("[dim]act", Text(format_acts(turn.request.act), "dim"))
                table.add_row("[green]says", Text(turn.answer.text or "", "bold green"))
                models.add(str(turn.answer.model))
            else:
                streaming |= turn.request.more
                if streaming:
                    table.add_row("[dim]chunk", _drawn(turn.request.columns or ()))
                for answer in turn.answers:
                    table.add_row("[dim]network", _drawn(answer.columns))
                    table.add_row("[cyan]hears", Text(answer.text, "bold cyan"))
                    models.add(answer.model)
            table.add_row()
        console.print(table)
    console.print(
        Text.assemble(
            ("(word:70|other:30)", "dim"),
            " the recogniser's doubts, in percent; _ is nothing\n",
            ("[?60|.10]", "yellow"),
            " a column that the punctuation worker added\n",
            ("chunk", "dim"),
            " a piece of a stream; a sentence leaves once a few more words confirm its end\n",
            f"Models: {', '.join(sorted(models))}\n",
            'Next: sayline generate "inform(name=Zuni;pricerange=cheap)"',
        )
    )


def _drawn(columns: Sequence["Column"]) -> Text:
    return Text(" ").join(map(_drawn_column, columns))


def _drawn_column(column: "Column") -> Text:
    """A column without spaces, so that wrapping leaves it whole."""
    if column.punctuation:
        marks = [f"{mark}{share * 100:.0f}" for mark, share in column.arcs if mark]
        return Text(f"[{'|'.join(marks)}]", "yellow")
    arcs = [f"{word or '_'}:{share * 100:.0f}" for word, share in column.arcs]
    return Text(f"({'|'.join(arcs)})" if len(arcs) > 1 else column.arcs[0][0], "dim")


# `sayline bench`

if TYPE_CHECKING:
    from sayline.replay.bench import Tally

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
    from sayline.replay.bench import measure, requests_for
    from sayline.worker.handlers import kind_named
    from sayline.worker.monitoring import configure_logs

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
