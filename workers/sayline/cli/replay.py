"""`sayline replay`"""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sayline.cli.cluster import ClusterOptions, using_cluster
from sayline.cli.diff import Gate, ReportFile, judge
from sayline.cli.groups import with_groups
from sayline.cli.progress import counted
from sayline.cli.record import Sessions, TopicOptions, refuse_to_overwrite
from sayline.cli.settings import HandlerOptions
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.runtime.handler import Handler
    from sayline.runtime.transport import Received

SHIPPED_DOMAINS = ("restaurant", "hotel", "laptop", "tv")


@dataclass(frozen=True)
class Models:
    """What answers in process."""

    nlg_model: Annotated[
        list[str] | None, typer.Option(help="One for each domain.", show_default="all shipped")
    ] = None
    punctuation_model: Annotated[
        str | None, typer.Option(help="A name or a folder.", show_default="english")
    ] = None
    translation_model: Annotated[
        str | None, typer.Option(help="A folder. Without one, nothing is translated.")
    ] = None

    def handlers(self, options: HandlerOptions) -> dict[str, "Handler[Any]"]:
        from sayline.handlers.kinds import KINDS

        models = {
            "nlg": self.nlg_model or SHIPPED_DOMAINS,
            "punctuation": [self.punctuation_model or KINDS["punctuation"].model],
            "translation": [self.translation_model] if self.translation_model else [],
        }
        return {
            name: KINDS[name].load(options.with_models(its)) for name, its in models.items() if its
        }


@with_groups
def replay(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="A recording.")],
    models: Models,
    options: HandlerOptions,
    gate: Gate,
    names: TopicOptions,
    brokers: ClusterOptions,
    sessions: Sessions = None,
    copies: Annotated[int, typer.Option(min=1, max=10_000, help="Of each session.")] = 1,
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
    from sayline.replay import in_process
    from sayline.replay.comparison import compare
    from sayline.replay.pace import paced
    from sayline.replay.recording import read_recording, saving
    from sayline.replay.sessions import multiplied, only
    from sayline.runtime.logs import configure_logs

    def recorded() -> Iterator["Received"]:
        return multiplied(only(read_recording(file), sessions or ()), copies)

    configure_logs("info")
    refuse_to_overwrite([file], [out, report])
    next(recorded(), None)  # a wrong file or session must not cost the last --out
    requests = counted(in_process.requests_of(recorded()), "requests replayed")
    requests = paced(requests, speed) if speed else requests
    expected = recorded()
    with ExitStack() as stack:
        if _typed(context, "bootstrap_servers"):
            from sayline.replay.through_cluster import ClusterReplay
            from sayline.replay.topics import find_topics

            _refuse(
                context,
                vars(models) | vars(options),
                "a cluster's workers have their own; leave it out",
            )
            cluster = stack.enter_context(using_cluster(brokers))
            topics = find_topics(cluster, names.topic_prefix, names.topic or ())
            result = ClusterReplay(cluster, topics, new_ids=not keep_ids).run(requests)
        else:
            _refuse(context, [*vars(names), "keep_ids"], "it needs --bootstrap-servers")
            handlers = models.handlers(options)
            result = in_process.replay(requests, handlers, at_a_time=1 if speed else 100)
            expected = in_process.answerable(expected, handlers)
        result = saving(result, out) if out else result
        if check:
            judge(compare(expected, result, gate.max_shift), [str(file), "replay"], gate, report)
        else:
            _refuse(context, vars(gate), "it needs --check")
            _summarise(result, str(file), report)


def _typed(context: typer.Context, name: str) -> bool:
    """A variable that happens to be set must not send a replay into a live cluster."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def _refuse(context: typer.Context, names: Iterable[str], why: str) -> None:
    for name in names:
        if _typed(context, name):
            raise InputError(f"--{name.replace('_', '-')}: {why}")


def _summarise(result: Iterable["Received"], name: str, path: Path | None) -> None:
    from sayline.replay.comparison import sessions_of
    from sayline.replay.report import Report
    from sayline.replay.summary import Summary

    counts = Counter[str]()

    def tallied(entry: "Received") -> "Received":
        counts[entry.record.topic] += 1
        return entry

    entries = map(tallied, result)
    if path:
        summary, report = Summary(), Report([name])
        for session in sessions_of(entries):
            summary.add(session)
            report.add(session)
        report.write(path, summary)
    else:
        deque(entries, maxlen=0)
    if not counts:
        raise InputError(f"{name}: it holds no request to replay")
    print(*(f"{topic}: {count:,}" for topic, count in counts.items()), sep="\n")
