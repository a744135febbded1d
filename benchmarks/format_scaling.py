"""Time and memory of readers and writers on a long segment, and on one ten times as long."""

import json
import time
import tracemalloc
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from sayline.cli.running import run
from sayline.files import read_lines
from sayline.formats import network_of, read, write
from sayline.formats.nbest import align
from sayline.punctuation.punctuator import Punctuated
from sayline_schemas.messages import Hypothesis

Job = Callable[[], Iterable[object]]

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def format_scaling(data: Annotated[Path, typer.Argument(help="The folder of corpora.")]) -> None:
    with TemporaryDirectory() as folder:
        once, tenfold = (
            {name: _cost(job) for name, job in _jobs(data, Path(folder), times)}
            for times in (1, 10)
        )
    print("| Job | Milliseconds | Tenfold | Peak kB | Tenfold |\n|---|---|---|---|---|")
    for name, (seconds, peak) in once.items():
        slower, larger = tenfold[name][0] / seconds, tenfold[name][1] / peak
        print(f"| {name} | {seconds * 1e3:.1f} | {slower:.1f} | {peak / 1e3:,.0f} | {larger:.1f} |")


def _jobs(data: Path, folder: Path, times: int) -> Iterator[tuple[str, Job]]:
    """Yield jobs on the largest real lattices, network and n-best list, made `times` as long."""
    plf = max(read_lines(data / "fisher/fisher_dev.plf.xz"), key=len)
    slf = max((data / "asr-samples/htk-slf").glob("*.slf"), key=lambda file: file.stat().st_size)
    network = max(map(network_of, read(data / "dstc2/dev.jsonl.xz", "dstc2")), key=len)
    results = [Punctuated("", network * times)]
    files = {
        "plf": [f"({plf[1:-1] * times})"],
        "slf": _joined(list(read_lines(slf)), times),
        "moses": write(results, "moses"),
        "srilm": write(results, "srilm"),
    }
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines), "utf-8")
        yield f"Read `{name}`", partial(read, folder / name, name)
    for name in ("plf", "paths", "table"):
        yield f"Write `{name}`", partial(write, results, name)
    texts = _largest_nbest(data)
    longer = [Hypothesis(text=f"{text} " * times) for text in texts]
    yield "Align, longer hypotheses", partial(align, longer)
    yield "Align, more hypotheses", partial(align, [Hypothesis(text=t) for t in texts] * times)


def _largest_nbest(data: Path) -> list[str]:
    job = json.loads("".join(read_lines(data / "asr-samples/aws/04-alternative-results.json.xz")))
    segments = job["results"]["segments"]
    lists = ([each["transcript"] for each in segment["alternatives"]] for segment in segments)
    return max(lists, key=lambda texts: len(" ".join(texts).split()))


def _joined(lines: list[str], times: int) -> Iterator[str]:
    """Yield copies of a PocketSphinx lattice, each starting at the node where the last ends."""
    rows = [dict(field.split("=") for field in line.split()) for line in lines if "=" in line]
    nodes, links = ([row for row in rows if key in row] for key in "IJ")
    step, seconds = len(nodes) - 1, float(nodes[0]["t"])  # the nodes are numbered backwards
    yield f"# PocketSphinx\nstart={step * times} end=0 N={step * times + 1} L={len(links) * times}"
    for copy in range(times):
        shift, delay = step * copy, seconds * (times - 1 - copy)
        for node in nodes[bool(copy) :]:
            yield f"I={int(node['I']) + shift} t={float(node['t']) + delay:.2f} W={node['W']}"
        for index, link in enumerate(links, len(links) * copy):
            yield f"J={index} S={int(link['S']) + shift} E={int(link['E']) + shift} p={link['p']}"


def _cost(job: Job) -> tuple[float, int]:
    """Return the best of three times, and the peak memory from a fourth run, which is traced."""
    seconds = []
    for _ in range(3):
        began = time.process_time()
        deque(job(), maxlen=0)
        seconds.append(time.process_time() - began)
    tracemalloc.start()
    deque(job(), maxlen=0)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return min(seconds), peak


if __name__ == "__main__":
    run(app, "format_scaling.py")
