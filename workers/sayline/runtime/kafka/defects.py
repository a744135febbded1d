"""Workarounds for defects of kafka-python 3.0, each under a test that fails without it."""

from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from threading import Thread
from typing import Any, TypeVar

from kafka.cluster import ClusterMetadata
from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaTimeoutError
from kafka.producer.transaction_manager import TransactionalRequestResult
from kafka.record.default_records import DefaultRecordBatch

from sayline.runtime.limits import CALL_SECONDS

T = TypeVar("T")

_contains_abort_marker = Fetcher.PartitionRecords._contains_abort_marker
_read_msg = DefaultRecordBatch._read_msg
_wait = TransactionalRequestResult.wait


def mend_the_library() -> None:
    # The clients never pass this setting on, and would bring a deleted topic back, unfit for use.
    ClusterMetadata.DEFAULT_CONFIG["allow_auto_create_topics"] = False
    # Either of these would stop a partition for good.
    Fetcher.PartitionRecords._contains_abort_marker = _emptied_control_batch_is_no_abort
    DefaultRecordBatch._read_msg = _header_names_need_not_be_utf8
    TransactionalRequestResult.wait = _no_transaction_waits_for_ever


def within(seconds: float, call: Callable[[], T]) -> T:
    """Give up on a call that has no timeout. Its client is then unfit for further use."""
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
    """The consumer keeps the late reply to a request that timed out, and gives it to the next."""
    consumer.committed(partition, timeout_ms=seconds * 1000)
    offset: int | None = consumer.committed(partition, timeout_ms=seconds * 1000)
    return offset


def forget_coordinators(admin: Any) -> None:
    """The admin client asks a group's first coordinator for ever, even once that broker is lost."""
    admin._manager.cluster._coordinators.clear()


def close_at_once(producer: Any) -> None:
    """`close` flushes first and, should that time out, leaves the producer running."""
    with suppress(KafkaTimeoutError):
        producer.close(timeout=0)
    producer._sender.force_close()


def _no_transaction_waits_for_ever(result: Any, timeout_ms: float | None = None) -> bool:
    """A refused connection drops a transaction's request, and nothing else would end the wait."""
    if timeout_ms is not None:
        return bool(_wait(result, timeout_ms))
    if not _wait(result, CALL_SECONDS * 1000):
        raise KafkaTimeoutError(f"no answer in {CALL_SECONDS} s")
    return True


def _emptied_control_batch_is_no_abort(records: Any, batch: Any) -> bool:
    """Compaction empties control batches, and the client takes each to hold a record."""
    with suppress(StopIteration):
        return bool(_contains_abort_marker(records, batch))
    return False


def _header_names_need_not_be_utf8(batch: Any) -> Any:
    """The client decodes header names strictly, and can never get past such a record."""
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
