"""A `Sender` on librdkafka."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from confluent_kafka import KafkaError, KafkaException, Producer

from sayline.kafka.config import Cluster
from sayline.kafka.library import Offsets, Settings
from sayline.kafka.librdkafka_calls import (
    close_in_time,
    failure_to,
    open_client,
    places_of,
    trying_to,
)
from sayline.kafka.librdkafka_settings import producer_settings
from sayline.worker.settings import CALL_SECONDS
from sayline.worker.transport import Headers, TransportError


class LibrdkafkaSender:
    def __init__(self, cluster: Cluster, settings: Settings) -> None:
        failed: list[Any] = []
        reports = {
            "delivery.report.only.error": True,
            "on_delivery": lambda _, message: failed.append(message),
        }
        self._failed = failed
        self.producer = open_client(Producer, producer_settings(cluster, settings) | reports)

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
            raise failure_to("write", error.args[0], topic) from error

    def confirm(self) -> None:
        with trying_to("write"):
            unanswered = _with_callbacks(self.producer.flush, CALL_SECONDS)
        if self._failed:
            error, topics = self._failed[0].error(), {each.topic() for each in self._failed}
            with trying_to("write", " or ".join(sorted(topics))):
                if error.code() == KafkaError._PURGE_QUEUE:  # all it says of a failed transaction
                    self.producer.begin_transaction()  # raises the cause
                raise KafkaException(error)
        if unanswered:
            raise TransportError(f"could not write: no answer in {CALL_SECONDS} s")

    def start_transactions(self) -> None:
        with trying_to("start transactions"):
            self.producer.init_transactions(CALL_SECONDS)

    def begin(self) -> None:
        with trying_to("begin a transaction"):
            self.producer.begin_transaction()

    def commit(self, topic: str, offsets: Offsets, metadata: Any) -> None:
        with trying_to("commit"):
            try:
                if offsets:  # while the records are on their way, which saves two round trips
                    places = places_of(topic, offsets)
                    self.producer.send_offsets_to_transaction(places, metadata, CALL_SECONDS)
            finally:  # a record that failed is the better reason
                self.confirm()
            _with_callbacks(self.producer.commit_transaction, CALL_SECONDS)

    def close(self) -> None:
        def drop_and_close() -> None:
            with suppress(KafkaException):
                _with_callbacks(self.producer.purge)  # it has no timeout either
            _with_callbacks(self.producer.close)

        close_in_time(drop_and_close)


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
