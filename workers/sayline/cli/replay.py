"""`sayline replay`, `diff` and `bench`, which run recordings and judge the answers."""

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sayline.cli.cluster import ClusterOptions, TopicOptions, using_cluster
from sayline.cli.options import HandlerOptions, Sessions, refuse_to_overwrite, setting, with_groups
from sayline.cli.running import counted, refuse, was_given
from sayline.replay.changes import DEFAULT_MAX_SHIFT, Change
from sayline.terminal import printable, show
from sayline.worker.settings import HandlerSettings
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.replay.bench import Tally
    from sayline.replay.compare import Session, Summary, Totals, Turn
    from sayline.replay.turns import Answer
    from sayline.worker.processor import Handler
    from sayline.worker.transport import Received


_DIFFERENT = 1
_TURNS_SHOWN = 20
_MAX_LINE = 300

_PERCENTILES = {"p50": 50, "p99": 99, "max": 100}


SHIPPED_DOMAINS = ("restaurant", "hotel", "laptop", "tv")


ReportFile = Annotated[
    Path | None, typer.Option("--report", metavar="FILE", help="Write the result as an HTML page.")
]


@dataclass(frozen=True)
class Limits:
    """How much two recordings may differ and still pass."""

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


@dataclass(frozen=True)
class ModelOptions:
    """The models that answer in this process."""

    nlg_model: Annotated[
        list[str] | None,
        setting("NLG_MODEL", "A name, a folder or a file, for each domain.", "shipped"),
    ] = None
    punctuation_model: Annotated[
        str | None, setting("PUNCTUATION_MODEL", "A name or a folder.", "english")
    ] = None
    translation_model: Annotated[
        str | None, setting("TRANSLATION_MODEL", "A folder. Without one, nothing is translated.")
    ] = None

    def handlers(self, options: HandlerOptions) -> dict[str, "Handler[Any]"]:
        from sayline.worker.handlers import load_handlers

        return load_handlers(self.settings(options))

    def settings(self, options: HandlerOptions) -> dict[str, HandlerSettings]:
        """Return the settings of each kind of handler."""
        given = {
            "nlg": self.nlg_model or SHIPPED_DOMAINS,
            "punctuation": [self.punctuation_model] if self.punctuation_model else [],
            "translation": [self.translation_model] if self.translation_model else [],
        }
        return {name: options.with_models(its) for name, its in given.items()}


@with_groups
def replay(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A recording.")],
    models: ModelOptions,
    options: HandlerOptions,
    limits: Limits,
    names: TopicOptions,
    brokers: ClusterOptions,
    sessions: Sessions = None,
    copies: Annotated[
        int, typer.Option(min=1, max=10_000, help="Run this many copies of each session.")
    ] = 1,
    speed: Annotated[
        float | None,
        typer.Option(min=0.001, help="1 is the recorded pace.", show_default="as fast as can be"),
    ] = None,
    keep_ids: Annotated[
        bool, typer.Option("--keep-ids", help="In a cluster, use the recorded session ids.")
    ] = False,
    out: Annotated[Path | None, typer.Option(help="Save the result as a recording.")] = None,
    check: Annotated[
        bool, typer.Option("--check", help="Compare with the recorded answers, as `diff` does.")
    ] = False,
    report: ReportFile = None,
) -> None:
    """Run a recording through the workers, in process unless --bootstrap-servers is given."""
    from sayline.replay import run as in_process
    from sayline.replay.compare import compare
    from sayline.replay.recording import read_recording, saving
    from sayline.replay.report import overview
    from sayline.replay.run import multiplied, only, paced
    from sayline.worker.logs import configure_logs

    def recorded() -> Iterator["Received"]:
        return multiplied(only(read_recording(file), sessions or ()), copies)

    configure_logs("info")
    if not check:
        refuse(context, vars(limits), "it needs --check")
    refuse_to_overwrite([file], [out, report])
    next(recorded(), None)  # raises for a wrong file or session, before any work
    requests = counted(in_process.requests_of(recorded()), "requests replayed")
    requests = paced(requests, speed) if speed else requests
    expected = recorded()
    with ExitStack() as stack:
        # Only the flag counts, so that a stray variable sends nothing to a live cluster.
        if was_given(context, "bootstrap_servers"):
            from sayline.replay.cluster import ClusterReplay

            refuse(
                context,
                vars(models) | vars(options),
                "a cluster's workers have their own; leave it out",
            )
            cluster = stack.enter_context(using_cluster(brokers))
            through = ClusterReplay(cluster, names.found_in(cluster), new_ids=not keep_ids)
            through.require_workers(in_process.requests_of(recorded()))
            result = through.run(requests)
        else:
            refuse(context, [*vars(names), "keep_ids"], "it needs --bootstrap-servers")
            handlers = models.handlers(options)
            result = in_process.replay(requests, handlers, at_a_time=1 if speed else 100)
            expected = in_process.answerable(expected, handlers)
        result = saving(result, out) if out else result
        if check:
            _print_comparison(
                compare(expected, result, limits.max_shift), [str(file), "replay"], limits, report
            )
        else:
            for topic, count in overview(result, str(file), report).items():
                show(f"{topic}: {count:,}")


