"""Measure Sayline's speed beside FastStream, Quix Streams and loops that only copy.

It takes about twenty minutes, and needs two quiet cores, Linux, Java 17 and Maven.
"""

import os
import re
import sys
import traceback
from datetime import date
from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from rig import comparison, growth
from rig.processes import Plan
from sayline.cli.running import run
from sayline_schemas.errors import InputError
from tables import measurement_table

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
            text = f"{_measure(part, plan, page)}\n\n{_provenance()}"
        except Exception:  # report it, and go on with the other parts
            traceback.print_exc()
            failed.append(part)
            text = "This part failed in the last run."
        print(f"\n{part}\n\n{text}", flush=True)
        if page:
            _replace_part(page, part, text)
    if failed:
        sys.exit(f"speed.py: no result for {', '.join(failed)}")


def _measure(part: Part, plan: Plan, page: Path | None) -> str:
    match part:
        case Part.ROUND_TRIP:
            return _round_trip(plan, page)
        case Part.BACKLOG:
            return comparison.backlog_table(comparison.backlog_rates(plan))
        case Part.START:
            return measurement_table(comparison.start_times(plan))
        case Part.GROWTH:
            return measurement_table(growth.rows(plan))
        case Part.GENERATION:
            import speed_nlg  # imported late, so that PyTorch's threads cannot slow the load

            return measurement_table(speed_nlg.rows(plan.data))
        case Part.PUNCTUATION:
            import speed_punctuation

            return measurement_table(speed_punctuation.rows(plan.data))


def _round_trip(plan: Plan, page: Path | None) -> str:
    latencies = comparison.round_trips(plan)
    table = comparison.round_trip_table(latencies)
    if not page:
        return table
    picture = page.with_suffix(".png")
    comparison.round_trip_plot(latencies).savefig(picture, dpi=100)
    return f"{table}\n\n![Round trip against load]({picture.name})"


def _provenance() -> str:
    """Say when and on which processor a part was measured."""
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = found[1] if found else os.uname().machine
    return f"Measured on {date.today()}. Processor: {processor}."


def _replace_part(page: Path, part: Part, text: str) -> None:
    """Replace the text between the page's two comments that name this part."""
    begin, end = f"<!-- {part} -->\n", f"<!-- /{part} -->"
    before, _, after = re.split(f"{begin}|{end}", page.read_text("utf-8"))
    page.write_text(f"{before}{begin}{text}\n{end}{after}", "utf-8")


if __name__ == "__main__":
    run(app, "speed.py")
