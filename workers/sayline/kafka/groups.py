"""Workers' groups, seen from outside: waiting until they catch up, and unblocking their topics."""

import time
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from typing import Any

from kafka import KafkaAdminClient
from kafka.errors import RetriableError

from sayline.kafka.admin import high_watermarks, partitions_of
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.hanging import Hanging, end_hanging
from sayline.kafka.member import is_member_name
from sayline.worker.settings import SILENT_SECONDS
from sayline_schemas.errors import InputError

_CHECK_SECONDS = 0.2


def wait_for_workers(cluster: Cluster, topic: str, *, required: bool) -> None:
    """Return once the workers that read a topic have committed all that it holds now.

    Raises InputError if they stop making progress or, with `required`, if there are none.
    """
    with closing(cluster.connect(KafkaAdminClient)) as admin, trying_to("watch the workers"):
        ends = high_watermarks(admin, topic, range(partitions_of(admin, [topic])[topic]))
        groups: set[str] = set()
        last_lag, moved_at = None, time.monotonic()
        while time.monotonic() - moved_at < SILENT_SECONDS:
            with suppress(RetriableError):  # such as a coordinator that is still loading
                groups = groups or _groups_on(admin, topic)
                lag = sum(_lag(admin, group, topic, ends) for group in groups)
                if not lag and (groups or not required):
                    return
                if lag != last_lag:
                    last_lag, moved_at = lag, time.monotonic()
            time.sleep(_CHECK_SECONDS)
    raise InputError(
        f"{topic}: no worker has taken a message for {SILENT_SECONDS} s; start one, and try again"
    )


def unblock_topics(cluster: Cluster, names: Sequence[str]) -> Iterator[tuple[Hanging, str]]:
    """End any hanging transaction in the named topics. With no names, end only the workers'.

    The workers' are also ended in the offsets topic. Yields each, with "committed" or "aborted".
    """
    with closing(cluster.connect(KafkaAdminClient)) as admin, trying_to("look the topics up"):
        yield from end_hanging(
            admin,
            names or admin.list_topics(),
            lambda hanging: is_member_name(hanging.name) or hanging.partition.topic in names,
        )


def _groups_on(admin: Any, topic: str) -> set[str]:
    """Return the groups in which a Sayline worker reads this topic."""
    names = [
        each["group_id"] for each in admin.list_groups() if each["protocol_type"] == "consumer"
    ]
    return {
        group
        for group, described in (admin.describe_groups(names) if names else {}).items()
        for member in described["members"]
        if is_member_name(member["client_id"], group) and topic in _topics_of(member)
    }


def _topics_of(member: dict[str, Any]) -> list[str]:
    """Return the topics that a member reads. During a rebalance the broker lists none."""
    subscription = member["member_metadata"]
    return list(subscription["topics"]) if subscription else []


def _lag(admin: Any, group: str, topic: str, ends: dict[int, int]) -> int:
    offsets = admin.list_group_offsets(group)[group]
    done = {at.partition: each.offset for at, each in offsets.items() if at.topic == topic}
    return sum(max(0, end - done.get(partition, 0)) for partition, end in ends.items())
