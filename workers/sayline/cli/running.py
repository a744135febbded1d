"""Running a command line, and how it ends when something is wrong."""

import sys
from io import TextIOWrapper
from typing import cast

import typer

from sayline.terminal import printable, tell
from sayline_schemas.errors import InputError

BAD_INPUT = 2


def run(app: typer.Typer, name: str) -> None:
    """Run a command line. Bad input gets one line on standard error, and no traceback."""
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")  # as the input is, in any locale
    try:
        sys.exit(app(prog_name=name, standalone_mode=False))
    except typer.TyperException as error:
        if complaint := error.format_message():  # there is none when Typer has shown the help
            tell(f"{name}: {complaint.removesuffix('.')} (see --help)")
        sys.exit(BAD_INPUT)
    except InputError as error:
        tell(f"{name}: {error}")
        sys.exit(BAD_INPUT)
    except OSError as error:  # such as a full disk
        sys.exit(printable(f"{name}: {error}"))
