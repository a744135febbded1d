"""The `Consumer` and the `Producer` on librdkafka, through the optional confluent-kafka."""

import logging
import ssl
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace
from operator import methodcaller
from typing import Any

import confluent_kafka
from confluent_kafka import KafkaError, KafkaException, TopicPartition
from kafka import errors

from sayline.kafka.clients import Consumer, Library, Membership, Offsets, Producer, Settings
from sayline.kafka.config import RECONNECT_MS, Cluster, failure_to
from sayline.kafka.patches import within
from sayline.kafka.reader import FETCH_BYTES
from sayline.kafka.security import Sasl, Tls, security_protocol
from sayline.worker.settings import CALL_SECONDS, LEAVE_SECONDS, MAX_POLL_BYTES
from sayline.worker.transport import Headers, Received, Record, TransportError
from sayline_schemas.errors import InputError

JOINING_POLL_MS = 20  # short, since an assignment does not end a poll
TOKEN_SECONDS = 10  # the library asks for the newest token a little more often than this

# Of the user's settings, those that mean the same to both libraries.
_FOR_BOTH = {
    "client_rack",
    "connections_max_idle_ms",
    "metadata_max_age_ms",
    "reconnect_backoff_max_ms",
    "reconnect_backoff_ms",
    "retry_backoff_ms",
}
_FOR_CONSUMERS = _FOR_BOTH | {
    "check_crcs",
    "fetch_max_bytes",
    "fetch_max_wait_ms",
    "fetch_min_bytes",
    "heartbeat_interval_ms",
    "max_partition_fetch_bytes",
    "max_poll_interval_ms",
    "session_timeout_ms",
}
_FOR_PRODUCERS = _FOR_BOTH | {"compression_type", "linger_ms", "transaction_timeout_ms"}

_CONSUMER = {
    "auto.offset.reset": "error",
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    "isolation.level": "read_committed",
    "check.crcs": True,
    "group.protocol": "classic",  # these two let it share a group with kafka-python
    "partition.assignment.strategy": "range",
    "fetch.max.bytes": FETCH_BYTES,
    "queued.max.messages.kbytes": FETCH_BYTES // 1024,
    "fetch.queue.backoff.ms": 10,  # or a full queue stops the fetching for a second
    "socket.timeout.ms": CALL_SECONDS * 1000,  # all that bounds a commit
}
_PRODUCER = {
    "enable.idempotence": True,
    "partitioner": "murmur2_random",
    "linger.ms": 0,
    "message.max.bytes": 2**20,  # as in kafka-python
}


class LibrdkafkaConsumer(Consumer):
    def __init__(self, cluster: Cluster, topic: str, settings: Settings) -> None:
        super().__init__(topic)
        self._partitions: list[int] = []
        self._membership: Membership | None = None
        self._assignments = 0  # in place of the group's generation, which the library hides
        self._client = _open_client(confluent_kafka.Consumer, consumer_settings(cluster, settings))

    def join(self, last_offsets: Callable[[], Offsets]) -> None:
        def revoked(_consumer: Any, _partitions: list[Any]) -> None:
            self._membership = None
            if offsets := last_offsets():
                with suppress(TransportError):  # their next owner repeats a little
                    self.commit(offsets)

        with _trying_to(f"subscribe to {self.topic}"):
            self._client.subscribe([self.topic], self._assigned, revoked, revoked)

    def _poll(self, limit: int, milliseconds: int) -> tuple[list[Received], Membership | None]:
        """Poll records one by one. `consume` waits to fill a batch, and may skip in a rebalance."""
        batch: list[Received] = []
        size = 0
        seconds = (milliseconds if self._membership else min(milliseconds, JOINING_POLL_MS)) / 1000
        with _trying_to("read"):
            while len(batch) < limit and size <= MAX_POLL_BYTES:
                if (message := self._client.poll(0 if batch else seconds)) is None:
                    break
                if not (error := message.error()):
                    batch.append(_received(message))
                    size += batch[-1].record.size
                elif error.code() != KafkaError._AUTO_OFFSET_RESET:
                    raise _failure_to("read", error, self.topic)
                elif membership := self._membership:
                    lost = membership.positions_lost + 1
                    self._membership = replace(membership, positions_lost=lost)
        return batch, self._membership

    def group_offsets(self) -> dict[int, int | None]:
        with _trying_to("read the group's offsets, which a hanging transaction can prevent"):
            self._client.assign([])  # the old positions are gone by the time the broker answers
            ours = [TopicPartition(self.topic, number) for number in self._partitions]
            found = _checked(self._client.committed(ours, CALL_SECONDS)) if ours else []
        return {each.partition: each.offset if each.offset >= 0 else None for each in found}

    def _seek(self, offsets: Offsets) -> None:
        with _trying_to("read"):
            self._client.assign(_topic_partitions(self.topic, offsets))

    def _position(self, partition: int) -> int | None:
        with _trying_to("read"):
            [found] = self._client.position([TopicPartition(self.topic, partition)])
        return found.offset if found.offset >= 0 else None

    def commit(self, offsets: Offsets) -> None:
        partitions = _topic_partitions(self.topic, offsets)
        with _trying_to("commit"):
            _checked(self._client.commit(offsets=partitions, asynchronous=False))

    def close(self) -> None:
        _close_in_time(self._client.close)

    def _assigned(self, consumer: Any, partitions: list[Any]) -> None:
        """Note a new assignment. The library calls this in a poll, before it can join again."""
        self._partitions = sorted(each.partition for each in partitions)
        self._assignments += 1
        membership = Membership(self._assignments, consumer.consumer_group_metadata())
        # The broker would not fence a member that has already lost its id.
        self._membership = membership if consumer.memberid() else None
        consumer.assign([])  # nothing is fetched before `seek`


