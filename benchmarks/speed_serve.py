"""How quickly `sayline serve` answers acts and streams, on one core. Needs Linux and two cores."""

import asyncio
import json
import os
import re
import socket
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count, cycle
from pathlib import Path
from statistics import median, quantiles
from typing import Annotated

import typer
import uvicorn
from fastapi import FastAPI, Response
from websockets.asyncio.client import ClientConnection, connect

from rig.processes import HOST, SAYLINE, Process, TrialError, free_port, running
from sayline.cli.running import run
from sayline.server.run import config_for
from sayline.worker.heap import tune_garbage_collector
from sayline_schemas.errors import InputError
from speed_punctuation import spoken_words
from tables import table

ACTS_A_SECOND = 200
WORDS_A_SECOND = 2.5
ROUNDS = 10
ACTS = (
    "inform(name='{name}';food=thai;area='Union Square')",
    "inform(name='{name}';phone='415 555 0134')",
    "inform(name='{name}';pricerange=cheap;kidsallowed=no)",
    "inform_only_match(name='{name}';near='Nob Hill')",
)

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def speed_serve(
    text: Annotated[Path, typer.Argument(help="What the speakers say.")],
    streams: int = 500,
    words: Annotated[int, typer.Option(help="In each message of a stream.")] = 5,
    seconds: Annotated[int, typer.Option(help="How long each stream speaks.")] = 40,
) -> None:
    each = int(seconds * WORDS_A_SECOND)
    speech = spoken_words(text, streams * each)
    if len(speech) < streams * each:  # a repeated text would flatter the tagger's cache
        raise InputError(f"{text}: too short; give more text, or fewer --streams or --seconds")
    speeches = [speech[start : start + each] for start in range(0, len(speech), each)]
    *others, core = sorted(os.sched_getaffinity(0))
    os.sched_setaffinity(0, others)
    with _serving(core, SAYLINE, "serve", "--max-streams", streams, "--port") as sayline:
        with _serving(core, sys.executable, __file__, "--empty-route") as empty:
            print(_acts(sayline, empty), end="\n\n", flush=True)
        print(asyncio.run(_streams(sayline, speeches, words)))


@dataclass(frozen=True)
class Server:
    process: Process
    port: int

    def cpu_seconds(self) -> float:
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(each.read_text().split()[0]) for each in threads) / 1e9

    def peak_megabytes(self) -> float:
        [kilobytes] = re.findall(
            r"VmHWM:\s*(\d+)", Path(f"/proc/{self.process.pid}/status").read_text()
        )
        return int(kilobytes) * 1024 / 1e6


@contextmanager
def _serving(core: int, *command: object) -> Iterator[Server]:
    """Run a server on one core. Its command gets the port as a last argument."""
    port = free_port()
    with running("taskset", "--cpu-list", core, *command, port) as process:
        while process.poll() is None:
            with suppress(ConnectionRefusedError), socket.create_connection((HOST, port)):
                break
            time.sleep(0.1)
        else:
            raise TrialError("the server did not start")
        yield Server(process, port)


def _serve_an_empty_route(port: int) -> None:
    """Serve a route that does nothing, with the same framework, server and settings."""
    empty = FastAPI()

    @empty.post("/v1/generate")
    async def nothing() -> Response:
        return Response()

    config = config_for(empty)
    config.host, config.port = HOST, port
    tune_garbage_collector()
    uvicorn.Server(config).run()


@dataclass
class Trial:
    """Requests to one server. `name` gives the restaurant's name for each turn."""

    server: Server
    name: Callable[[int], str]
    turns: Iterator[int] = field(default_factory=count)
    round_trips: list[float] = field(default_factory=list)
    cpu_seconds: float = 0

    def run_for_a_second(self) -> None:
        """Post acts at a steady rate. A bare socket adds the least time of its own."""
        with socket.create_connection((HOST, self.server.port)) as connection:
            began, cpu = time.perf_counter(), self.server.cpu_seconds()
            for number, act in zip(range(ACTS_A_SECOND), cycle(ACTS)):
                turn = next(self.turns)
                fields = {"session": "call", "turn": turn, "act": act.format(name=self.name(turn))}
                request = _http_request(json.dumps(fields))
                time.sleep(max(0, began + number / ACTS_A_SECOND - time.perf_counter()))
                sent = time.perf_counter()
                connection.sendall(request)
                _read_response(connection)
                self.round_trips.append(time.perf_counter() - sent)
            self.cpu_seconds += self.server.cpu_seconds() - cpu


