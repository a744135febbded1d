"""Printing text so that control characters in it cannot act on the terminal."""

import re
import sys

# All the control characters but the tab and the line end, and those that reverse a text.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202d\u202e]")


def printable(text: str) -> str:
    """Replace each control character, line ends included, with its escape sequence."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def show(*lines: str) -> None:
    """Print lines of a command's result, and flush them.

    On a terminal, control characters are escaped as in JSON, so JSON stays valid. A file or a pipe
    gets the text unaltered.
    """
    text = "\n".join(lines)
    print(_escaped(text) if sys.stdout.isatty() else text, flush=True)


def tell(message: str) -> None:
    """Print an error, a warning or a count to standard error, with control characters escaped."""
    print(_escaped(message), file=sys.stderr)


def _escaped(text: str) -> str:
    return _CONTROL.sub(lambda control: f"\\u{ord(control[0]):04x}", text)
