"""The `sayline` command."""

import typer

from sayline.cli.exits import run

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


@app.callback()
def _about() -> None:
    """Sentences from dialogue acts, and punctuation for recognised speech."""


def main() -> None:
    run(app, "sayline")
