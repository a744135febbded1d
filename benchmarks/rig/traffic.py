"""Real requests, from the public corpora."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from sayline.formats import read
from sayline.nlg.corpus import read_rows
from sayline.worker.handlers import KINDS
from sayline.worker.transport import Record, record_of
from sayline_schemas.messages import ActRequest, NetworkRequest

CHUNKS_A_STREAM = 10


@dataclass(frozen=True)
class Traffic:
    """Real requests, used in turn, and from the beginning again when they run out."""

    name: str
    kind: str
    requests: Sequence[ActRequest | NetworkRequest]
    streamed: bool = False

    def records(self, first: int, number: int) -> list[Record]:
        """The requests from `first` on, in new sessions, which take turns and all end."""
        length = CHUNKS_A_STREAM if self.streamed else 1
        records = []
        for step in range(length):
            stream = {"seq": step, "more": step < length - 1} if self.streamed else {}
            for start in range(first, first + number, length):
                request = self.requests[(start + step) % len(self.requests)]
                request = request.model_copy(update={"session": f"call-{start}", **stream})
                records.append(record_of(request, KINDS[self.kind].input_topic))
        return records


def acts(data: Path) -> Traffic:
    rows = read_rows(data / "rnnlg/restaurant/test.json")
    return Traffic("acts", "nlg", [ActRequest(session="-", turn=0, act=row.acts) for row in rows])


def networks(data: Path) -> Traffic:
    return Traffic("lone networks", "punctuation", [*read(data / "dstc2/dev.jsonl.xz", "dstc2")])


def streams(data: Path) -> Traffic:
    """A recogniser's networks of a debate, cut into a chunk for each second of speech."""
    files = sorted(data.glob("watson-speeches/dem-debate-*/*.json.xz"))
    segments = (segment for file in files for segment in read(file, "watson"))
    columns = (column for segment in segments for column in segment.columns or ())
    seconds = groupby(columns, lambda column: int(column.end or 0))
    chunks = [NetworkRequest(session="-", columns=tuple(second)) for _, second in seconds]
    return Traffic("streams", "punctuation", chunks, streamed=True)
