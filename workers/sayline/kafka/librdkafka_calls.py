"""Calling librdkafka, and turning its errors into ours."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any

from confluent_kafka import KafkaException, TopicPartition
from kafka import errors

from sayline.kafka import config as cluster
from sayline.kafka.patches import within
from sayline.worker.settings import LEAVE_SECONDS
from sayline.worker.transport import TransportError
from sayline_schemas.errors import InputError


def open_client(kind: Any, settings: dict[str, Any]) -> Any:
    try:
        return kind(settings)
    except KafkaException as error:  # it connects later, so only a setting can be at fault
        raise InputError(f"--client librdkafka: {error.args[0].str()}") from None


def close_in_time(close: Callable[[], object]) -> None:
    with suppress(KafkaException, errors.KafkaTimeoutError):  # the broker's timeouts do the rest
        within(2 * LEAVE_SECONDS, close)


def places_of(topic: str, offsets: Mapping[int, int]) -> list[Any]:
    return [TopicPartition(topic, partition, offset) for partition, offset in offsets.items()]


@contextmanager
def trying_to(action: str, topic: str = "") -> Iterator[None]:
    try:
        yield
    except KafkaException as error:
        raise failure_to(action, error.args[0], topic) from error


def failure_to(action: str, error: Any, topic: str) -> Exception:
    """The broker's errors go by kafka-python's names, so that the same remedies are found."""
    if error.code() <= 0:
        return TransportError(f"could not {action}: {error.str()}")
    return cluster.failure_to(action, errors.for_code(error.code())(topic))
