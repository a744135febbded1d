"""How a command ends when its input is bad."""

import sys

import typer

from sayline_schemas.errors import InputError

BAD_INPUT = 2


def run(app: typer.Typer, name: str) -> None:
    """Run a command line. Bad input gets one line on standard error, and no traceback."""
    try:
        app(prog_name=name)
    except InputError as error:
        print(f"{name}: {error}", file=sys.stderr)
        sys.exit(BAD_INPUT)
