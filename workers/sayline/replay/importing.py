"""Making a recording from DSTC2 call logs, or from a recogniser's output."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from sayline.formats import read
from sayline.formats.dstc2 import read_dstc2_calls
from sayline.formats.requests import count_words, network_of
from sayline.worker.handlers import KINDS
from sayline.worker.punctuation import MAX_CHUNK_WORDS
from sayline.worker.transport import Received, record_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import ActRequest, NetworkRequest

_Timed = tuple[float, ActRequest | NetworkRequest]


def imported(
    files: Sequence[Path],
    name: str,
    *,
    words: Path | None = None,
    stream: bool = False,
    session: str | None = None,
) -> list[Received]:
    """Return the requests in files of the format `name`, in order of time.

    With `stream`, each session is one continuous speech. With `session`, all go in that session.
    """
    if name == "dstc2":
        timed: Iterable[_Timed] = (each for file in files for each in read_dstc2_calls(file))
    else:
        timed = _with_times(read(file, name, words=words, pauses=stream) for file in files)
    if session:
        timed = _in_one_session(timed, session)
    if name != "json":  # messages say for themselves where their streams end
        timed = _as_streams(timed) if stream else _without_partials(timed)
    entries = (_entry(time, request) for time, request in timed)
    return sorted(entries, key=lambda entry: entry.time)


def chunks_of(segment: NetworkRequest) -> Iterator[NetworkRequest]:
    """Cut a long segment, such as a whole call, into chunks that a worker's stream accepts.

    They all keep the segment's `seq`. Only the last has its pause.
    """
    if max(len(segment.columns or ()), count_words(segment)) <= MAX_CHUNK_WORDS:
        yield segment
        return
    columns = network_of(segment)
    for start in range(0, len(columns), MAX_CHUNK_WORDS):
        end = start + MAX_CHUNK_WORDS
        pause = segment.pause if end >= len(columns) else None
        update = {"columns": columns[start:end], "text": None, "nbest": None, "pause": pause}
        yield segment.model_copy(update=update)


def _with_times(files: Iterable[Iterable[NetworkRequest]]) -> Iterator[_Timed]:
    """Time each segment by the end of its last word. A file starts where the last one ended."""
    now = 0.0
    for requests in files:
        start = now
        for request in requests:
            ends = [column.end for column in request.columns or () if column.end is not None]
            now = max(now, start + max(ends, default=0))
            yield now, request


def _in_one_session(timed: Iterable[_Timed], session: str) -> Iterator[_Timed]:
    """Move the segments to one session, and renumber them, since each file counts from 0."""
    seq = 0
    for time, request in timed:
        if isinstance(request, ActRequest) or request.flush is not None:
            raise InputError("--session joins pieces of speech, and these are calls; leave it out")
        yield time, request.model_copy(update={"session": session, "seq": seq})
        seq += not request.partial


def _without_partials(timed: Iterable[_Timed]) -> Iterator[_Timed]:
    return (each for each in timed if isinstance(each[1], ActRequest) or not each[1].partial)


def _as_streams(timed: Iterable[_Timed]) -> Iterator[_Timed]:
    """Make each session a stream: cut long segments, renumber the rest, and end with a flush."""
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
