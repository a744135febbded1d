"""A `Subscription` on librdkafka."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from operator import methodcaller
from typing import Any

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from sayline.kafka.config import Cluster
from sayline.kafka.library import Membership, Offsets, Settings
from sayline.kafka.librdkafka_calls import (
    close_in_time,
    failure_to,
    open_client,
    places_of,
    trying_to,
)
from sayline.kafka.librdkafka_settings import consumer_settings
from sayline.kafka.reader import POLL_MS
from sayline.worker.settings import CALL_SECONDS, MAX_POLL_BYTES
from sayline.worker.transport import Headers, Received, Record, TransportError

JOINING_POLL_MS = 20  # an assignment does not end a poll


class LibrdkafkaSubscription:
    def __init__(self, cluster: Cluster, topic: str, settings: Settings) -> None:
        self._topic = topic
        self._partitions: list[int] = []
        self._membership: Membership | None = None
        self._assignments = 0  # in place of the group's generation, which the library hides
        self._consumer = open_client(Consumer, consumer_settings(cluster, settings))

    def join(self, last_offsets: Callable[[], Offsets]) -> None:
        def revoked(_consumer: Any, _partitions: list[Any]) -> None:
            self._membership = None
            if offsets := last_offsets():
                with suppress(TransportError):  # their next owner repeats a little
                    self.commit(offsets)

        with trying_to(f"subscribe to {self._topic}"):
            self._consumer.subscribe([self._topic], self._assigned, revoked, revoked)

    def poll(self, limit: int, *, wait: bool) -> tuple[list[Received], Membership | None]:
        """One by one: `consume` waits to fill its batch, and in a rebalance may leave holes."""
        batch: list[Received] = []
        size = 0
        seconds = (POLL_MS if self._membership else JOINING_POLL_MS) / 1000
        with trying_to("read"):
            while len(batch) < limit and size <= MAX_POLL_BYTES:
                if (message := self._consumer.poll(seconds if wait and not batch else 0)) is None:
                    break
                if not (error := message.error()):
                    batch.append(_received(message))
                    size += len(batch[-1].record.value)
                elif error.code() != KafkaError._AUTO_OFFSET_RESET:
                    raise failure_to("read", error, self._topic)
                elif membership := self._membership:
                    lost = membership.positions_lost + 1
                    self._membership = replace(membership, positions_lost=lost)
        return batch, self._membership

    def committed(self) -> dict[int, int | None]:
        with trying_to("read the group's offsets, which a hanging transaction can prevent"):
            self._consumer.assign([])  # the old positions are gone by the time the broker answers
            ours = [TopicPartition(self._topic, number) for number in self._partitions]
            found = _checked(self._consumer.committed(ours, CALL_SECONDS)) if ours else []
        return {each.partition: each.offset if each.offset >= 0 else None for each in found}

    def seek(self, offsets: Offsets) -> None:
        with trying_to("read"):
            self._consumer.assign(places_of(self._topic, offsets))

    def position(self, partition: int) -> int | None:
        with trying_to("read"):
            [place] = self._consumer.position([TopicPartition(self._topic, partition)])
        return place.offset if place.offset >= 0 else None

    def commit(self, offsets: Offsets) -> None:
        places = places_of(self._topic, offsets)
        with trying_to("commit"):
            _checked(self._consumer.commit(offsets=places, asynchronous=False))

    def close(self) -> None:
        close_in_time(self._consumer.close)

    def _assigned(self, consumer: Any, partitions: list[Any]) -> None:
        """Runs inside a poll, and the library joins no later generation before it has."""
        self._partitions = sorted(each.partition for each in partitions)
        self._assignments += 1
        membership = Membership(self._assignments, consumer.consumer_group_metadata())
        # The broker would not fence a member that has already lost its id.
        self._membership = membership if consumer.memberid() else None
        consumer.assign([])  # nothing is fetched before `seek`


def _checked(places: list[Any]) -> list[Any]:
    for place in places:
        if place.error:
            raise KafkaException(place.error)
    return places


def _received(message: Any) -> Received:
    record = Record(message.topic(), message.key(), message.value() or b"", _headers(message))
    return Received(record, message.partition(), message.offset(), message.timestamp()[1] / 1000)


def _headers(message: Any) -> Headers:
    """None at all if a name is not UTF-8: the library then returns a list that is unsafe to read.

    It leaves an error set too. Python raises that here, but not after a plain call in hot code.
    """
    try:
        headers = methodcaller("headers")(message)
    except SystemError:
        return ()
    return tuple((name, value or b"") for name, value in headers or ())
