"""Refusing flags that would do nothing, lest their user believe that they did."""

from collections.abc import Iterable

import typer

from sayline_schemas.errors import InputError


def typed(context: typer.Context, name: str) -> bool:
    """Whether a parameter is on the command line. A variable may be meant for another command."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def refuse(context: typer.Context, names: Iterable[str], why: str) -> None:
    for name in names:
        if typed(context, name):
            raise InputError(f"--{name.replace('_', '-')}: {why}")
