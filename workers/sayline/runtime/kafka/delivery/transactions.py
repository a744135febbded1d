"""Kafka transactions: one worker's own, and ending those that dead workers left open."""

import re
import uuid
from contextlib import closing
from typing import Any

import structlog

from sayline.runtime.kafka.clients.client import Client, Membership, Offsets
from sayline.runtime.kafka.clients.kafka_python import KAFKA_PYTHON
from sayline.runtime.kafka.connection.cluster import Cluster, trying_to
from sayline.runtime.kafka.defects import within
from sayline.runtime.kafka.writer import Writer
from sayline.runtime.limits import CALL_SECONDS
from sayline.runtime.transport import TransportError

FENCE_SECONDS = 3

log = structlog.get_logger()


def new_member_name(group: str) -> str:
    """A worker's client id and transactional id alike, so that each leads to the other."""
    return f"{group}-{uuid.uuid4().hex}"


def is_member_name(name: str, group: str) -> bool:
    """More than a prefix must match: another group's name may extend this one's."""
    return re.fullmatch(re.escape(group) + "-[0-9a-f]{32}", name) is not None


class Transactions(Writer):
    """A writer whose records count only once committed. Making one aborts its namesake's."""

    def __init__(
        self, cluster: Cluster, name: str, client: Client = KAFKA_PYTHON, **settings: object
    ) -> None:
        super().__init__(
            cluster,
            client,
            transactional_id=name,
            transaction_timeout_ms=CALL_SECONDS * 1000,
            retry_backoff_ms=2,  # or a transaction on the heels of another may sleep for 100 ms
            **settings,
        )
        self.is_open = False
        try:
            self._sender.start_transactions()
        except BaseException:
            self.close()
            raise

    def begin(self) -> None:
        if not self.is_open:
            self._sender.begin()
            self.is_open = True

    def commit(self, topic: str, offsets: Offsets, membership: Membership | None) -> None:
        """The broker refuses the offsets, and so the whole, if the membership is out of date."""
        self._unconfirmed = 0
        self._sender.commit(topic, offsets, membership and membership.metadata)
        self.is_open = False


def fence_the_dead(cluster: Cluster, admin: Any, group: str) -> None:
    """Abort what former members left open, which would hold up its partitions and readers."""

    def fence() -> None:
        for name in _abandoned(admin, group):
            with closing(Transactions(cluster, name)):
                log.info("aborted a former member's transaction", member=name)

    try:
        with trying_to("abort former members' transactions"):
            within(FENCE_SECONDS, fence)
    except TransportError as error:  # no harm but delay: the broker aborts them on their timeout
        log.info("left former members' transactions to the broker", reason=str(error))


def _abandoned(admin: Any, group: str) -> set[str]:
    # In this order, a worker that joins in between is not taken for dead.
    listings = admin.list_transactions(state_filters=["Ongoing"]).values()
    members = admin.describe_groups([group])[group]["members"]
    ongoing = {each.transactional_id for listing in listings for each in listing}
    ours = {name for name in ongoing if is_member_name(name, group)}
    return ours - {member["client_id"] for member in members}
