"""Running a command: errors and exit statuses, stop signals, progress and `--version`.

This module has no slow imports, so a worker can catch signals before it loads anything.
"""

import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from io import TextIOWrapper
from threading import Event
from types import FrameType
from typing import Annotated, TypeVar, cast

import typer

from sayline.terminal import printable, tell
from sayline_schemas.errors import InputError

_BAD_INPUT = 2


_SIGNALS = (signal.SIGTERM, signal.SIGINT)
T = TypeVar("T")


def run(app: typer.Typer, name: str) -> None:
    """Run a command line. Bad input gets one line on standard error, and no traceback."""
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8")  # as the input is, in any locale
    try:
        sys.exit(app(prog_name=name, standalone_mode=False))
    except typer.TyperException as error:
        if complaint := error.format_message():  # there is none when Typer has shown the help
            tell(f"{name}: {complaint.removesuffix('.')} (see --help)")
        sys.exit(_BAD_INPUT)
    except InputError as error:
        tell(f"{name}: {error}")
        sys.exit(_BAD_INPUT)
    except OSError as error:  # such as a full disk
        sys.exit(printable(f"{name}: {error}"))


def refuse(context: typer.Context, names: Iterable[str], why: str) -> None:
    """Raise InputError if any of these flags was given, since it would do nothing."""
    for name in names:
        if was_given(context, name):
            raise InputError(f"--{name.replace('_', '-')}: {why}")


def was_given(context: typer.Context, name: str) -> bool:
    """Whether a flag is on the command line. A variable does not count: it may be for others."""
    source = context.get_parameter_source(name)
    return source is not None and source.name == "COMMANDLINE"


def catch_stop_signals() -> Callable[[], bool]:
    """Return a function that says if SIGTERM or Ctrl-C came. A second one ends the process."""
    caught = Event()

    def catch(_number: int, _frame: FrameType | None) -> None:
        caught.set()
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    for number in _SIGNALS:
        signal.signal(number, catch)
    return caught.is_set


def counted(items: Iterable[T], what: str) -> Iterator[T]:
    """Pass the items on, and show progress on standard error.

    A terminal gets one line that changes. A log gets a new line every few seconds.
    """
    on_terminal = sys.stderr.isatty()
    every, end = (0.25, "\x1b[K\r") if on_terminal else (5, "\n")
    began = shown = time.monotonic()
    try:
        for count, item in enumerate(items, 1):
            yield item
            if (now := time.monotonic()) - shown > every:
                shown = now
                print(f"{count:,} {what} in {now - began:,.0f} s", end=end, file=sys.stderr)
    finally:
        if on_terminal:
            print(end="\x1b[K", file=sys.stderr)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"sayline {version('sayline')}")
        raise typer.Exit


Version = Annotated[
    bool, typer.Option("--version", help="Show the version.", callback=_show_version, is_eager=True)
]
