"""The `sayline` command."""

import typer

from sayline.cli.bench import bench
from sayline.cli.dead_letters import dead_letters
from sayline.cli.demo import demo
from sayline.cli.diff import diff
from sayline.cli.generate import generate, wordings
from sayline.cli.record import import_logs, record
from sayline.cli.replay import replay
from sayline.cli.running import run
from sayline.cli.send import send
from sayline.cli.speech import punctuate
from sayline.cli.tail import tail
from sayline.cli.topics import topics
from sayline.cli.translate import translate
from sayline.cli.version import Version
from sayline.cli.worker import worker

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _about(_: Version = False) -> None:
    """Sentences from dialogue acts, and punctuation for recognised speech."""


app.command()(demo)
app.command()(generate)
app.command()(wordings)
app.command()(punctuate)
app.command()(translate)
app.command()(worker)
app.command()(send)
app.command()(tail)
app.command()(record)
app.command("import")(import_logs)
app.command()(replay)
app.command()(diff)
app.command()(bench)
app.add_typer(topics, name="topics")
app.add_typer(dead_letters, name="dead-letters")


def main() -> None:
    run(app, "sayline")
