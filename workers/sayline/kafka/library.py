"""What a worker's hot path needs of a client library. The rules of delivery lie above this.

Settings are named as in kafka-python, which all other work uses whatever the client.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from sayline.kafka.config import Cluster
from sayline.worker.transport import Headers, Received

Settings = Mapping[str, object]
Offsets = Mapping[int, int]  # by partition


@dataclass(frozen=True, slots=True)
class Membership:
    """A spell in a group. A rebalance or a lost position ends it, and the next one is unequal."""

    generation: int
    metadata: Any  # the client's own, by which the broker knows a stale member
    positions_lost: int = 0  # how often the topic did not have the offset that was to be read next


class Subscription(Protocol):
    """A group's consumer of one topic. It reads committed records, and commits nothing unasked."""

    def join(self, last_offsets: Callable[[], Offsets]) -> None:
        """Try to commit `last_offsets` whenever the partitions go, in a rebalance or on closing."""

    def poll(self, limit: int, *, wait: bool) -> tuple[list[Received], Membership | None]:
        """Take what has come, and say as whom: None while the group is rebalancing."""

    def committed(self) -> dict[int, int | None]:
        """The group's offset in each partition that is ours. Call `seek` before the next poll."""

    def seek(self, offsets: Offsets) -> None:
        """Read on from these offsets. Should the topic lack one, no other is taken in its place."""

    def position(self, partition: int) -> int | None:
        """The offset after all that was polled, transaction markers included, if it is known."""

    def commit(self, offsets: Offsets) -> None: ...

    def close(self) -> None: ...


class Sender(Protocol):
    """An idempotent producer, which places keys as Java does."""

    producer: Any  # the library's own

    def send(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        headers: Headers,
        partition: int | None,
    ) -> None: ...

    def confirm(self) -> None:
        """Wait for all that was sent, and raise if any of it failed, now or earlier."""

    def start_transactions(self) -> None: ...

    def begin(self) -> None: ...

    def commit(self, topic: str, offsets: Offsets, metadata: Any) -> None:
        """Add a member's offsets in a topic to the transaction, `confirm`, and only then commit."""

    def close(self) -> None:
        """Drop whatever is not confirmed."""


@dataclass(frozen=True)
class Client:
    """A library. Its calls give up in time, and raise TransportError or InputError."""

    subscription: Callable[[Cluster, str, Settings], Subscription]  # to a topic
    sender: Callable[[Cluster, Settings], Sender]