def _http_request(body: str) -> bytes:
    head = f"POST /v1/generate HTTP/1.1\r\nHost: {HOST}\r\nContent-Length: {len(body)}"
    return f"{head}\r\nContent-Type: application/json\r\n\r\n{body}".encode()


def _read_response(connection: socket.socket) -> None:
    head, _, body = connection.recv(65_536).partition(b"\r\n\r\n")
    if not head.startswith(b"HTTP/1.1 200"):
        raise TrialError("an act was not answered")
    [length] = re.findall(rb"content-length: (\d+)", head)
    if missing := int(length) - len(body):
        connection.recv(missing, socket.MSG_WAITALL)


def _acts(sayline: Server, empty: Server) -> str:
    """Time the trials in turns, so that any change in the machine's speed meets them all."""
    trials = {
        "An empty route": Trial(empty, lambda turn: "Blue Door"),
        "A seen act": Trial(sayline, lambda turn: "Blue Door"),
        "A seen act with a new value": Trial(sayline, "Door {}".format),
    }
    for trial in trials.values():
        Trial(trial.server, "Warm {}".format).run_for_a_second()
    for _ in range(ROUNDS):
        for trial in trials.values():
            trial.run_for_a_second()
    least = median(trials["An empty route"].round_trips)
    heads = [f"At {ACTS_A_SECOND} a second", "Median, ms", "Times the empty route", "p99, ms"]
    rows = [
        [
            name,
            f"{median(trial.round_trips) * 1000:.2f}",
            f"{median(trial.round_trips) / least:.2f}",
            f"{_p99(trial.round_trips) * 1000:.2f}",
            f"{trial.cpu_seconds / len(trial.round_trips) * 1000:.2f}",
        ]
        for name, trial in trials.items()
    ]
    return table([*heads, "Server's CPU, ms"], rows)


async def _streams(server: Server, speeches: Sequence[list[str]], words: int) -> str:
    """Time each sentence from when the message that released it was due to be sent."""
    sockets = [await connect(f"ws://{HOST}:{server.port}/v1/stream") for _ in speeches]
    interval, delays = words / WORDS_A_SECOND, list[float]()
    began, cpu = time.monotonic(), server.cpu_seconds()
    async with asyncio.TaskGroup() as tasks:
        for number, (each, speech) in enumerate(zip(sockets, speeches, strict=True)):
            chunks = [" ".join(speech[at : at + words]) for at in range(0, len(speech), words)]
            start = began + 0.1 + interval * number / len(sockets)
            tasks.create_task(_speak(each, chunks, start, interval))
            tasks.create_task(_listen(each, delays))
    busy = (server.cpu_seconds() - cpu) / (time.monotonic() - began)
    heads = ["Streams", "Words a message", "Sentences", "Median, ms", "p99, ms", "CPU", "Peak MB"]
    times = [f"{each * 1000:.0f}" for each in (median(delays), _p99(delays))]
    memory = f"{server.peak_megabytes():.0f}"
    return table(
        heads, [[f"{len(sockets)}", f"{words}", f"{len(delays):,}", *times, f"{busy:.0%}", memory]]
    )


async def _speak(
    connection: ClientConnection, chunks: Sequence[str], start: float, interval: float
) -> None:
    for number, chunk in enumerate(chunks):
        due, more = start + number * interval, number + 1 < len(chunks)
        await asyncio.sleep(due - time.monotonic())
        await connection.send(json.dumps({"text": chunk, "more": more, "meta": {"due": due}}))
    await connection.send("")


async def _listen(connection: ClientConnection, delays: list[float]) -> None:
    async for frame in connection:
        if "error" in (sentence := json.loads(frame)):
            raise TrialError(sentence["error"]["message"])
        delays.append(time.monotonic() - sentence["meta"]["due"])


def _p99(values: Sequence[float]) -> float:
    return quantiles(values, n=100)[-1]


if __name__ == "__main__":
    if sys.argv[1:2] == ["--empty-route"]:
        _serve_an_empty_route(int(sys.argv[2]))
    else:
        run(app, "speed_serve.py")
