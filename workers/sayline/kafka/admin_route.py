"""A worker's topics, and whether the cluster has them in a fit state."""

from dataclasses import dataclass
from typing import Any

import structlog

from sayline.kafka.admin import partitions_of, settings_of
from sayline.worker.settings import MAX_RECORD_BYTES, MAX_STATE_BYTES
from sayline_schemas.errors import InputError

FRAMING_BYTES = 100  # what a batch adds to a lone record
LEAST_TOPIC_BYTES = 1_000  # a dead letter's headers must fit
LEAST_STATE_TOPIC_BYTES = MAX_STATE_BYTES + 50_000
DEFAULT_TOPIC_BYTES = 2**20

log = structlog.get_logger()


@dataclass(frozen=True)
class Route:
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
    def topics(self) -> list[str]:
        return [*{self.input, self.output, self.dead_letters, self.state or self.input}]


def check_route(admin: Any, route: Route) -> dict[str, int]:
    """Name what is wrong with the topics. Return the room in those that answers go to."""
    state = [route.state] if route.state else []
    counts = partitions_of(admin, [route.input, route.output, route.dead_letters], compact=state)
    for topic in [route.output, *state]:
        if counts[topic] != counts[route.input]:
            # Not an error, since topics grow one at a time and lone messages need no state.
            log.warning(
                f"{topic} has {counts[topic]} partitions and {route.input} has "
                f"{counts[route.input]}; give the input, output and state topics the same number"
            )
    room = {}
    for topic, settings in settings_of(admin, [route.output, route.dead_letters, *state]).items():
        if policy := settings.get("cleanup.policy"):
            _check_policy(topic, policy, holds_state=topic in state)
        else:
            needed = "compact" if topic in state else "delete"
            log.warning(f"{topic}: the broker tells no settings; make its cleanup.policy {needed}")
        limit = int(settings.get("max.message.bytes") or DEFAULT_TOPIC_BYTES)
        least = LEAST_STATE_TOPIC_BYTES if topic in state else LEAST_TOPIC_BYTES
        if limit < least:
            raise InputError(f"{topic}: max.message.bytes is {limit:,}; raise it to {least:,}")
        room[topic] = min(limit - FRAMING_BYTES, MAX_RECORD_BYTES)
    return room


def _check_policy(topic: str, policy: str, *, holds_state: bool) -> None:
    """Deletion by age would lose a stream's words; compaction, all but a session's last answer."""
    if holds_state and policy != "compact":
        raise InputError(f"{topic}: cleanup.policy is {policy}; set it to compact")
    if not holds_state and "compact" in policy:
        raise InputError(f"{topic}: cleanup.policy is {policy}; set it to delete")
