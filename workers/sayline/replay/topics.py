"""A recording has the default topic names, whatever a cluster calls its topics."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from sayline.kafka.admin import count_partitions, existing_topics
from sayline.kafka.config import Cluster
from sayline.worker.dead_letters import HEADER_PREFIX
from sayline.worker.handlers_kinds import KINDS, STATE_TOPIC, default_topics
from sayline.worker.transport import Received
from sayline.worker.transport_marks import OUTPUT, is_for_another
from sayline_schemas.errors import InputError

_SOURCE = HEADER_PREFIX + "topic"


def find_topics(cluster: Cluster, prefix: str, own: Sequence[str]) -> dict[str, str]:
    """By default name, the topics that the cluster has. Each of `own` is `DEFAULT=NAME`."""
    names = {name: prefix + name for name in default_topics() if name != STATE_TOPIC}
    given = {default: name for default, _, name in (each.partition("=") for each in own)}
    for default, name in given.items():
        if default not in names or not name:
            raise InputError(
                f"--topic {default}: write DEFAULT=NAME, for one of {', '.join(names)}"
            )
    names |= given
    there = existing_topics(cluster)
    found = {default: name for default, name in names.items() if name in there or default in given}
    count_partitions(cluster, list((found or names).values()))  # names any that are missing
    return found


def name_in_cluster(default: str, topics: Mapping[str, str]) -> str:
    if default not in topics:
        raise InputError(f"the cluster has no topic for {default}; create it, or see --topic")
    return topics[default]


def under_default_names(
    entries: Iterable[Received], topics: Mapping[str, str]
) -> Iterator[Received]:
    """Rename the topics, a dead letter's source too, and leave out other groups' flushes.

    A group whose answers go to another topic had no part in the answers that are recorded.
    """
    answers = topics.get(KINDS["punctuation"].output_topic)
    defaults = {name.encode(): default.encode() for default, name in topics.items()}
    for entry in entries:
        if answers and is_for_another(entry.record, OUTPUT, answers):
            continue
        topic = defaults[entry.record.topic.encode()].decode()
        headers = tuple(
            (name, defaults.get(value, value) if name == _SOURCE else value)
            for name, value in entry.record.headers
        )
        yield replace(entry, record=replace(entry.record, topic=topic, headers=headers))
