"""A worker that is measured by its own metrics, and real requests to send it."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

from prometheus_client.parser import text_string_to_metric_families

from rig.processes import HOST, SAYLINE, Process, TrialError, free_port, paused, running
from sayline.formats import read
from sayline.kafka.clients import Producer
from sayline.kafka.config import Cluster
from sayline.kafka.librdkafka import LIBRDKAFKA
from sayline.nlg.corpus import read_rows
from sayline.worker.handlers import KINDS
from sayline.worker.transport import Record, record_of
from sayline_schemas.messages import ActRequest, NetworkRequest

PATIENCE_SECONDS = 600

CHUNKS_A_STREAM = 10


@dataclass(frozen=True)
class Traffic:
    """Real requests, used in turn, and from the beginning again when they run out."""

    name: str
    kind: str
    requests: Sequence[ActRequest | NetworkRequest]
    length: int = 1  # the messages in a session; more than one make a stream

    def records(self, first: int, number: int) -> list[Record]:
        """Return `number` requests from `first` on, in new sessions. Streams take turns."""
        starts = range(first, first + number, self.length)
        return [self._record(start, seq) for seq in range(self.length) for start in starts]

    def steady(self, first: int, number: int) -> tuple[list[Record], list[Record], list[Record]]:
        """Return what to send before, during and after a steady load of `number` requests.

        Speakers do not all begin and end in the same second. So each has one stream under way when
        the load begins, and another when it ends. The sessions are those of `2 * number` requests.
        """
        if (length := self.length) == 1:
            return [], self.records(first, number), []
        chunks = sorted(
            (speaker % length + (later - 1) * length + seq, speaker, start + later * number, seq)
            for speaker, start in enumerate(range(first, first + number, length))
            for later in (0, 1)
            for seq in range(length)
        )
        parts: tuple[list[Record], list[Record], list[Record]] = [], [], []
        for second, _, start, seq in chunks:
            parts[second // length + 1].append(self._record(start, seq))
        return parts

    def _record(self, start: int, seq: int) -> Record:
        """Return message `seq` of the session that begins with request number `start`."""
        stream = {"seq": seq, "more": seq < self.length - 1} if self.length > 1 else {}
        request = self.requests[(start + seq) % len(self.requests)]
        request = request.model_copy(update={"session": f"call-{start}", **stream})
        return record_of(request, KINDS[self.kind].input_topic)


def acts(data: Path) -> Traffic:
    rows = read_rows(data / "rnnlg/restaurant/test.json")
    return Traffic("acts", "nlg", [ActRequest(session="-", turn=0, act=row.acts) for row in rows])


def networks(data: Path) -> Traffic:
    """Return DSTC2's turns. Each is sent in a session of its own, so each is numbered 0."""
    turns = read(data / "dstc2/dev.jsonl.xz", "dstc2")
    return Traffic(
        "lone networks", "punctuation", [it.model_copy(update={"seq": 0}) for it in turns]
    )


def streams(data: Path) -> Traffic:
    """Return a recogniser's networks of a debate, in a chunk for each second of speech."""
    files = sorted(data.glob("watson-speeches/dem-debate-*/*.json.xz"))
    segments = (segment for file in files for segment in read(file, "watson"))
    columns = (column for segment in segments for column in segment.columns or ())
    seconds = groupby(columns, lambda column: int(column.end or 0))
    chunks = [NetworkRequest(session="-", columns=tuple(second)) for _, second in seconds]
    return Traffic("streams", "punctuation", chunks, CHUNKS_A_STREAM)


@dataclass(frozen=True)
class Reading:
    """A worker's own counters, at one moment."""

    at: float
    cpu: float
    resident: float
    handling: float
    batches: float
    taken: int
    failed: float
    latency: float
    latencies: Mapping[float, float]  # how many messages took at most so many seconds
    open_streams: int
    assigned: bool


@dataclass(frozen=True)
class Worker:
    """A running `sayline worker`."""

    process: Process
    port: int
    writer: Producer

    def reading(self) -> Reading:
        with build_opener(ProxyHandler({})).open(f"http://{HOST}:{self.port}/metrics") as page:
            families = text_string_to_metric_families(page.read().decode())
        values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
        served = sum(values["sayline_messages_total", each] for each in ("answered", "held"))
        # Both counts come from one metric. In mid-batch, other metrics may be ahead of it.
        taken = int(sum(its for key, its in values.items() if key[0] == "sayline_messages_total"))
        return Reading(
            at=time.monotonic(),
            cpu=values["process_cpu_seconds_total",],
            resident=values["process_resident_memory_bytes",],
            handling=values["sayline_handling_seconds_sum",],
            batches=values["sayline_batch_size_count",],
            taken=taken,
            failed=taken - served,
            latency=values["sayline_latency_seconds_sum",],
            latencies={
                float(key[1]): its
                for key, its in values.items()
                if key[0] == "sayline_latency_seconds_bucket"
            },
            open_streams=int(values["sayline_open_streams",]),
            assigned=("sayline_lag", "0") in values,
        )

    def wait_for(self, messages: int) -> Reading:
        """Wait until it has its partitions, and has committed this many messages in all."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.25)
            try:
                now = self.reading()
            except URLError:  # it is not listening yet
                continue
            if now.assigned and now.taken >= messages:
                return now
        raise TrialError("the worker ended, or is stuck")

    def offer(self, records: Sequence[Record], seconds: float = 0) -> tuple[Reading, Reading]:
        """Send records over `seconds`, or as a backlog. Return the readings before and after."""
        before = self.wait_for(0)
        if seconds:
            self.writer.write(_paced(records, seconds))
        else:
            with paused(self.process):
                self.writer.write(records)
        return before, self.wait_for(before.taken + len(records))


@contextmanager
def worker(kind: str, servers: str, *flags: object, on: Sequence[str] = ()) -> Iterator[Worker]:
    """Run a worker for a `with` block. `on` is a command to run it under, such as `taskset`."""
    port = free_port()
    flags += "--bootstrap-servers", servers, "--http-port", port
    with (
        running(*on, SAYLINE, "worker", kind, *flags) as process,
        closing(LIBRDKAFKA.producer(Cluster(servers))) as writer,  # quick, so pauses are short
    ):
        yield Worker(process, port, writer)


def _paced(records: Sequence[Record], seconds: float) -> Iterator[Record]:
    times = count(time.monotonic(), seconds / len(records))
    for record, due in zip(records, times, strict=False):
        time.sleep(max(0, due - time.monotonic()))
        yield record
