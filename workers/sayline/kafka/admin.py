"""Creating topics, looking them up, and checking that they are fit for a worker."""

import re
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import structlog
from kafka import KafkaAdminClient, TopicPartition
from kafka.admin import ConfigResource, OffsetSpec
from kafka.errors import (
    InvalidConfigurationError,
    PolicyViolationError,
    TopicAlreadyExistsError,
    UnknownTopicOrPartitionError,
    UnsupportedVersionError,
    for_code,
)

from sayline.kafka.config import Cluster, trying_to
from sayline.worker.settings import MAX_RECORD_BYTES, MAX_STATE_BYTES
from sayline_schemas.errors import InputError

log = structlog.get_logger()

COMPACTED = {
    "cleanup.policy": "compact",
    # A restore reads all that is not compacted yet, and the open segment never is.
    "segment.ms": "60000",
    "delete.retention.ms": "3600000",
}
LONGER_SEGMENTS_MS = (600_000, 3_600_000, 14_400_000)


def create_topic(cluster: Cluster, name: str, partitions: int, compact: bool = False) -> bool:
    """Create a topic with the broker's replication factor. Return False if it was there."""
    _check_name(name)
    refusals = (InvalidConfigurationError.errno, PolicyViolationError.errno)
    with closing(cluster.connect(KafkaAdminClient)) as admin, trying_to(f"create {name}"):
        for configs in _settings_to_try(compact):
            topic = {"num_partitions": partitions, "configs": configs}
            [outcome] = admin.create_topics({name: topic}, raise_errors=False)["topics"]
            if outcome["error_code"] not in refusals:
                break
        if outcome["error_code"] == TopicAlreadyExistsError.errno:
            return False
        if outcome["error_code"]:
            raise InputError(f"{name}: the broker refused it: {outcome['error_message']}")
        admin.wait_for_topics([name])
    return True


def count_partitions(cluster: Cluster, names: Sequence[str]) -> dict[str, int]:
    """Return each topic's partition count. Raise if one is missing; a consumer would only wait."""
    with closing(cluster.connect(KafkaAdminClient)) as admin:
        return partitions_of(admin, names)


def existing_topics(cluster: Cluster) -> set[str]:
    with closing(cluster.connect(KafkaAdminClient)) as admin, trying_to("look the topics up"):
        return set(admin.list_topics())


def partitions_of(admin: Any, names: Sequence[str], compact: Sequence[str] = ()) -> dict[str, int]:
    """Do the same with an open client. A missing `compact` topic is given its own remedy."""
    for name in (*names, *compact):
        _check_name(name)
    with trying_to("look the topics up"):
        topics = admin.describe_topics([*{*names, *compact}])
    errors = {each["name"]: for_code(each["error_code"]) for each in topics if each["error_code"]}
    counts = {each["name"]: len(each["partitions"]) for each in topics}
    missing = [n for n in (*names, *compact) if errors.get(n) is UnknownTopicOrPartitionError]
    if missing:
        remedy = _create_commands(missing, compact, counts[names[0]])
        with trying_to("look the topics up"):
            alike = get_close_matches(missing[0], admin.list_topics(), n=1, cutoff=0.9)
        hint = f" (but it has {alike[0]})" if alike else ""
        raise InputError(f"the cluster has no topic {' or '.join(missing)}{hint}; run: {remedy}")
    for name, error in errors.items():
        with trying_to("look the topics up"):
            raise error(name)
    return counts


def high_watermarks(admin: Any, topic: str, partitions: Collection[int]) -> dict[int, int]:
    """Return where the partitions end, open transactions included. A consumer is told less."""
    return _offsets(admin, topic, partitions, OffsetSpec.LATEST)


def first_offsets(admin: Any, topic: str, partitions: Collection[int]) -> dict[int, int]:
    """Return where the partitions begin, after what retention has deleted."""
    return _offsets(admin, topic, partitions, OffsetSpec.EARLIEST)


def held_back(admin: Any, counts: Mapping[str, int]) -> set[tuple[str, int, int]]:
    """Return each topic, partition and offset where an open transaction stops readers."""
    partitions = (TopicPartition(name, n) for name, count in counts.items() for n in range(count))
    wanted = dict.fromkeys(partitions, OffsetSpec.LATEST)
    written = admin.list_partition_offsets(wanted)
    stable = admin.list_partition_offsets(wanted, isolation_level="read_committed")
    return {(*at, end.offset) for at, end in stable.items() if end.offset < written[at].offset}


