"""Workarounds for defects of kafka-python 3.0, each under a test that fails without it."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from copy import copy
from threading import Thread
from typing import Any, TypeVar

from kafka.cluster import ClusterMetadata
from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaTimeoutError
from kafka.net.selector import NetworkSelector
from kafka.producer.transaction_manager import TransactionalRequestResult
from kafka.record.default_records import DefaultRecordBatch

from sayline.kafka.unpacking import append_up_to_size
from sayline.worker.settings import CALL_SECONDS

T = TypeVar("T")

_contains_abort_marker = Fetcher.PartitionRecords._contains_abort_marker
_read_msg = DefaultRecordBatch._read_msg
_run = NetworkSelector.run
_wait = TransactionalRequestResult.wait


def patch_kafka_python() -> None:
    """Replace the library's faulty methods, for the whole process."""
    # The clients never pass this setting on, and would bring a deleted topic back, unfit for use.
    ClusterMetadata.DEFAULT_CONFIG["allow_auto_create_topics"] = False
    # Either of these would stop a partition for good.
    Fetcher.PartitionRecords._contains_abort_marker = _contains_abort_marker_or_is_empty
    DefaultRecordBatch._read_msg = _read_msg_leniently
    # A poll of a few kilobytes may unpack to gigabytes.
    Fetcher._append = append_up_to_size
    # The first would keep old batches in memory, and the second could wait for ever.
    NetworkSelector.run = _run_without_keeping_callers
    TransactionalRequestResult.wait = _wait_with_timeout


def within(seconds: float, call: Callable[[], T]) -> T:
    """Make a call that has no timeout, and give up in time. Its client must then be replaced."""
    result: Future[T] = Future()

    def run() -> None:
        try:
            result.set_result(call())
        except Exception as error:
            result.set_exception(error)

    # A pool would not do: the interpreter waits for its threads at exit.
    Thread(target=run, name="kafka-call", daemon=True).start()
    try:
        return result.result(seconds)
    except TimeoutError:
        raise KafkaTimeoutError(f"no answer in {seconds:g} s") from None


def fresh_committed_offset(consumer: Any, partition: Any, seconds: float) -> int | None:
    """Ask twice, since the first answer may be the late reply to a request that timed out."""
    consumer.committed(partition, timeout_ms=seconds * 1000)
    offset: int | None = consumer.committed(partition, timeout_ms=seconds * 1000)
    return offset


def forget_coordinators(admin: Any) -> None:
    """Clear the admin client's cache, or it would ask a lost coordinator for ever."""
    admin._manager.cluster._coordinators.clear()


def close_at_once(producer: Any) -> None:
    """Stop a producer. Its own `close` flushes first, and leaves it running if that times out."""
    with suppress(KafkaTimeoutError):
        producer.close(timeout=0)
    producer._sender.force_close()


def _wait_with_timeout(result: Any, timeout_ms: float | None = None) -> bool:
    """Wait with a timeout. A refused connection drops the request, and would leave us waiting."""
    if timeout_ms is not None:
        return bool(_wait(result, timeout_ms))
    if not _wait(result, CALL_SECONDS * 1000):
        raise KafkaTimeoutError(f"no answer in {CALL_SECONDS} s")
    return True


def _run_without_keeping_callers(selector: Any, coroutine: Any, *arguments: object) -> Any:
    """Raise a copy of a timeout. The library keeps the original in a reference cycle.

    Every empty poll ends in a timeout. Its traceback would keep the callers' variables, and so a
    whole batch, in memory until the next garbage collection.
    """
    try:
        return _run(selector, coroutine, *arguments)
    except KafkaTimeoutError as error:
        raise copy(error.with_traceback(None)) from None


def _contains_abort_marker_or_is_empty(records: Any, batch: Any) -> bool:
    """Accept a control batch that compaction has emptied. The client expects a record in each."""
    with suppress(StopIteration):
        return bool(_contains_abort_marker(records, batch))
    return False


def _read_msg_leniently(batch: Any) -> Any:
    """Read a record whose header name is not UTF-8. The client could never get past it."""
    try:
        return _read_msg(batch)
    except UnicodeDecodeError:
        batch._buffer = _LenientBytes(batch._buffer)
        return _read_msg(batch)


class _LenientBytes(bytearray):
    def __getitem__(self, index: Any) -> Any:
        part = super().__getitem__(index)
        return _LenientBytes(part) if isinstance(index, slice) else part

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)
