"""The hot path on librdkafka, through confluent-kafka."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from kafka import errors

from sayline.runtime.kafka.client import Client, Membership, Settings
from sayline.runtime.kafka.cluster import Cluster, failure_to
from sayline.runtime.kafka.defects import within
from sayline.runtime.kafka.librdkafka_settings import consumer_settings, producer_settings
from sayline.runtime.kafka.reader import POLL_MS
from sayline.runtime.limits import CALL_SECONDS, LEAVE_SECONDS
from sayline.runtime.transport import Headers, Received, Record, TransportError
from sayline_schemas.errors import InputError

try:
    from confluent_kafka import Consumer, KafkaError, KafkaException, Producer, TopicPartition
except ModuleNotFoundError:
    raise InputError(
        "--client librdkafka needs confluent-kafka; "
        "in Sayline's folder, run: pip install '.[librdkafka]'"
    ) from None

JOINING_POLL_MS = 20  # an assignment does not end a poll


class _Subscription:
    def __init__(self, cluster: Cluster, topic: str, max_batch: int, settings: Settings) -> None:
        self._topic, self._max_batch = topic, max_batch
        self._partitions: list[int] = []
        self._membership: Membership | None = None
        self._assignments = 0  # in place of the group's generation, which the library hides
        self._consumer = _open(Consumer, consumer_settings(cluster, settings))

    def join(self) -> None:
        with _trying_to(f"subscribe to {self._topic}"):
            self._consumer.subscribe([self._topic], self._assigned, self._revoked, self._revoked)

    def poll(self) -> tuple[list[Received], Membership | None]:
        """One by one: `consume` waits to fill its batch, and in a rebalance may leave holes."""
        batch: list[Received] = []
        seconds = (POLL_MS if self._membership else JOINING_POLL_MS) / 1000
        with _trying_to("read"):
            while len(batch) < self._max_batch:
                if (message := self._consumer.poll(0 if batch else seconds)) is None:
                    break
                if message.error():
                    raise _failure_to("read", message.error(), self._topic)
                batch.append(_received(message))
        return batch, self._membership

    def rewind(self) -> dict[int, int | None]:
        with _trying_to("read the group's offsets, which a hanging transaction can prevent"):
            self._consumer.assign([])  # the old positions are gone by the time the broker answers
            ours = [TopicPartition(self._topic, number) for number in self._partitions]
            found = _checked(self._consumer.committed(ours, CALL_SECONDS)) if ours else []
            # From 0, not from "the beginning": a late answer to that look-up can undo a seek.
            starts = {each.partition: max(0, each.offset) for each in found}
            self._consumer.assign(_places(self._topic, starts))
        return {each.partition: each.offset if each.offset >= 0 else None for each in found}

    def seek(self, partition: int, offset: int) -> None:
        with _trying_to("read"):
            self._consumer.seek(TopicPartition(self._topic, partition, offset))

    def position(self, partition: int) -> int | None:
        with _trying_to("read"):
            [place] = self._consumer.position([TopicPartition(self._topic, partition)])
        return place.offset if place.offset >= 0 else None

    def commit(self, offsets: Mapping[int, int]) -> None:
        places = _places(self._topic, offsets)
        with _trying_to("commit"):
            _checked(self._consumer.commit(offsets=places, asynchronous=False))

    def close(self) -> None:
        _close(self._consumer)

    def _assigned(self, consumer: Any, partitions: list[Any]) -> None:
        """Runs inside a poll, and the library joins no later generation before it has."""
        self._partitions = sorted(each.partition for each in partitions)
        self._assignments += 1
        membership = Membership(self._assignments, consumer.consumer_group_metadata())
        # The broker would not fence a member that has already lost its id.
        self._membership = membership if consumer.memberid() else None
        consumer.assign([])  # nothing is fetched before `rewind`

    def _revoked(self, _consumer: Any, _partitions: list[Any]) -> None:
        self._membership = None


class _Sender:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        failed: list[Any] = []
        reports = {
            "delivery.report.only.error": True,
            "on_delivery": lambda _, message: failed.append(message),
        }
        self._failed = failed
        self.producer = _open(Producer, producer_settings(cluster, settings) | reports)

    def send(
        self,
        topic: str,
        key: bytes | None,
        value: bytes | None,
        headers: Headers,
        partition: int | None,
    ) -> None:
        place = -1 if partition is None else partition
        try:
            self.producer.produce(topic, value, key, place, headers=[*headers])
        except KafkaException as error:
            self.confirm()  # an earlier record may have been the cause
            raise _failure_to("write", error.args[0], topic) from error

    def confirm(self) -> None:
        with _trying_to("write"):
            unanswered = self.producer.flush(CALL_SECONDS)
        if self._failed:
            error, topics = self._failed[0].error(), {each.topic() for each in self._failed}
            with _trying_to("write", " or ".join(sorted(topics))):
                if error.code() == KafkaError._PURGE_QUEUE:  # all it says of a failed transaction
                    self.producer.begin_transaction()  # raises the cause
                raise KafkaException(error)
        if unanswered:
            raise TransportError(f"could not write: no answer in {CALL_SECONDS} s")

    def start_transactions(self) -> None:
        with _trying_to("start transactions"):
            self.producer.init_transactions(CALL_SECONDS)

    def begin(self) -> None:
        with _trying_to("begin a transaction"):
            self.producer.begin_transaction()

    def commit(self, topic: str, offsets: Mapping[int, int], metadata: Any) -> None:
        with _trying_to("commit"):
            if offsets:
                places = _places(topic, offsets)
                self.producer.send_offsets_to_transaction(places, metadata, CALL_SECONDS)
            self.producer.commit_transaction(CALL_SECONDS)

    def close(self) -> None:
        with suppress(KafkaException, RuntimeError):  # the latter if it is closed already
            self.producer.purge()
            _close(self.producer)


def _open(kind: Any, settings: dict[str, Any]) -> Any:
    try:
        return kind(settings)
    except KafkaException as error:  # it connects later, so only a setting can be at fault
        raise InputError(f"--client librdkafka: {error.args[0].str()}") from None


def _close(client: Any) -> None:
    with suppress(KafkaException, errors.KafkaTimeoutError):  # the broker's timeouts do the rest
        within(2 * LEAVE_SECONDS, client.close)


def _places(topic: str, offsets: Mapping[int, int]) -> list[Any]:
    return [TopicPartition(topic, partition, offset) for partition, offset in offsets.items()]


def _checked(places: list[Any]) -> list[Any]:
    for place in places:
        if place.error:
            raise KafkaException(place.error)
    return places


def _received(message: Any) -> Received:
    record = Record(message.topic(), message.key(), message.value() or b"", _headers(message))
    return Received(record, message.partition(), message.offset(), message.timestamp()[1] / 1000)


def _headers(message: Any) -> Headers:
    try:
        return tuple((name, value or b"") for name, value in message.headers() or ())
    except SystemError:  # a name is not UTF-8, and the library then has no safe way to the others
        return ()


@contextmanager
def _trying_to(action: str, topic: str = "") -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise _failure_to(action, error.args[0], topic) from error


def _failure_to(action: str, error: Any, topic: str) -> Exception:
    """The broker's errors go by kafka-python's names, so that the same remedies are found."""
    if error.code() <= 0:
        return TransportError(f"could not {action}: {error.str()}")
    return failure_to(action, errors.for_code(error.code())(topic))


LIBRDKAFKA = Client(_Subscription, _Sender)
