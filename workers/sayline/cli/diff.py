"""`sayline diff`, and the judging that `sayline replay --check` shares with it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.cli.groups import with_groups
from sayline.cli.progress import counted
from sayline.cli.recordings import Sessions, refuse_to_overwrite
from sayline.replay.compare_changes import DEFAULT_MAX_SHIFT, Change
from sayline.terminal import printable
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.replay.compare import Session, Turn
    from sayline.replay.compare_summary import Summary, Totals
    from sayline.replay.turns import Answer

DIFFERENT = 1
TURNS_SHOWN = 20
MAX_LINE = 300

ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="FILE", help="Write an HTML page of it all.")
]


@dataclass(frozen=True)
class Gate:
    """How much may differ."""

    max_changed: Annotated[
        float, typer.Option(min=0, max=1, help="The share of turns that may change.")
    ] = 0
    max_shift: Annotated[
        float, typer.Option(min=0, max=1, help="How far a mark's probability may move.")
    ] = DEFAULT_MAX_SHIFT
    max_slowdown: Annotated[
        float | None,
        typer.Option(min=0, metavar="MS", help="How far p95 latency may rise.", show_default="any"),
    ] = None
    ignore: Annotated[
        list[Change] | None, typer.Option(help="A kind of change that does not count. Repeatable.")
    ] = None


@with_groups
def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="A recording.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another, of the same requests.")],
    gate: Gate,
    sessions: Sessions = None,
    report: ReportFile = None,
) -> None:
    """Compare two recordings turn by turn. The status is 1 if they differ."""
    from sayline.replay.compare import compare
    from sayline.replay.recording import read_recording
    from sayline.replay.sessions import only
    from sayline.worker.monitoring_logs import configure_logs

    configure_logs("warning")
    refuse_to_overwrite([a, b], [report])
    in_a, in_b = (
        only(counted(read_recording(each), "messages read"), sessions or ()) for each in (a, b)
    )
    judge(compare(in_a, in_b, gate.max_shift), [str(a), str(b)], gate, report)


def judge(
    sessions: Iterable["Session"], names: Sequence[str], gate: Gate, path: Path | None
) -> None:
    """Print the first changed turns and a summary, and exit with the verdict."""
    from sayline.replay.compare_summary import Summary
    from sayline.replay.report import Report

    summary, report, shown = Summary(gate.ignore or ()), Report(names), 0
    for session in counted(sessions, "sessions compared"):
        summary.add(session)
        if path:
            report.add(session)
        for turn in list(filter(summary.counts, session.turns))[: TURNS_SHOWN - shown]:
            print(*map(_shown, _turn_lines(session.id, turn)), sep="\n")
            shown += 1
    if not summary.turns:
        raise InputError(
            f"{' and '.join(names)}: no turn to compare; "
            "give requests with their answers, as `sayline replay --out` saves them"
        )
    if path:
        report.write(path, summary)
    print(*map(_shown, _summary_lines(summary, names)), sep="\n")
    slowdown = None if gate.max_slowdown is None else gate.max_slowdown / 1000
    if faults := summary.faults(gate.max_changed, slowdown):
        print(f"Different: {'; '.join(faults)}.")
        raise typer.Exit(DIFFERENT)
    within = f"Within the limits: {summary.changed:,} turns changed in a way that counts."
    print(within if summary.changes else "No difference.")


def _turn_lines(session: str, turn: "Turn") -> Iterator[str]:
    shift = f" (moved by {turn.shift:.3g})" if Change.PROBABILITY in turn.changes else ""
    yield f"{session}, {turn.label}: {', '.join(turn.changes)}{shift}"
    yield f"  A  {_said(turn.a)}"
    yield f"  B  {_said(turn.b)}"


def _said(answer: "Answer | None") -> str:
    if answer is None:
        return "(nothing)"
    if answer.error:
        return f"({answer.error.code}: {answer.error.message})"
    return f"{answer.text} (template)" if answer.source == "template" else answer.text


def _summary_lines(summary: "Summary", names: Sequence[str]) -> Iterator[str]:
    if summary.changed > TURNS_SHOWN:
        yield f"... and {summary.changed - TURNS_SHOWN:,} more; --report shows them all"
    yield f"Turns: {summary.turns:,}; sessions: {summary.sessions:,}"
    for side, name, totals in zip("AB", names, (summary.a, summary.b), strict=True):
        yield f"{side}: {name}: {_described(totals)}"
    if summary.changes:
        counts = ", ".join(f"{change} {count:,}" for change, count in summary.changes.most_common())
        yield f"Changes: {counts}; largest shift in probability {summary.largest_shift:.3g}"


def _described(totals: "Totals") -> str:
    parts = [*sorted(totals.models), f"errors {totals.errors:,}", f"templates {totals.templates:,}"]
    median, p95 = totals.latency(0.5), totals.latency(0.95)
    if median and p95:
        parts.append(f"latency p50 {median * 1000:,.1f} ms, p95 {p95 * 1000:,.1f} ms")
    return ", ".join(parts)


def _shown(line: str) -> str:
    return printable(line[:MAX_LINE]) + "..." * (len(line) > MAX_LINE)
