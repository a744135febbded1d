"""Bounds on how much kafka-python unpacks at a time.

A broker limits only the compressed size of a batch, and a megabyte may unpack to a gigabyte. Left
to itself, the client would take the worker past its memory limit, and then each of its successors.
"""

from collections.abc import Callable, Iterator, Mapping
from gzip import GzipFile
from io import BufferedReader, BytesIO
from typing import Any

from kafka.codec import snappy_decode
from kafka.consumer.fetcher import Fetcher
from kafka.errors import CorruptRecordError
from kafka.record.default_records import DefaultRecordBatch
from kafka.record.util import decode_varint, encode_varint
from lz4.frame import LZ4FrameFile
from zstandard import ZstdDecompressor

from sayline.worker.settings import MAX_POLL_BYTES
from sayline.worker.transport import size_of

_MOST_READ = 2**20  # bytes of one record: what a default broker would take of it uncompressed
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
    size = sum(_size(each) for records in drained.values() for each in records)
    records = part.record_iterator if part else None

    def until_full() -> Iterator[Any]:
        nonlocal size
        while size <= MAX_POLL_BYTES and (record := next(records or iter(()), None)):
            size += _size(record)
            yield record

    if records:
        part.record_iterator = until_full()
    try:
        count: int = _append(fetcher, drained, part, max_records, update_offsets)
    finally:
        if records and part.record_iterator is not None:  # None once it has been drained
            part.record_iterator = records
    return max_records if size > MAX_POLL_BYTES else count


def _size(record: Any) -> int:
    """Return what `Record.size` will be for one of the library's records."""
    size = len(record.key or b"") + len(record.value or b"")
    if record.headers:  # most have none, and a poll adds its records up again for each partition
        size += size_of(tuple((name, value or b"") for name, value in record.headers))
    return size


def unpack_gradually() -> None:
    """Make this process unpack a record only when it is due, and only the start of a huge one.

    It is for workers, which refuse such a record. Commands that copy records need them whole.
    """
    DefaultRecordBatch.__iter__ = _iterate_gradually


def _iterate_gradually(batch: Any) -> Any:
    if open_packed := _OPENERS.get(batch.compression_type):
        return _records(batch, open_packed(bytes(batch._buffer[batch._pos :])))
    return _iterate(batch)


def _records(batch: Any, unpacked: Any) -> Iterator[Any]:
    """Have the batch parse its records one by one."""
    for _ in range(batch._num_records):
        length = _read_length(unpacked)
        record = unpacked.read(min(length, _MOST_READ))
        if length > _MOST_READ:
            for left in range(length - _MOST_READ, 0, -_MOST_READ):
                unpacked.read(min(left, _MOST_READ))
            record = _stand_in(record)
        batch._buffer, batch._pos = _varint(len(record)) + record, 0
        yield batch._read_msg()
    if unpacked.read(1):
        raise CorruptRecordError("a compressed batch has more records than it says")


def _stand_in(start: bytes) -> bytes:
    """Return a record with the time and offset of a huge one, and only its `start` as the value.

    That is still too large for a worker, whose dead letter leads to the whole one in the topic.
    """
    end = 0
    for _field in ("attributes", "time", "offset"):
        _, end = decode_varint(start, end)
    no_key, no_headers = _varint(-1), _varint(0)
    return b"".join([start[:end], no_key, _varint(len(start)), start, no_headers])


def _read_length(unpacked: Any) -> int:
    """Read the varint that opens a record. The top bit of a byte says that more follow."""
    encoded = b""
    while byte := unpacked.read(1):
        encoded += byte
        if byte < b"\x80":
            length: int = decode_varint(encoded)[0]
            if length > 0:
                return length
            break
    raise CorruptRecordError("a compressed batch lacks one of its records")


def _varint(number: int) -> bytearray:
    encoded = bytearray()
    encode_varint(number, encoded.append)
    return encoded
