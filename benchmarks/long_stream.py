"""Memory and speed over one long stream, hour by hour. Needs Linux."""

import mmap
import time
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.running import run
from sayline.worker.processor import Streams
from sayline.worker.punctuation import PunctuationHandler
from sayline.worker.settings import HandlerSettings
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest
from speed_punctuation import spoken_words
from tables import table

WORDS_AN_HOUR = 9_000
WORDS_A_MESSAGE = 10

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def long_stream(
    text: Annotated[Path, typer.Argument(help="What the speaker says.")],
    model: str = "english",
    hours: int = 10,
) -> None:
    words = spoken_words(text, hours * WORDS_AN_HOUR)
    if len(words) < hours * WORDS_AN_HOUR:
        raise InputError(f"{text}: too short for {hours} hours; give more text or fewer --hours")
    handler = PunctuationHandler.load(HandlerSettings((model,)))
    heads = ["Hour", "Resident MB", "Largest state, bytes", "Words a second"]
    print(f"{handler.models[0]}\n\n{table(heads, _hours(handler, iter(words), hours))}")


def _hours(handler: PunctuationHandler, words: Iterator[str], hours: int) -> Iterator[list[str]]:
    streams, seqs = Streams({}), count()
    for hour in range(1, hours + 1):
        largest, began = 0, time.process_time()
        for seq in islice(seqs, WORDS_AN_HOUR // WORDS_A_MESSAGE):
            chunk = " ".join(islice(words, WORDS_A_MESSAGE))
            handler.answer([NetworkRequest(session="s", seq=seq, text=chunk, more=True)], streams)
            largest = max(largest, len(streams.changes["s"] or b""))
        speed = WORDS_AN_HOUR / (time.process_time() - began)
        yield [f"{hour}", f"{_resident_bytes() / 1e6:.1f}", f"{largest:,}", f"{speed:,.0f}"]


def _resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE


if __name__ == "__main__":
    run(app, "long_stream.py")
