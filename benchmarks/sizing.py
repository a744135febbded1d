"""The CPU and memory that one worker takes, idle and under real traffic, on a broker of its own.

It takes about four minutes, and needs Linux, Java 17 and Maven.
"""

import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import count, groupby
from pathlib import Path
from typing import Annotated
from urllib.error import URLError
from urllib.request import ProxyHandler, build_opener

import typer
from prometheus_client.parser import text_string_to_metric_families

from sayline.cli.exits import run
from sayline.formats import read
from sayline.handlers.kinds import KINDS
from sayline.runtime.kafka.cluster import Cluster
from sayline.runtime.kafka.writer import Writer
from sayline.runtime.transport import Record, record_of
from sayline_schemas.messages import ActRequest, NetworkRequest
from sayline_training.nlg.corpus import read_rows

HOST = "127.0.0.1"
SAYLINE = Path(sys.executable).with_name("sayline")
LAUNCHER = Path(__file__).parent.parent / "deploy/broker/launcher.py"
FIRST, BACKLOG = 1_000, 5_000  # messages
IDLE_SECONDS, STEADY_SECONDS = 20, 10
MODEST_RATE = 10
CHUNKS_A_STREAM = STEADY_SECONDS  # so a steady rate of N is N speakers in real time

app = typer.Typer(add_completion=False)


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
    assigned: bool


@dataclass(frozen=True)
class Worker:
    """A running `sayline worker`."""

    process: subprocess.Popen[bytes]
    port: int

    def reading(self) -> Reading:
        with build_opener(ProxyHandler({})).open(f"http://{HOST}:{self.port}/metrics") as page:
            families = text_string_to_metric_families(page.read().decode())
        values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
        served = sum(values["sayline_messages_total", each] for each in ("answered", "held"))
        taken = int(values["sayline_batch_size_sum",])
        return Reading(
            at=time.monotonic(),
            cpu=values["process_cpu_seconds_total",],
            resident=values["process_resident_memory_bytes",],
            handling=values["sayline_handling_seconds_sum",],
            batches=values["sayline_batch_size_count",],
            taken=taken,
            failed=taken - served,
            latency=values["sayline_latency_seconds_sum",],
            assigned=("sayline_lag", "0") in values,
        )

    def having_taken(self, messages: int) -> Reading:
        """Wait until it has its partitions, and has committed this many messages in all."""
        while self.process.poll() is None:
            time.sleep(0.25)
            try:
                now = self.reading()
            except URLError:  # it is not listening yet
                continue
            if now.assigned and now.taken >= messages:
                return now
        sys.exit("the worker ended")


@app.command(help=__doc__)
def sizing(data: Annotated[Path, typer.Argument(help="The folder of public corpora.")]) -> None:
    traffics = _acts(data), _networks(data), _stream(data)
    with _broker() as servers, closing(Writer(Cluster(servers))) as writer:
        print("| Traffic | Load | Messages | Failed | A second | Batch | CPU ms each ", end="")
        print("| CPU | Busy | Mean latency, ms | MB |\n" + "|---" * 11 + "|")
        for traffic in traffics:
            with _worker(traffic.kind, servers) as worker:
                for load, before, after in _trials(traffic, worker, writer):
                    print(f"| {traffic.name} | {load} | {_cells(before, after)} |", flush=True)


def _trials(
    traffic: Traffic, worker: Worker, writer: Writer
) -> Iterator[tuple[str, Reading, Reading]]:
    def offer(number: int, *, steadily: bool) -> tuple[Reading, Reading]:
        taken = worker.having_taken(0).taken
        records = traffic.records(taken, number)
        before = worker.reading()
        if steadily:
            writer.write(_paced(records))
        else:
            worker.process.send_signal(signal.SIGSTOP)
            writer.write(records)
            worker.process.send_signal(signal.SIGCONT)
        return before, worker.having_taken(taken + number)

    yield "first backlog", *offer(FIRST, steadily=False)
    before, after = offer(BACKLOG, steadily=False)
    yield "backlog", before, after
    capacity = BACKLOG / (after.cpu - before.cpu)
    yield "modest", *offer(MODEST_RATE * STEADY_SECONDS, steadily=True)
    yield "half of capacity", *offer(int(capacity / 2) * STEADY_SECONDS, steadily=True)
    before = worker.reading()
    time.sleep(IDLE_SECONDS)
    yield "idle", before, worker.reading()


def _paced(records: Sequence[Record]) -> Iterator[Record]:
    times = count(time.monotonic(), STEADY_SECONDS / len(records))
    for record, due in zip(records, times, strict=False):
        time.sleep(max(0, due - time.monotonic()))
        yield record


def _cells(before: Reading, after: Reading) -> str:
    seconds, cpu = after.at - before.at, after.cpu - before.cpu
    messages, failed = after.taken - before.taken, after.failed - before.failed
    shares = f"{cpu / seconds:.1%} | {(after.handling - before.handling) / seconds:.1%}"
    if not messages:
        return f"0 | | | | | {shares} | | {after.resident / 1e6:.0f}"
    return (
        f"{messages:,.0f} | {failed:.0f} | {messages / seconds:,.0f}"
        f" | {messages / (after.batches - before.batches):.1f} | {1000 * cpu / messages:.2f}"
        f" | {shares} | {1000 * (after.latency - before.latency) / messages:,.0f}"
        f" | {after.resident / 1e6:.0f}"
    )


def _acts(data: Path) -> Traffic:
    rows = read_rows(data / "rnnlg/restaurant/test.json")
    return Traffic("acts", "nlg", [ActRequest(session="-", turn=0, act=row.acts) for row in rows])


def _networks(data: Path) -> Traffic:
    return Traffic("lone networks", "punctuation", [*read(data / "dstc2/dev.jsonl.xz", "dstc2")])


def _stream(data: Path) -> Traffic:
    """A recogniser's networks of a debate, cut into a chunk for each second of speech."""
    files = sorted(data.glob("watson-speeches/dem-debate-*/*.json.xz"))
    segments = (segment for file in files for segment in read(file, "watson"))
    columns = (column for segment in segments for column in segment.columns or ())
    seconds = groupby(columns, lambda column: int(column.end or 0))
    chunks = [NetworkRequest(session="-", columns=tuple(second)) for _, second in seconds]
    return Traffic("streams", "punctuation", chunks, streamed=True)


@contextmanager
def _broker() -> Iterator[str]:
    port = _free_port()
    servers = f"{HOST}:{port}"
    with _running(sys.executable, LAUNCHER, "--port", port) as launcher:
        if not launcher.stdout or not launcher.stdout.readline():
            sys.exit("the broker did not start")
        create = [str(SAYLINE), "topics", "create", "--bootstrap-servers", servers]
        subprocess.run(create, check=True, stdout=subprocess.DEVNULL)
        yield servers


@contextmanager
def _worker(kind: str, servers: str) -> Iterator[Worker]:
    port = _free_port()
    flags = "--bootstrap-servers", servers, "--http-port", port
    with _running(SAYLINE, "worker", kind, *flags) as process:
        yield Worker(process, port)


@contextmanager
def _running(*command: object) -> Iterator[subprocess.Popen[bytes]]:
    environment = os.environ | {"OMP_NUM_THREADS": "1"}  # as in the image
    with subprocess.Popen([*map(str, command)], env=environment, stdout=subprocess.PIPE) as process:
        try:
            yield process
        finally:
            process.terminate()
            process.send_signal(signal.SIGCONT)  # a stopped process would never end


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as server:
        return int(server.getsockname()[1])


if __name__ == "__main__":
    run(app, "sizing.py")
