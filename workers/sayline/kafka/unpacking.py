"""Bounds on how much kafka-python unpacks at a time. `patches.py` installs them.

A broker limits only the compressed size of a batch, and a megabyte may unpack to a gigabyte. Left
to itself, the client would take the worker past its memory limit, and then each of its successors.
"""

from collections.abc import Callable, Iterator, Mapping
from gzip import GzipFile
from io import BufferedReader, BytesIO
from typing import Any

from kafka.codec import snappy_decode
from kafka.consumer.fetcher import Fetcher
from kafka.record.default_records import DefaultRecordBatch
from kafka.record.util import decode_varint, encode_varint
from lz4.frame import LZ4FrameFile
from zstandard import ZstdDecompressor

from sayline.worker.settings import MAX_POLL_BYTES

_SKIP_BYTES = 2**20
_OPENERS: Mapping[int, Callable[[bytes], Any]] = {
    DefaultRecordBatch.CODEC_GZIP: lambda packed: GzipFile(fileobj=BytesIO(packed)),
    DefaultRecordBatch.CODEC_LZ4: lambda packed: LZ4FrameFile(BytesIO(packed)),
    DefaultRecordBatch.CODEC_ZSTD: lambda packed: BufferedReader(
        ZstdDecompressor().stream_reader(packed, read_across_frames=True)
    ),
    # Snappy is unpacked whole, since it shrinks nothing by more than about 20 times.
    DefaultRecordBatch.CODEC_SNAPPY: lambda packed: BytesIO(snappy_decode(packed)),
}

_append = Fetcher._append
_iterate = DefaultRecordBatch.__iter__


def append_up_to_size(
    fetcher: Any, drained: Any, part: Any, max_records: int, update_offsets: bool
) -> int:
    """End a poll at MAX_POLL_BYTES. The client counts only records, which may unpack to gigabytes.

    Like the original, it returns how many records it took. Returning `max_records` ends the poll.
    """
    size = sum(each.serialized_value_size for records in drained.values() for each in records)
    records = part.record_iterator if part else None

    def until_full() -> Iterator[Any]:
        nonlocal size
        while size <= MAX_POLL_BYTES and (record := next(records or iter(()), None)):
            size += record.serialized_value_size
            yield record

    if records:
        part.record_iterator = until_full()
    try:
        count: int = _append(fetcher, drained, part, max_records, update_offsets)
    finally:
        if records and part.record_iterator is not None:  # None once it has been drained
            part.record_iterator = records
    return max_records if size > MAX_POLL_BYTES else count


def unpack_gradually(batch: Any) -> Any:
    """Return an iterator over a batch's records, which unpacks each one only when it is due."""
    if open_packed := _OPENERS.get(batch.compression_type):
        return _records(batch, open_packed(bytes(batch._buffer[batch._pos :])))
    return _iterate(batch)


def _records(batch: Any, unpacked: Any) -> Iterator[Any]:
    """Have the batch parse its records one by one. Cut short any that is larger than a poll."""
    for _ in range(batch._num_records):
        length = _read_varint(unpacked)
        record = unpacked.read(min(length, MAX_POLL_BYTES + 1))
        if length > MAX_POLL_BYTES:
            for left in range(length - len(record), 0, -_SKIP_BYTES):
                unpacked.read(min(left, _SKIP_BYTES))
            record = _stand_in(record)
        batch._buffer, batch._pos = _varint(len(record)) + record, 0
        yield batch._read_msg()


def _stand_in(start: bytes) -> bytes:
    """Return a record with the time and offset of the one that has this `start`, as its value.

    It is still too large for a worker, whose dead letter then leads to the whole one in the topic.
    """
    end = 0
    for _field in ("attributes", "time", "offset"):
        _, end = decode_varint(start, end)
    no_key, no_headers = _varint(-1), _varint(0)
    return b"".join([start[:end], no_key, _varint(len(start)), start, no_headers])


def _read_varint(unpacked: Any) -> int:
    encoded = unpacked.read(1)
    while encoded[-1] & 0x80 and (more := unpacked.read(1)):  # the top bit says that more follow
        encoded += more
    number: int = decode_varint(encoded)[0]
    return number


def _varint(number: int) -> bytearray:
    encoded = bytearray()
    encode_varint(number, encoded.append)
    return encoded
