"""Kafka transactions: one worker's own, and ending those that dead workers left open."""

import re
import uuid
from contextlib import closing
from typing import Any

import structlog
from kafka.protocol.api_key import ApiKey

from sayline.kafka.admin import Route
from sayline.kafka.config import Cluster, trying_to
from sayline.kafka.hanging import end_hanging
from sayline.kafka.kafka_python import KAFKA_PYTHON
from sayline.kafka.library import Client, Membership, Offsets
from sayline.kafka.patches import within
from sayline.kafka.writer import Writer
from sayline.worker.settings import CALL_SECONDS
from sayline.worker.transport import TransportError
from sayline_schemas.errors import InputError

FENCE_SECONDS = 3
FENCING_VERSION = 3  # of TxnOffsetCommit, from Kafka 2.5: the first that names the member
_TRANSACTION_REQUESTS = ("InitProducerId", "AddPartitionsToTxn", "AddOffsetsToTxn", "EndTxn")

log = structlog.get_logger()


def new_member_name(group: str) -> str:
    """A worker's client id and transactional id alike, so that each leads to the other."""
    return f"{group}-{uuid.uuid4().hex}"


def is_member_name(name: str, group: str | None = None) -> bool:
    """Whether it is a worker's of this group, or of any. One group's name may extend another's."""
    return re.fullmatch((re.escape(group) if group else ".+") + "-[0-9a-f]{32}", name) is not None


def require_transactions(admin: Any) -> None:
    """Refuse a broker on which a worker could answer a message twice, or could not commit."""
    newest = {
        key: last for key, (_, last) in admin._manager.broker_version_data.api_versions.items()
    }
    if not all(ApiKey[name].value in newest for name in _TRANSACTION_REQUESTS):
        fault = "has no transactions"
    elif newest.get(ApiKey.TxnOffsetCommit.value, 0) < FENCING_VERSION:
        fault = "is too old to refuse the commit of a worker that has lost its partitions"
    else:
        return
    raise InputError(
        f"exactly-once delivery: the broker {fault}; "
        "use Kafka 2.5 or later, or give --delivery at-least-once"
    )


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
        except TransportError as error:
            self.close()
            raise TransportError(
                f"{error}; if this lasts, check that the cluster has as many brokers as its "
                "transaction.state.log.replication.factor, or give --delivery at-least-once"
            ) from error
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
    except (TransportError, InputError) as error:  # only a delay: they time out on the broker
        log.info("left former members' transactions to the broker", reason=str(error))


def end_own_hanging(admin: Any, route: Route) -> None:
    """End the group's hanging transactions, if the broker lets us."""
    try:
        ours = end_hanging(admin, route.topics, lambda its: is_member_name(its.name, route.group))
        for hanging, outcome in ours:
            topic, partition = hanging.partition
            log.warning(f"{outcome} a hanging transaction", topic=topic, partition=partition)
    except (TransportError, InputError) as error:
        log.warning("if a transaction hangs, run `sayline topics unblock`", reason=str(error))


def _abandoned(admin: Any, group: str) -> set[str]:
    # In this order, a worker that joins in between is not taken for dead.
    listings = admin.list_transactions(state_filters=["Ongoing"]).values()
    members = admin.describe_groups([group])[group]["members"]
    ongoing = {each.transactional_id for listing in listings for each in listing}
    ours = {name for name in ongoing if is_member_name(name, group)}
    return ours - {member["client_id"] for member in members}