class LibrdkafkaProducer(Producer):
    def __init__(self, cluster: Cluster, **settings: object) -> None:
        failed: list[Any] = []
        reports = {
            "delivery.report.only.error": True,
            "on_delivery": lambda _, message: failed.append(message),
        }
        self._failed = failed
        settings = producer_settings(cluster, settings) | reports
        self.client = _open_client(confluent_kafka.Producer, settings)

    def _produce(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        headers: Headers,
        partition: int | None,
    ) -> None:
        try:
            self.client.produce(
                topic, value, key, -1 if partition is None else partition, headers=[*headers]
            )
        except KafkaException as error:
            self.confirm()  # an earlier record may have been the cause
            raise _failure_to("write", error.args[0], topic) from error

    def _flush(self) -> None:
        with _trying_to("write"):
            unanswered = _with_callbacks(self.client.flush, CALL_SECONDS)
        if self._failed:
            error, topics = self._failed[0].error(), {each.topic() for each in self._failed}
            with _trying_to("write", " or ".join(sorted(topics))):
                if error.code() == KafkaError._PURGE_QUEUE:  # all it says of a failed transaction
                    self.client.begin_transaction()  # raises the cause
                raise KafkaException(error)
        if unanswered:
            raise TransportError(f"could not write: no answer in {CALL_SECONDS} s")

    def init_transactions(self) -> None:
        with _trying_to("start transactions"):
            self.client.init_transactions(CALL_SECONDS)

    def begin_transaction(self) -> None:
        with _trying_to("begin a transaction"):
            self.client.begin_transaction()

    def send_offsets(self, topic: str, offsets: Offsets, membership: Membership) -> None:
        with _trying_to(f"commit the offsets of {topic}"):
            self.client.send_offsets_to_transaction(
                _topic_partitions(topic, offsets), membership.metadata, CALL_SECONDS
            )

    def commit_transaction(self) -> None:
        with _trying_to("commit"):
            _with_callbacks(self.client.commit_transaction, CALL_SECONDS)

    def close(self) -> None:
        def drop_and_close() -> None:
            with suppress(KafkaException):
                _with_callbacks(self.client.purge)  # it has no timeout either
            _with_callbacks(self.client.close)

        _close_in_time(drop_and_close)


LIBRDKAFKA = Library(LibrdkafkaConsumer, LibrdkafkaProducer)


def consumer_settings(cluster: Cluster, ours: Settings) -> dict[str, Any]:
    """Return our settings and the user's under librdkafka's names. They hold passwords."""
    return _connection(cluster) | _CONSUMER | _translated(cluster, ours, _FOR_CONSUMERS)


def producer_settings(cluster: Cluster, ours: Settings) -> dict[str, Any]:
    """Return the same for a producer."""
    return _connection(cluster) | _PRODUCER | _translated(cluster, ours, _FOR_PRODUCERS)


