"""Sayline's speed beside its targets, FastStream, Quix Streams and loops that only copy.

It takes about twenty minutes, and needs two quiet cores, Linux, Java 17 and Maven.
"""

import os
import sys
import traceback
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from rig import comparison, growth
from rig.processes import Plan
from sayline.cli.running import run
from sayline_schemas.errors import InputError
from tables import put, verdicts

PEERS = Path(__file__).parent.parent / "build/peers/bin/python"

app = typer.Typer(add_completion=False)


class Part(StrEnum):
    ROUND_TRIP = "round-trip"
    BACKLOG = auto()
    START = auto()
    GROWTH = auto()
    GENERATION = auto()
    PUNCTUATION = auto()


@app.command(help=__doc__)
def speed(
    data: Annotated[Path, typer.Argument(envvar="SAYLINE_DATA", help="The public corpora.")],
    page: Annotated[
        Path | None, typer.Option(exists=True, help="Put the tables here, and the plot beside it.")
    ] = None,
    only: Annotated[list[Part] | None, typer.Option(help="Just this part. Repeatable.")] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Too short to trust.")] = False,
) -> None:
    if not PEERS.exists():
        raise InputError(f"{PEERS}: the peers are not installed; run: make bench")
    if len(cores := sorted(os.sched_getaffinity(0))) < 2:
        raise InputError("the loop under test needs a core to itself; use a machine with two")
    os.sched_setaffinity(0, {cores[0]})  # the broker inherits it
    plan, failed = Plan(data.resolve(), PEERS.absolute(), cores[-1], quick), []
    for part in only or Part:
        print(f"measuring {part}", file=sys.stderr)
        try:
            text = _measure(part, plan, page)
        except Exception:  # the other parts are still worth their minutes
            traceback.print_exc()
            failed.append(part)
            text = "This part failed in the last run."
        print(f"\n{part}\n\n{text}", flush=True)
        if page:
            put(page, part, text)
    if failed:
        sys.exit(f"speed.py: no result for {', '.join(failed)}")


def _measure(part: Part, plan: Plan, page: Path | None) -> str:
    match part:
        case Part.ROUND_TRIP:
            return _round_trip(plan, page)
        case Part.BACKLOG:
            return verdicts(comparison.backlog(plan))
        case Part.START:
            return verdicts(comparison.start(plan))
        case Part.GROWTH:
            return verdicts(growth.rows(plan))
        case Part.GENERATION:
            import speed_nlg  # late, so that the load's process is free of PyTorch's threads

            return verdicts(speed_nlg.rows(plan.data))
        case Part.PUNCTUATION:
            import speed_punctuation

            return verdicts(speed_punctuation.rows(plan.data))


def _round_trip(plan: Plan, page: Path | None) -> str:
    latencies = comparison.measure(plan)
    if not page:
        return comparison.report(latencies)
    picture = page.with_suffix(".png")
    comparison.draw(latencies).savefig(picture, dpi=100)
    return f"![Round trip against load]({picture.name})\n\n{comparison.report(latencies)}"


if __name__ == "__main__":
    run(app, "speed.py")
