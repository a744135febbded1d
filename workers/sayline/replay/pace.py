"""Replaying at the recorded pace."""

import time
from collections.abc import Iterable, Iterator

from sayline.worker.transport import Received

MAX_SILENCE_SECONDS = 60


def paced(entries: Iterable[Received], speed: float) -> Iterator[Received]:
    """Yield each entry when it is due, by one schedule: a late one delays no other.

    A silence of the whole recording, such as the night between two calls, is cut to a minute.
    """
    due, latest = time.monotonic(), None
    for entry in entries:
        if latest is None:
            due, latest = time.monotonic(), entry.time
        due += min(max(0, entry.time - latest), MAX_SILENCE_SECONDS) / speed
        latest = max(latest, entry.time)
        time.sleep(max(0, due - time.monotonic()))
        yield entry
