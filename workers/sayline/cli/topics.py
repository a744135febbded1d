"""The commands that work on topics: `sayline topics`, `send`, `tail` and `dead-letters`."""

import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from sayline.cli.cluster import ClusterOptions, EncodingName, EncodingOption, using_cluster
from sayline.cli.options import WordTable, setting, with_groups
from sayline.cli.running import refuse
from sayline.files import STDIN
from sayline.terminal import printable, show, tell
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.kafka.config import Cluster
    from sayline.worker.dead_letters import Letter


_MAX_CELL_WIDTH = 300  # a refused session's id can be a megabyte long


topics = typer.Typer(no_args_is_help=True, help="Set up the workers' topics, and unblock them.")


dead_letters = typer.Typer(no_args_is_help=True, help="See failed messages, and send them again.")


@topics.command()
@with_groups
def create(
    brokers: ClusterOptions,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TOPIC]...", help="By default, all that the workers use."),
    ] = None,
    partitions: Annotated[
        int, typer.Option(min=1, max=10_000, help="The most workers that can share a topic.")
    ] = 12,
    compact: Annotated[
        bool, typer.Option("--compact", help="The named topics are for the state of streams.")
    ] = False,
) -> None:
    """Create the topics that are missing, with the broker's replication factor."""
    from sayline.kafka.admin import count_partitions, create_topic
    from sayline.worker.handlers import STATE_TOPIC, default_topics

    if compact and not names:
        raise InputError(f"--compact: name the topics that it is for; {STATE_TOPIC} needs no flag")
    with using_cluster(brokers) as cluster:
        for name in names or default_topics():
            created = create_topic(
                cluster, name, partitions, compact=compact or name == STATE_TOPIC
            )
            outcome = "created" if created else "already there"
            print(f"{name}: {outcome}, partitions: {count_partitions(cluster, [name])[name]}")


@topics.command()
@with_groups
def unblock(
    brokers: ClusterOptions,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="[TOPIC]...", help="By default, every topic of the cluster."),
    ] = None,
) -> None:
    """End the hanging transactions that stall readers: workers', and any in a named topic."""
    from sayline.kafka.groups import unblock_topics

    with using_cluster(brokers) as cluster:
        found = False
        for hanging, outcome in unblock_topics(cluster, names or []):
            topic, partition = hanging.partition
            whose = printable(hanging.name) or f"producer {hanging.producer.producer_id}"
            print(f"{topic}, partition {partition}: {outcome} the transaction of {whose}")
            found = True
    if not found:
        print("no transaction is hanging")


@with_groups
def send(
    context: typer.Context,
    brokers: ClusterOptions,
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Such as dialogue.acts.")],
    file: Annotated[
        Path, typer.Argument(metavar="[FILE]", help="One JSON object a line; - is standard input.")
    ] = STDIN,
    source_format: Annotated[
        str | None,
        typer.Option("--from", metavar="FORMAT", help="Read speech as `sayline punctuate` does."),
    ] = None,
    words: WordTable = None,
    separate: Annotated[
        bool,
        typer.Option(
            "--separate", help="Send a recogniser's segments as whole texts, not a stream."
        ),
    ] = False,
    encoding: EncodingOption = EncodingName.MSGPACK,
) -> None:
    """Write messages to a topic, each keyed by its session."""
    from sayline.replay.sending import message_records, send_records, speech_records

    if source_format is None:
        refuse(context, ["words"], "it needs --from kaldi")
        refuse(context, ["separate"], "it needs --from")
        records = message_records(file, topic, encoding.value)
    else:
        records = speech_records(file, source_format, words, topic, encoding.value, separate)
    with using_cluster(brokers) as cluster:
        count = send_records(cluster, topic, records, file)
    tell(f"{topic}: sent {count:,}")


