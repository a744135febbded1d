"""The `sayline` command."""

import typer

from sayline.cli.demo import demo
from sayline.cli.generate import generate, wordings
from sayline.cli.record import import_logs, record
from sayline.cli.replay import bench, diff, replay
from sayline.cli.running import Version, run
from sayline.cli.serve import serve
from sayline.cli.speech import punctuate, translate
from sayline.cli.topics import dead_letters, send, tail, topics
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
app.command()(serve)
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
