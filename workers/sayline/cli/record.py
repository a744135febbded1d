"""`sayline record` and `sayline import`, which make recordings."""

import math
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.cluster import ClusterOptions, TopicOptions, using_cluster
from sayline.cli.options import Sessions, WordTable, refuse_to_overwrite, with_groups
from sayline.cli.running import catch_stop_signals, counted
from sayline.terminal import tell
from sayline_schemas.errors import InputError


@with_groups
def record(
    file: Annotated[Path, typer.Argument(help="A new file; .gz, .xz and .bz2 are compressed.")],
    names: TopicOptions,
    brokers: ClusterOptions,
    since: Annotated[str, typer.Option(metavar="T", help="An ISO time, start or now.")] = "now",
    until: Annotated[
        str | None,
        typer.Option(metavar="T", help="An ISO time, or now.", show_default="until stopped"),
    ] = None,
    sessions: Sessions = None,
) -> None:
    """Save what goes in and out of the workers, without disturbing them."""
    now, stop_asked = time.time(), catch_stop_signals()
    start = _parse_time("--since", since, now)
    end = _parse_time("--until", until, now) if until else math.inf
    if start >= end:
        raise InputError("--until is not after --since; to record the past, give --since start")

    from sayline.replay import record as recorder
    from sayline.replay.recording import RecordingWriter, is_blank
    from sayline.replay.run import only
    from sayline.worker.logs import configure_logs

    configure_logs("error")
    if not is_blank(file):
        raise InputError(f"{file}: it exists, and may be the only copy; give another name")
    count = 0
    with using_cluster(brokers) as cluster:
        topics = names.found_in(cluster)
        with closing(RecordingWriter(file)) as writer:
            tell(f"recording {', '.join(topics.values())}")
            entries = recorder.record(cluster, topics, start, end, stop_asked, writer.save)
            for entry in only(counted(entries, "messages read"), sessions or ()):
                writer.write(entry)
                count += 1
    tell(f"{file}: {count:,} messages")


def import_logs(
    files: Annotated[list[Path], typer.Argument(metavar="LOG...", help="In the order of speech.")],
    out: Annotated[Path, typer.Option(help="The recording to write.")],
    source: Annotated[
        str, typer.Option("--from", help="dstc2, or any format of `sayline punctuate`.")
    ] = "dstc2",
    words: WordTable = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="Make each session one continuous speech.")
    ] = False,
    session: Annotated[
        str | None, typer.Option(help="Join the files into one session, with this id.")
    ] = None,
) -> None:
    """Make a recording of DSTC2 call logs, or of a recogniser's output."""
    from sayline.replay.importing import imported
    from sayline.replay.recording import saving

    refuse_to_overwrite(files, [out])
    entries = imported(files, source, words=words, stream=stream, session=session)
    if not entries:
        raise InputError(f"{files[0]}: it holds nothing to import; check the file and --from")
    tell(f"{out}: {sum(1 for _ in saving(entries, out)):,} messages")


def _parse_time(flag: str, text: str, now: float) -> float:
    named = {"start": -math.inf, "now": now}
    if text.lower() in named:
        return named[text.lower()]
    try:
        return datetime.fromisoformat(text.upper()).timestamp()
    except (ValueError, OverflowError):
        raise InputError(f"{flag} {text}: write start, now or like 2030-01-31T09:30Z") from None
