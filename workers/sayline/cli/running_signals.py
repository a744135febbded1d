"""Stopping between two batches when the process is told to end."""

import signal
from collections.abc import Callable
from threading import Event
from types import FrameType

_SIGNALS = (signal.SIGTERM, signal.SIGINT)


def catch_stop_signals() -> Callable[[], bool]:
    """Return a test of whether SIGTERM or Ctrl-C has come. A second ends the process at once."""
    caught = Event()

    def catch(_number: int, _frame: FrameType | None) -> None:
        caught.set()
        for number in _SIGNALS:
            signal.signal(number, signal.SIG_DFL)

    for number in _SIGNALS:
        signal.signal(number, catch)
    return caught.is_set
