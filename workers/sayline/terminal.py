"""Showing what people said, which must not steer the terminal."""

import re
import sys

# All the control characters but the tab and the line end, and those that reverse a text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")


def printable(text: str) -> str:
    """Spell out control characters, line ends among them."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def show(*lines: str) -> None:
    """Print lines of a command's result at once.

    A terminal gets control characters spelled out as JSON spells them, so JSON stays valid. A file
    or a pipe gets the text unaltered.
    """
    text = "\n".join(lines)
    print(_spelled_out(text) if sys.stdout.isatty() else text, flush=True)


def tell(message: str) -> None:
    """Print an error, a warning or a count for the person who ran the command."""
    print(_spelled_out(message), file=sys.stderr)


def _spelled_out(text: str) -> str:
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