def _translated(cluster: Cluster, ours: Settings, passed_on: set[str]) -> dict[str, object]:
    users = {name: value for name, value in cluster.client_settings.items() if name in passed_on}
    return {
        name.replace("fetch_max_wait", "fetch_wait_max").replace("_", "."): (
            "none" if value is None else value
        )
        for name, value in {**ours, **users}.items()
    }


def _connection(cluster: Cluster) -> dict[str, Any]:
    return {
        "bootstrap.servers": ",".join(cluster.servers),
        "client.id": "sayline",
        "allow.auto.create.topics": False,
        "enable.metrics.push": False,
        "logger": logging.getLogger("librdkafka"),
        "reconnect.backoff.max.ms": RECONNECT_MS,
        "socket.nagle.disable": True,
        "security.protocol": security_protocol(cluster.tls, cluster.sasl),
        **(_tls(cluster.tls) if cluster.tls else {}),
        **(_sasl(cluster.sasl) if cluster.sasl else {}),
    }


def _tls(tls: Tls) -> dict[str, str]:
    system = ssl.get_default_verify_paths()  # the wheel's own OpenSSL would look elsewhere
    files = {
        "ssl.ca.location": tls.ca or system.cafile or system.capath,
        "ssl.certificate.location": tls.certificate,
        "ssl.key.location": tls.key or tls.certificate,
    }
    settings = {name: str(file) for name, file in files.items() if file}
    with suppress(InputError):  # a key that needs a password has been refused by now
        settings["ssl.key.password"] = tls.key_password()
    return settings | {"ssl.endpoint.identification.algorithm": "https"}


def _sasl(sasl: Sasl) -> dict[str, object]:
    if tokens := sasl.tokens:
        tokens.renew()

        def newest(_config: str) -> tuple[str, float, str, dict[str, str]]:
            return tokens.token(), time.time() + TOKEN_SECONDS, "sayline", tokens.extensions()

        return {"sasl.mechanism": sasl.mechanism, "oauth_cb": newest}
    return {
        "sasl.mechanism": sasl.mechanism,
        "sasl.username": sasl.username,
        "sasl.password": sasl.password(),
    }


def _checked(partitions: list[Any]) -> list[Any]:
    for each in partitions:
        if each.error:
            raise KafkaException(each.error)
    return partitions


def _received(message: Any) -> Received:
    record = Record(message.topic(), message.key(), message.value() or b"", _headers(message))
    return Received(record, message.partition(), message.offset(), message.timestamp()[1] / 1000)


def _headers(message: Any) -> Headers:
    """Return the headers, or none if a name is not UTF-8.

    The library's list is then unsafe to read, and it leaves an error set.
    Python raises that here, but not after a plain call in hot code.
    """
    try:
        headers = methodcaller("headers")(message)
    except SystemError:
        return ()
    return tuple((name, value or b"") for name, value in headers or ())


def _open_client(kind: Any, settings: dict[str, Any]) -> Any:
    try:
        return kind(settings)
    except KafkaException as error:  # it connects later, so only a setting can be at fault
        raise InputError(f"--client librdkafka: {error.args[0].str()}") from None


def _close_in_time(close: Callable[[], object]) -> None:
    with suppress(KafkaException, errors.KafkaTimeoutError):  # the broker's timeouts do the rest
        within(2 * LEAVE_SECONDS, close)


def _topic_partitions(topic: str, offsets: Mapping[int, int]) -> list[Any]:
    return [TopicPartition(topic, partition, offset) for partition, offset in offsets.items()]


@contextmanager
def _trying_to(action: str, topic: str = "") -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise _failure_to(action, error.args[0], topic) from error


def _failure_to(action: str, error: Any, topic: str) -> Exception:
    """Return our error. A broker's is first given kafka-python's name, to find the same remedy."""
    if error.code() <= 0:
        return TransportError(f"could not {action}: {error.str()}")
    return failure_to(action, errors.for_code(error.code())(topic))


def _with_callbacks(call: Callable[..., Any], *arguments: object) -> Any:
    """Make a call that runs the library's callbacks, and raise only KafkaException.

    On a fatal error, such as being fenced, the library sets its exception and then goes on to
    call Python. What comes out of that can be an exception of any kind.
    """
    try:
        return call(*arguments)
    except KafkaException:
        raise
    except Exception as error:
        if isinstance(error.__cause__, KafkaException):
            raise error.__cause__ from None
        raise KafkaException(KafkaError(KafkaError._FATAL)) from error
