"""The `sayline-train` command."""

import typer

from sayline.cli.running import run
from sayline.cli.version import Version
from sayline_training.cli import punctuation
from sayline_training.cli_arpa import arpa
from sayline_training.cli_evaluate import evaluate
from sayline_training.cli_nlg import nlg, upgrade
from sayline_training.cli_translation import translation

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _about(_: Version = False) -> None:
    """Train a model: data in, model folder out."""


app.command()(nlg)
app.command()(punctuation)
app.command()(translation)
app.command()(arpa)
app.command()(evaluate)
app.command()(upgrade)


def main() -> None:
    run(app, "sayline-train")