@with_groups
def tail(
    brokers: ClusterOptions,
    topic: Annotated[str, typer.Argument(metavar="TOPIC", help="Such as dialogue.responses.")],
    follow: Annotated[bool, typer.Option(help="Wait for new messages, until Ctrl-C.")] = True,
    count: Annotated[int | None, typer.Option(min=1, help="Stop after this many.")] = None,
) -> None:
    """Print a topic from its beginning, one JSON object a line, without joining a group."""
    from sayline.kafka.reader import read_topic
    from sayline.worker.dead_letters import json_line

    with (
        suppress(KeyboardInterrupt),
        using_cluster(brokers) as cluster,
        closing(read_topic(cluster, topic, follow=follow)) as messages,
    ):
        for received in islice(messages, count):
            show(json_line(received.record))


@dataclass(frozen=True)
class LetterOptions:
    """Where the letters are, and which to take."""

    code: Annotated[str | None, typer.Option(help="Only this failure code.")] = None
    session: Annotated[str | None, typer.Option(help="Only this session.")] = None
    topic: Annotated[str | None, typer.Option(help="Only what came from this topic.")] = None
    dead_letter_topic: Annotated[
        str | None, setting("DEAD_LETTER_TOPIC", "Failed requests.", "sayline.dead-letters")
    ] = None


@dead_letters.command("list")
@with_groups
def list_letters(
    brokers: ClusterOptions,
    which: LetterOptions,
    as_json: Annotated[
        bool, typer.Option("--json", help="One JSON object a line, with the message.")
    ] = False,
) -> None:
    """Show the dead letters, oldest first."""
    from sayline.worker.dead_letters import json_line

    with using_cluster(brokers) as cluster:
        letters = _read_letters(cluster, which)
    if as_json:
        for letter in letters:
            show(json_line(letter.record, id=letter.id, time=_time(letter)))
    elif letters:
        # In a pipe, keep each letter on one line, for grep.
        Console(width=None if sys.stdout.isatty() else 100_000).print(_table(letters))


@dead_letters.command()
@with_groups
def retry(
    brokers: ClusterOptions,
    which: LetterOptions,
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="[ID]...", help="As `list` shows them.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="All but the expired.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Even those retried before.")] = False,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
) -> None:
    """Send dead letters' messages back to the topics that they came from."""
    from sayline.kafka.retries import Retry

    if not (ids or everything or which.code or which.session or which.topic):
        raise InputError("no letters are chosen; give ids, --code, --session, --topic or --all")
    expired = bool(ids) or which.code == "expired"
    failed = False
    with using_cluster(brokers) as cluster:
        letters = _read_letters(cluster, which, ids or ())
        for outcome in Retry(cluster, expired, again, dry_run).run(letters):
            print(outcome.letter.id, printable(outcome.text), flush=True)
            failed |= outcome.failed
    if failed:
        raise typer.Exit(1)


def _read_letters(
    cluster: "Cluster", which: LetterOptions, ids: Sequence[str] = ()
) -> list["Letter"]:
    from sayline.kafka.reader import read_topic
    from sayline.worker.dead_letters import Selection, choices_among
    from sayline.worker.handlers import DEAD_LETTER_TOPIC

    topic = which.dead_letter_topic or DEAD_LETTER_TOPIC
    selection = Selection(ids, which.code, which.session, which.topic)
    letters = selection.among(read_topic(cluster, topic, follow=False))
    if not letters:
        # List the codes and topics there are, so a misspelt one does not look like no failures.
        others = ", ".join(choices_among(read_topic(cluster, topic, follow=False)))
        hint = f"; it has {printable(others)}" if others else ""
        print(f"{topic}: no such letters{hint}", file=sys.stderr)
    return letters


def _table(letters: Sequence["Letter"]) -> Table:
    names = ("TIME", "TOPIC", "SESSION", "CODE", "REASON")
    folding = (Column(name, overflow="fold") for name in names)
    table = Table(Column("ID", no_wrap=True), *folding, box=None, pad_edge=False)
    for letter in letters:
        cells = (letter.id, _time(letter), letter.topic, letter.session, letter.code, letter.reason)
        table.add_row(*map(_cell, cells))
    return table


def _cell(text: str) -> Text:
    cell = Text(printable(text))
    cell.truncate(_MAX_CELL_WIDTH, overflow="ellipsis")
    return cell


def _time(letter: "Letter") -> str:
    return f"{datetime.fromtimestamp(letter.time, UTC):%Y-%m-%dT%H:%M:%SZ}"