def settings_of(admin: Any, names: Sequence[str]) -> dict[str, dict[str, str]]:
    """Return each topic's settings, the broker's defaults included. Some services tell none."""
    resources = [ConfigResource("TOPIC", name) for name in {*names}]
    with trying_to("read the topics' settings"):
        try:
            topics = admin.describe_configs(resources, config_filter="all")["topic"]
        except UnsupportedVersionError:
            return {name: {} for name in names}
    for name, settings in topics.items():
        if not settings:  # the client drops the error
            raise InputError(f"{name}: the broker withheld its settings; allow DescribeConfigs")
    return {name: {key: each["value"] for key, each in its.items()} for name, its in topics.items()}


def _offsets(admin: Any, topic: str, partitions: Collection[int], spec: Any) -> dict[int, int]:
    wanted = {TopicPartition(topic, partition): spec for partition in partitions}
    found = admin.list_partition_offsets(wanted)
    return {at.partition: each.offset for at, each in found.items()}


def _settings_to_try(compact: bool) -> list[dict[str, str]]:
    """Return the settings to try, best first. A hosted service may refuse some of them."""
    if not compact:
        return [{}]
    longer = [COMPACTED | {"segment.ms": str(each)} for each in LONGER_SEGMENTS_MS]
    return [COMPACTED, *longer, {"cleanup.policy": "compact"}]


def _create_commands(missing: Sequence[str], compact: Sequence[str], partitions: int) -> str:
    plain = " ".join(name for name in missing if name not in compact)
    compacted = " ".join(name for name in missing if name in compact)
    count = f" --partitions {partitions}" if partitions else ""
    commands = [plain, compacted and f"{compacted} --compact"]
    return " && ".join(f"sayline topics create {each}{count}" for each in commands if each)


def _check_name(name: str) -> None:
    if not re.fullmatch(r"[\w.-]{1,249}", name, re.ASCII) or name in (".", ".."):
        raise InputError(f"{name!r} is not a topic's name; use up to 249 of A-Z a-z 0-9 . _ -")


FRAMING_BYTES = 100  # what a batch adds to a lone record
LEAST_TOPIC_BYTES = 1_000  # a dead letter's headers must fit
LEAST_STATE_TOPIC_BYTES = MAX_STATE_BYTES + 50_000
DEFAULT_TOPIC_BYTES = 2**20


@dataclass(frozen=True)
class WorkerTopics:
    """A group, and what it reads and writes. `state` is None for one that keeps no streams."""

    group: str
    input: str
    output: str
    dead_letters: str
    state: str | None = None

    def __post_init__(self) -> None:
        if self.input in (self.output, self.dead_letters, self.state):
            raise InputError(
                f"{self.input}: the worker would read what it writes; give different topics"
            )
        if self.state in (self.output, self.dead_letters):
            raise InputError(f"{self.state}: the state needs a topic of its own; give it another")
        if self.output == self.dead_letters:
            raise InputError(f"{self.output}: dead letters would pass for answers; give two topics")

    @property
    def names(self) -> list[str]:
        return [*{self.input, self.output, self.dead_letters, self.state or self.input}]


def check_topics(admin: Any, topics: WorkerTopics) -> dict[str, int]:
    """Raise if a topic is unfit. Return the largest record size of each that the worker writes."""
    state = [topics.state] if topics.state else []
    counts = partitions_of(admin, [topics.input, topics.output, topics.dead_letters], compact=state)
    for topic in [topics.output, *state]:
        if counts[topic] != counts[topics.input]:
            # Not an error, since topics grow one at a time and lone messages need no state.
            log.warning(
                f"{topic} has {counts[topic]} partitions and {topics.input} has "
                f"{counts[topics.input]}; give the input, output and state topics the same number"
            )
    limits = {}
    for topic, settings in settings_of(admin, [topics.output, topics.dead_letters, *state]).items():
        if policy := settings.get("cleanup.policy"):
            _check_policy(topic, policy, holds_state=topic in state)
        else:
            needed = "compact" if topic in state else "delete"
            log.warning(f"{topic}: the broker tells no settings; make its cleanup.policy {needed}")
        limit = int(settings.get("max.message.bytes") or DEFAULT_TOPIC_BYTES)
        least = LEAST_STATE_TOPIC_BYTES if topic in state else LEAST_TOPIC_BYTES
        if limit < least:
            raise InputError(f"{topic}: max.message.bytes is {limit:,}; raise it to {least:,}")
        limits[topic] = min(limit - FRAMING_BYTES, MAX_RECORD_BYTES)
    return limits


def _check_policy(topic: str, policy: str, *, holds_state: bool) -> None:
    """Refuse a policy that loses data: deletion for states, or compaction for answers."""
    if holds_state and policy != "compact":
        raise InputError(f"{topic}: cleanup.policy is {policy}; set it to compact")
    if not holds_state and "compact" in policy:
        raise InputError(f"{topic}: cleanup.policy is {policy}; set it to delete")
