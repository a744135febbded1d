"""Recording from a cluster. It reads committed, and joins no group."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing

from sayline.handlers.kinds import DEAD_LETTER_TOPIC, KINDS
from sayline.replay.topics import under_default_names
from sayline.replay.turns import fields_of
from sayline.runtime.kafka.cluster import Cluster
from sayline.runtime.kafka.timeline import Timeline
from sayline.runtime.transport import Received

GRACE_SECONDS = 2  # after the end, for the answers to the last requests
SKEW_SECONDS = 60  # by which senders' clocks may disagree
LULL_SECONDS = 0.25

_ANSWER_TOPICS = {DEAD_LETTER_TOPIC, *(kind.output_topic for kind in KINDS.values())}


def record(
    cluster: Cluster,
    topics: Mapping[str, str],
    since: float,
    until: float = math.inf,
    stop_asked: Callable[[], bool] = lambda: False,
    on_lull: Callable[[], None] = lambda: None,
) -> Iterator[Received]:
    """Yield the messages of a time range as they come. A stop ends the range then and there.

    `topics` maps each default name, which is what is recorded, to the name in this cluster.
    """
    last: deque[Received] = deque()
    with closing(Timeline(cluster, list(topics.values()), since)) as timeline:
        while True:
            until = min(until, time.time()) if stop_asked() else until
            over = time.time() > until + GRACE_SECONDS
            for entry in under_default_names(timeline.catch_up(), topics):
                in_the_past = entry.time < time.time() - SKEW_SECONDS
                if (stop_asked() and in_the_past) or (over and entry.time > until + SKEW_SECONDS):
                    return
                if since <= entry.time <= until:
                    _keep_recent(last, entry)
                    yield entry
                elif until < entry.time < until + GRACE_SECONDS and _answers_any(entry, last):
                    yield entry
            if over:
                return
            on_lull()
            time.sleep(LULL_SECONDS)


def _keep_recent(entries: deque[Received], entry: Received) -> None:
    entries.append(entry)
    while abs(entry.time - entries[0].time) > GRACE_SECONDS:
        entries.popleft()


def _answers_any(entry: Received, earlier: Iterable[Received]) -> bool:
    if entry.record.topic not in _ANSWER_TOPICS:
        return False
    its_session = (each for each in earlier if each.record.key in (entry.record.key, None))
    return _identity(entry) in map(_identity, its_session)


def _identity(entry: Received) -> tuple[object, ...]:
    fields = fields_of(entry.record.value)
    return fields.get("session"), fields.get("turn"), fields.get("seq", 0)
