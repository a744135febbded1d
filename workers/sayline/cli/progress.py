"""Showing that a long run is alive, on standard error."""

import sys
import time
from collections.abc import Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def counted(items: Iterable[T], what: str) -> Iterator[T]:
    """Pass the items on. A terminal gets one line that changes; a log, a line now and then."""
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
