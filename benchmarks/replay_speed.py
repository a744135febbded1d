"""How much faster than real time a recording replays, and the memory at ten times the length."""

import os
import subprocess
import sys
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import Annotated

import typer

from sayline.cli.running import run
from sayline.replay.recording import read_recording, saving
from sayline.replay.run import renamed
from sayline.worker.dead_letters import session_of
from sayline.worker.transport import Received

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def replay_speed(recording: Path, nlg_model: Annotated[str, typer.Option()] = "restaurant") -> None:
    print("| Length | Calls, s | Replay, s | Ratio | Peak MB |\n|---|---|---|---|---|")
    with TemporaryDirectory() as folder:
        for times in (1, 10):
            path = Path(folder, "calls.jsonl")
            deque(saving(_repeated(recording, times), path), maxlen=0)
            spoken, (seconds, peak) = _spoken_seconds(path), _replay(path, nlg_model)
            ratio = spoken / seconds
            print(f"| {times} | {spoken:,.0f} | {seconds:.1f} | {ratio:,.0f} | {peak / 1e6:.0f} |")


def _repeated(recording: Path, times: int) -> Iterator[Received]:
    for number in range(times):
        for entry in read_recording(recording):
            yield renamed(entry, f"{number}/{{}}".format)


def _spoken_seconds(recording: Path) -> float:
    """Add up the time from each session's first message to its last."""
    first: dict[str, float] = {}
    last: dict[str, float] = {}
    for entry in read_recording(recording):
        session = session_of(entry.record)
        first.setdefault(session, entry.time)
        last[session] = entry.time
    return sum(last.values()) - sum(first.values())


def _replay(recording: Path, nlg_model: str) -> tuple[float, int]:
    """Return the whole command's seconds, and its peak resident bytes."""
    sayline = Path(sys.executable).with_name("sayline")
    command = [str(sayline), "replay", str(recording), "--nlg-model", nlg_model]
    began = perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit("the replay failed")
    return perf_counter() - began, usage.ru_maxrss * 1024


if __name__ == "__main__":
    run(app, "replay_speed.py")
