"""Recordings from other tools' logs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import chain, groupby
from pathlib import Path

from sayline.files import name_of
from sayline.formats import FORMATS, read
from sayline.formats.dstc2 import read_dstc2_calls
from sayline.formats.nbest import count_words, network_of
from sayline.formats.reading import located, numbered_lines, recording_of
from sayline.formats.text import fields_in
from sayline.kafka.admin import count_partitions
from sayline.kafka.config import Cluster
from sayline.kafka.writer import Writer
from sayline.worker.handlers import KINDS
from sayline.worker.punctuation import MAX_CHUNK_WORDS
from sayline.worker.settings import MAX_RECORD_BYTES
from sayline.worker.transport import Received, Record, record_of
from sayline_schemas.codec import Encoding, pack, validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest, Message, NetworkRequest

# Cutting a long segment, such as a whole call, into messages that a worker's stream takes.


def chunks_of(segment: NetworkRequest) -> Iterator[NetworkRequest]:
    """Yield the pieces, which all have the segment's `seq`. Only the last has its pause."""
    if max(len(segment.columns or ()), count_words(segment)) <= MAX_CHUNK_WORDS:
        yield segment
        return
    columns = network_of(segment)
    for start in range(0, len(columns), MAX_CHUNK_WORDS):
        end = start + MAX_CHUNK_WORDS
        pause = segment.pause if end >= len(columns) else None
        update = {"columns": columns[start:end], "text": None, "nbest": None, "pause": pause}
        yield segment.model_copy(update=update)


Timed = tuple[float, ActRequest | NetworkRequest]


def imported(
    files: Sequence[Path],
    name: str,
    *,
    words: Path | None = None,
    stream: bool = False,
    session: str | None = None,
) -> list[Received]:
    """The files' requests, in order of time. With `stream`, each session is one speech."""
    if name == "dstc2":
        timed: Iterable[Timed] = (each for file in files for each in read_dstc2_calls(file))
    else:
        timed = _in_a_row(read(file, name, words=words, pauses=stream) for file in files)
    if session:
        timed = _in_one_session(timed, session)
    if name != "json":  # messages say for themselves where their streams end
        timed = _as_streams(timed) if stream else _without_partials(timed)
    entries = (_entry(time, request) for time, request in timed)
    return sorted(entries, key=lambda entry: entry.time)


def _in_a_row(files: Iterable[Iterable[NetworkRequest]]) -> Iterator[Timed]:
    """A segment is sent when its last word ends. Each file begins where the last one stopped."""
    now = 0.0
    for requests in files:
        start = now
        for request in requests:
            ends = [column.end for column in request.columns or () if column.end is not None]
            now = max(now, start + max(ends, default=0))
            yield now, request


def _in_one_session(timed: Iterable[Timed], session: str) -> Iterator[Timed]:
    """Number the segments anew, since each file counts from 0."""
    seq = 0
    for time, request in timed:
        if isinstance(request, ActRequest) or request.flush is not None:
            raise InputError("--session joins pieces of speech, and these are calls; leave it out")
        yield time, request.model_copy(update={"session": session, "seq": seq})
        seq += not request.partial


def _without_partials(timed: Iterable[Timed]) -> Iterator[Timed]:
    return (each for each in timed if isinstance(each[1], ActRequest) or not each[1].partial)


def _as_streams(timed: Iterable[Timed]) -> Iterator[Timed]:
    """A segment that is cut in pieces moves the later numbers of its session on."""
    last: dict[str, tuple[float, int]] = {}
    added: Counter[str] = Counter()
    for time, request in timed:
        if isinstance(request, ActRequest):
            yield time, request
            continue
        chunks = [request] if request.partial else list(chunks_of(request))
        for seq, chunk in enumerate(chunks, request.seq + added[request.session]):
            yield time, chunk.model_copy(update={"more": True, "seq": seq})
        if not request.partial:
            last[request.session] = time, seq
            added[request.session] += len(chunks) - 1
    for session, (time, seq) in last.items():
        yield time, NetworkRequest(session=session, flush=seq)


def _entry(time: float, request: ActRequest | NetworkRequest) -> Received:
    kind = KINDS["nlg" if isinstance(request, ActRequest) else "punctuation"]
    return Received(record_of(request, kind.input_topic), 0, 0, time)


# Writing a file's messages, or its speech, to a topic.


def message_records(file: Path, topic: str, encoding: Encoding) -> Iterator[Record]:
    """Key each line's object by its session. The rest is for the topic's reader to judge."""
    for place, line in numbered_lines(file):
        with located(file, place):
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
    """A recogniser's segments go as a stream. Only messages keep their partials."""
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
    """Return their count, once the broker has them all."""
    count_partitions(cluster, [topic])  # refuses a topic that is missing
    with closing(Writer(cluster)) as writer:
        return writer.write(_fitting(records, file))


def _fitting(records: Iterable[Record], file: Path) -> Iterator[Record]:
    for number, record in enumerate(records, start=1):
        if record.size > MAX_RECORD_BYTES:
            raise InputError(f"{name_of(file)}, message {number}: too large for Kafka; split it")
        yield record
