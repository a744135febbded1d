"""Writing a file's messages, or its speech, to a topic: what `sayline send` does."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain, groupby
from pathlib import Path

from sayline.files import name_of
from sayline.formats import FORMATS, read
from sayline.formats.reading import located, numbered_lines, recording_of
from sayline.formats.text import fields_in
from sayline.kafka.admin import count_partitions
from sayline.kafka.config import Cluster
from sayline.kafka.kafka_python import KafkaPythonProducer
from sayline.replay.importing import chunks_of
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import Record, record_of
from sayline_schemas.codec import Encoding, pack, validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Message, NetworkRequest


def message_records(file: Path, topic: str, encoding: Encoding) -> Iterator[Record]:
    """Yield each line's JSON object, keyed by its session. No other field is validated."""
    for location, line in numbered_lines(file):
        with located(file, location):
            fields = fields_in(line)
            session = validate(Message, {"session": fields.get("session")}).session
            record = Record(topic, session.encode(), pack(fields, encoding))
        yield record


def speech_records(
    file: Path,
    name: str,
    words: Path | None,
    topic: str,
    encoding: Encoding,
    separate: bool = False,
) -> Iterator[Record]:
    """Return the speech in a file of the format `name`, as records.

    A recogniser's segments go as a stream, unless `separate`. Partials are kept only from `json`.
    """
    joins = name in FORMATS and FORMATS[name].is_continuous and not separate
    requests = read(file, name, words=words, pauses=joins)
    wanted = (request for request in requests if name == "json" or not request.partial)
    sent = _as_live_streams(wanted) if joins else wanted
    return (record_of(request, topic, encoding) for request in sent)


def _as_live_streams(requests: Iterable[NetworkRequest]) -> Iterator[NetworkRequest]:
    """Make a stream of each channel, and flush it when its recording ends."""
    for _, segments in groupby(requests, lambda request: recording_of(request.session)):
        last: dict[str, int] = {}
        for chunk in chain.from_iterable(map(chunks_of, segments)):
            seq = last[chunk.session] = last.get(chunk.session, -1) + 1
            yield chunk.model_copy(update={"more": True, "seq": seq})
        yield from (NetworkRequest(session=session, flush=seq) for session, seq in last.items())


def send_records(cluster: Cluster, topic: str, records: Iterable[Record], file: Path) -> int:
    """Write the records, and return their count once the broker has them all."""
    count_partitions(cluster, [topic])  # refuses a topic that is missing
    with closing(KafkaPythonProducer(cluster)) as writer:
        return writer.write(_refusing_oversized(records, file))


def _refusing_oversized(records: Iterable[Record], file: Path) -> Iterator[Record]:
    for number, record in enumerate(records, start=1):
        if record.size > MAX_RECORD_BYTES:
            raise InputError(f"{name_of(file)}, message {number}: too large for Kafka; split it")
        yield record
