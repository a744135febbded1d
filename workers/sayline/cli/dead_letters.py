"""`sayline dead-letters`"""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from sayline.cli.cluster import ClusterOptions, using_cluster
from sayline.cli.groups import with_groups
from sayline.cli.options import setting
from sayline.terminal import printable, show
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.kafka.config import Cluster
    from sayline.worker.dead_letters_dead_letters import Letter

MAX_CELL_WIDTH = 300  # a refused session's id can be a megabyte long

dead_letters = typer.Typer(no_args_is_help=True, help="See failed messages, and send them again.")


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
    from sayline.worker.dead_letters_json_lines import json_line

    with using_cluster(brokers) as cluster:
        letters = _read(cluster, which)
    if as_json:
        for letter in letters:
            show(json_line(letter.record, id=letter.id, time=_time(letter)))
    elif letters:
        # In a pipe a letter stays on one line, for grep.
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
        letters = _read(cluster, which, ids or ())
        for outcome in Retry(cluster, expired, again, dry_run).run(letters):
            print(outcome.letter.id, printable(outcome.text), flush=True)
            failed |= outcome.failed
    if failed:
        raise typer.Exit(1)


def _read(cluster: "Cluster", which: LetterOptions, ids: Sequence[str] = ()) -> list["Letter"]:
    from sayline.kafka.reader import read_topic
    from sayline.worker.dead_letters_dead_letters import Selection, choices_among
    from sayline.worker.handlers_kinds import DEAD_LETTER_TOPIC

    topic = which.dead_letter_topic or DEAD_LETTER_TOPIC
    selection = Selection(ids, which.code, which.session, which.topic)
    letters = selection.among(read_topic(cluster, topic, follow=False))
    if not letters:
        # Without this, a misspelt code or topic would read as "nothing has failed".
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
    cell.truncate(MAX_CELL_WIDTH, overflow="ellipsis")
    return cell


def _time(letter: "Letter") -> str:
    return f"{datetime.fromtimestamp(letter.time, UTC):%Y-%m-%dT%H:%M:%SZ}"
