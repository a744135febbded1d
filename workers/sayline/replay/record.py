"""Recording a cluster's committed messages, without joining a group.

A recording always has the default topic names. Here `topics` maps each of them to the name that
the cluster uses.
"""

import math
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import replace

import structlog

from sayline.kafka.admin import count_partitions, existing_topics
from sayline.kafka.config import Cluster
from sayline.kafka.reader import Timeline
from sayline.replay.recording import fields_of
from sayline.worker.dead_letters import HEADER_PREFIX
from sayline.worker.handlers import DEAD_LETTER_TOPIC, KINDS, STATE_TOPIC, default_topics
from sayline.worker.transport import OUTPUT, Received, TransportError
from sayline_schemas.errors import InputError

log = structlog.get_logger()


_SOURCE_HEADER = HEADER_PREFIX + "topic"


_GRACE_SECONDS = 2  # to wait after the end, for the answers to the last requests
SKEW_SECONDS = 60  # by which senders' clocks may disagree
_IDLE_SECONDS = 0.25
_ANSWER_TOPICS = {DEAD_LETTER_TOPIC, *(kind.output_topic for kind in KINDS.values())}


def record(
    cluster: Cluster,
    topics: Mapping[str, str],
    since: float,
    until: float = math.inf,
    stop_asked: Callable[[], bool] = lambda: False,
    on_idle: Callable[[], None] = lambda: None,
) -> Iterator[Received]:
    """Yield the messages of a time range as they come, and the answers to its last requests.

    A stop ends the range at once. `on_idle` is called whenever all that is waiting has been read.
    """
    recent: deque[Received] = deque()
    looked_at, settled = -math.inf, False
    with closing(Timeline(cluster, list(topics.values()), since)) as timeline:
        # Records that an open transaction hides now would be recorded later, out of order.
        with suppress(TransportError):
            timeline.wait_for_transactions()
        while True:
            now = time.time()
            until = min(until, now) if stop_asked() else until
            # A record that we see arrive within the range is kept, whatever its timestamp.
            live, looked_at = since <= looked_at and now <= until, now
            entries = timeline.catch_up(until + SKEW_SECONDS)
            entries = _up_to_an_outage(entries) if now <= until else entries
            for entry in under_default_names(entries, topics):
                if stop_asked() and not live and entry.time < now - SKEW_SECONDS:
                    return  # do not finish a backlog, which may take hours
                if live or since <= entry.time <= until:
                    _keep_recent(recent, entry)
                    yield entry
                elif until < entry.time < until + _GRACE_SECONDS and _answers_any(entry, recent):
                    yield entry
            if settled:
                return
            on_idle()
            if settled := now > until + _GRACE_SECONDS:
                timeline.wait_for_transactions()
            else:
                time.sleep(_IDLE_SECONDS)


def _up_to_an_outage(entries: Iterable[Received]) -> Iterator[Received]:
    """Pass the entries on. If the broker fails, log that and end without an error."""
    try:
        yield from entries
    except TransportError as error:
        log.error("the recording will go on when the broker is back", reason=str(error))


def _keep_recent(entries: deque[Received], entry: Received) -> None:
    """Add an entry, and drop those that are more than the grace period away from it."""
    entries.append(entry)
    while abs(entry.time - entries[0].time) > _GRACE_SECONDS:
        entries.popleft()


def _answers_any(entry: Received, earlier: Iterable[Received]) -> bool:
    """Whether this is an answer or a dead letter for one of the earlier messages."""
    if entry.record.topic not in _ANSWER_TOPICS:
        return False
    its_session = (each for each in earlier if each.record.key in (entry.record.key, None))
    return _identity(entry) in map(_identity, its_session)


def _identity(entry: Received) -> tuple[object, ...]:
    fields = fields_of(entry.record.value)
    return fields.get("session"), fields.get("turn"), fields.get("seq", 0)


def find_topics(cluster: Cluster, prefix: str, renamed: Sequence[str]) -> dict[str, str]:
    """Return `topics` for the ones that the cluster has. Each of `renamed` is `DEFAULT=NAME`."""
    names = {name: prefix + name for name in default_topics() if name != STATE_TOPIC}
    given = {default: name for default, _, name in (each.partition("=") for each in renamed)}
    for default, name in given.items():
        if default not in names or not name:
            raise InputError(
                f"--topic {default}: write DEFAULT=NAME, for one of {', '.join(names)}"
            )
    names |= given
    there = existing_topics(cluster)
    found = {default: name for default, name in names.items() if name in there or default in given}
    count_partitions(cluster, list((found or names).values()))  # raises for any that is missing
    return found


def name_in_cluster(default: str, topics: Mapping[str, str]) -> str:
    if default not in topics:
        raise InputError(f"the cluster has no topic for {default}; create it, or see --topic")
    return topics[default]


def under_default_names(
    entries: Iterable[Received], topics: Mapping[str, str]
) -> Iterator[Received]:
    """Give the topics their default names, also in a dead letter's header.

    Flushes for a group that writes to another topic are left out. They caused no recorded answer.
    """
    answers = topics.get(KINDS["punctuation"].output_topic)
    defaults = {name.encode(): default.encode() for default, name in topics.items()}
    for entry in entries:
        if answers and entry.record.is_for_another(OUTPUT, answers):
            continue
        topic = defaults[entry.record.topic.encode()].decode()
        headers = tuple(
            (name, defaults.get(value, value) if name == _SOURCE_HEADER else value)
            for name, value in entry.record.headers
        )
        yield replace(entry, record=replace(entry.record, topic=topic, headers=headers))
