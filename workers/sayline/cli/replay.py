"""`sayline replay`"""

from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sayline.cli.cluster import ClusterOptions, using_cluster
from sayline.cli.diff import Gate, ReportFile, judge
from sayline.cli.flags import refuse, typed
from sayline.cli.groups import with_groups
from sayline.cli.options import HandlerOptions
from sayline.cli.progress import counted
from sayline.cli.recordings import Sessions, TopicOptions, refuse_to_overwrite
from sayline.terminal import show

if TYPE_CHECKING:
    from sayline.worker.processor_handler import Handler
    from sayline.worker.transport import Received

SHIPPED_DOMAINS = ("restaurant", "hotel", "laptop", "tv")


@dataclass(frozen=True)
class Models:
    """What answers in process."""

    nlg_model: Annotated[
        list[str] | None,
        typer.Option(help="A name, a folder or a file, for each domain.", show_default="shipped"),
    ] = None
    punctuation_model: Annotated[
        str | None, typer.Option(help="A name or a folder.", show_default="english")
    ] = None
    translation_model: Annotated[
        str | None, typer.Option(help="A folder. Without one, nothing is translated.")
    ] = None

    def handlers(self, options: HandlerOptions) -> dict[str, "Handler[Any]"]:
        from sayline.worker.handlers_kinds import load_handlers

        given = {
            "nlg": self.nlg_model or SHIPPED_DOMAINS,
            "punctuation": [self.punctuation_model] if self.punctuation_model else [],
            "translation": [self.translation_model] if self.translation_model else [],
        }
        return load_handlers({name: options.with_models(its) for name, its in given.items()})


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
    from sayline.replay import run as in_process
    from sayline.replay.compare import compare
    from sayline.replay.overview import overview
    from sayline.replay.pace import paced
    from sayline.replay.recording import read_recording, saving
    from sayline.replay.sessions import multiplied, only
    from sayline.worker.monitoring_logs import configure_logs

    def recorded() -> Iterator["Received"]:
        return multiplied(only(read_recording(file), sessions or ()), copies)

    configure_logs("info")
    if not check:
        refuse(context, vars(gate), "it needs --check")
    refuse_to_overwrite([file], [out, report])
    next(recorded(), None)  # a wrong file or session is refused before any work
    requests = counted(in_process.requests_of(recorded()), "requests replayed")
    requests = paced(requests, speed) if speed else requests
    expected = recorded()
    with ExitStack() as stack:
        if typed(context, "bootstrap_servers"):  # a stray variable must not reach a live cluster
            from sayline.replay.through_cluster import ClusterReplay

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
            judge(compare(expected, result, gate.max_shift), [str(file), "replay"], gate, report)
        else:
            for topic, count in overview(result, str(file), report).items():
                show(f"{topic}: {count:,}")