@with_groups
def diff(
    a: Annotated[Path, typer.Argument(metavar="A", help="A recording.")],
    b: Annotated[Path, typer.Argument(metavar="B", help="Another, of the same requests.")],
    limits: Limits,
    sessions: Sessions = None,
    report: ReportFile = None,
) -> None:
    """Compare two recordings turn by turn. The status is 1 if they differ."""
    from sayline.replay.compare import compare
    from sayline.replay.recording import read_recording
    from sayline.replay.run import only
    from sayline.worker.logs import configure_logs

    configure_logs("warning")
    refuse_to_overwrite([a, b], [report])
    in_a, in_b = (
        only(counted(read_recording(each), "messages read"), sessions or ()) for each in (a, b)
    )
    _print_comparison(compare(in_a, in_b, limits.max_shift), [str(a), str(b)], limits, report)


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
    from sayline.worker.logs import configure_logs

    configure_logs("error")
    kind = kind_named(name)
    requests = requests_for(kind, source)
    with using_cluster(brokers) as cluster:
        topics = names.found_in(cluster)
        tally = measure(
            cluster, topics, kind, requests, rate=rate, seconds=seconds, patience=timeout
        )
    print(_bench_json(tally) if as_json else _bench_text(tally))
    if tally.errors or tally.unanswered:
        raise typer.Exit(1)


def _print_comparison(
    sessions: Iterable["Session"], names: Sequence[str], limits: Limits, path: Path | None
) -> None:
    """Print the first changed turns and a summary. Exit with 1 if a limit is exceeded."""
    from sayline.replay.compare import Summary
    from sayline.replay.report import Report

    summary, report, shown = Summary(limits.ignore or ()), Report(names), 0
    for session in counted(sessions, "sessions compared"):
        summary.add(session)
        if path:
            report.add(session)
        for turn in list(filter(summary.is_changed, session.turns))[: _TURNS_SHOWN - shown]:
            print(*map(_shortened, _turn_lines(session.id, turn)), sep="\n")
            shown += 1
    if not summary.turns:
        raise InputError(
            f"{' and '.join(names)}: no turn to compare; "
            "give requests with their answers, as `sayline replay --out` saves them"
        )
    if path:
        report.write(path, summary)
    print(*map(_shortened, _summary_lines(summary, names)), sep="\n")
    slowdown = None if limits.max_slowdown is None else limits.max_slowdown / 1000
    if failures := summary.failures(limits.max_changed, slowdown):
        print(f"Different: {'; '.join(failures)}.")
        raise typer.Exit(_DIFFERENT)
    within = f"Within the limits: {summary.changed:,} turns changed in a way that counts."
    print(within if summary.changes else "No difference.")


def _turn_lines(session: str, turn: "Turn") -> Iterator[str]:
    shift = f" (moved by {turn.shift:.3g})" if Change.PROBABILITY in turn.changes else ""
    yield f"{session}, {turn.label}: {', '.join(turn.changes)}{shift}"
    yield f"  A  {_answer_text(turn.a)}"
    yield f"  B  {_answer_text(turn.b)}"


def _answer_text(answer: "Answer | None") -> str:
    if answer is None:
        return "(nothing)"
    if answer.error:
        return f"({answer.error.code}: {answer.error.message})"
    return f"{answer.text} (template)" if answer.source == "template" else answer.text


def _summary_lines(summary: "Summary", names: Sequence[str]) -> Iterator[str]:
    if summary.changed > _TURNS_SHOWN:
        yield f"... and {summary.changed - _TURNS_SHOWN:,} more; --report shows them all"
    yield f"Turns: {summary.turns:,}; sessions: {summary.sessions:,}"
    for side, name, totals in zip("AB", names, (summary.a, summary.b), strict=True):
        yield f"{side}: {name}: {_totals_text(totals)}"
    if summary.changes:
        counts = ", ".join(f"{change} {count:,}" for change, count in summary.changes.most_common())
        yield f"Changes: {counts}; largest shift in probability {summary.largest_shift:.3g}"


def _totals_text(totals: "Totals") -> str:
    parts = [*sorted(totals.models), f"errors {totals.errors:,}", f"templates {totals.templates:,}"]
    median, p95 = totals.latency(0.5), totals.latency(0.95)
    if median and p95:
        parts.append(f"latency p50 {median * 1000:,.1f} ms, p95 {p95 * 1000:,.1f} ms")
    return ", ".join(parts)


def _shortened(line: str) -> str:
    return printable(line[:_MAX_LINE]) + "..." * (len(line) > _MAX_LINE)


def _bench_text(tally: "Tally") -> str:
    times = {name: 1000 * tally.percentile(percent) for name, percent in _PERCENTILES.items()}
    shown = {name: "never" if math.isinf(ms) else f"{ms:,.1f} ms" for name, ms in times.items()}
    return (
        f"Latency: {'; '.join(f'{name} {time}' for name, time in shown.items())}\n"
        f"Throughput: {tally.throughput:,.1f} a second, of {tally.rate:,g} offered\n"
        f"Sent: {tally.sent:,}; errors: {tally.errors:,}; unanswered: {tally.unanswered:,}\n"
        f"This sender was at most {1000 * tally.most_late:,.1f} ms late"
    )


def _bench_json(tally: "Tally") -> str:
    times = {name: tally.percentile(percent) for name, percent in _PERCENTILES.items()}
    times["sender_late"] = tally.most_late
    figures = {
        f"{name}_ms": None if math.isinf(s) else round(1000 * s, 2) for name, s in times.items()
    }
    counts = {"sent": tally.sent, "errors": tally.errors, "unanswered": tally.unanswered}
    return json.dumps({**figures, "throughput": round(tally.throughput, 2), **counts})
