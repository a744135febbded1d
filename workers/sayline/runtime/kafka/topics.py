"""Creating topics, and checking that they exist."""

import re
from collections.abc import Sequence
from contextlib import closing

from kafka import KafkaAdminClient
from kafka.errors import TopicAlreadyExistsError, UnknownTopicOrPartitionError, for_code

from sayline.runtime.kafka.cluster import Cluster, trying_to
from sayline_schemas.errors import InputError


def create_topic(cluster: Cluster, name: str, partitions: int) -> bool:
    """Create a topic with the broker's replication factor. Return False if it was there."""
    _check_name(name)
    with closing(cluster.connect(KafkaAdminClient)) as admin, trying_to(f"create {name}"):
        reply = admin.create_topics({name: {"num_partitions": partitions}}, raise_errors=False)
        [outcome] = reply["topics"]
        if outcome["error_code"] == TopicAlreadyExistsError.errno:
            return False
        if outcome["error_code"]:
            raise InputError(f"{name}: the broker refused it: {outcome['error_message']}")
        admin.wait_for_topics([name])
    return True


def count_partitions(cluster: Cluster, names: Sequence[str]) -> dict[str, int]:
    """Each topic's partitions. A missing topic is an error: a consumer would only wait."""
    for name in names:
        _check_name(name)
    with closing(cluster.connect(KafkaAdminClient)) as admin, trying_to("look the topics up"):
        topics = admin.describe_topics(list(names))
    errors = {
        topic["name"]: for_code(topic["error_code"]) for topic in topics if topic["error_code"]
    }
    if missing := [name for name in names if errors.get(name) is UnknownTopicOrPartitionError]:
        raise InputError(
            f"{cluster.bootstrap_servers} has no topic {' or '.join(missing)}; "
            f"run: sayline topics create {' '.join(missing)}"
        )
    for name, error in errors.items():
        raise InputError(f"{name}: the broker answered {error.message}; check the topic's access")
    return {topic["name"]: len(topic["partitions"]) for topic in topics}


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[\w.-]{1,249}", name, re.ASCII) or name in (".", ".."):
        raise InputError(f"{name!r} is not a topic's name; use up to 249 of A-Z a-z 0-9 . _ -")
