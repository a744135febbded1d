"""The speed of the punctuation models on one core.

Each figure is the process's CPU time, with the model loaded and warm, in the median of several
passes (for the networks, in their sum).
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import mean, median
from typing import Annotated, TypeVar, cast

import typer

from sayline.cli.running import run
from sayline.files import read_lines
from sayline.formats import read
from sayline.punctuation.consensus import consensus
from sayline.punctuation.hidden_events import HiddenEventModel
from sayline.punctuation.model import GapModel, Scores, Token
from sayline.punctuation.punctuator import Punctuator
from sayline.punctuation.spelling import split_mark
from sayline.punctuation.stream import SentenceFinder, Stream
from sayline.worker.processor import Streams
from sayline.worker.punctuation import PunctuationHandler
from sayline.worker.settings import HandlerSettings
from sayline_schemas.codec import decode, encode
from sayline_schemas.messages import NetworkRequest
from tables import Measurement, measurement_table

T = TypeVar("T")

PASSES = 5
SEGMENT, BATCH, CHUNK = 25, 128, 10
WORDS = 4 * BATCH * SEGMENT

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def speed_punctuation(data: Annotated[Path, typer.Argument(envvar="SAYLINE_DATA")]) -> None:
    print(measurement_table(rows(data)))


def rows(data: Path) -> Iterator[Measurement]:
    words = spoken_words(data / "europarl/test.en.txt.gz", WORDS)
    yield from _hidden_events(data / "hidden-ngram/model.arpa.gz", _cut(words, SEGMENT))
    punctuator = Punctuator.load("english")
    handler = PunctuationHandler.load(HandlerSettings(("english",)))
    yield _texts(punctuator, _cut(words, SEGMENT))
    yield _stream_against_text(punctuator, words)
    yield _stream(handler, _cut(words, CHUNK))
    networks = list(islice(read(data / "dstc2/dev.jsonl.xz", "dstc2"), 500))
    yield _networks(punctuator, networks)


def spoken_words(text: Path, count: int) -> list[str]:
    """Return a text's first words, as a recogniser would write them."""
    spoken = (split_mark(word)[0] for line in read_lines(text) for word in line.split())
    return list(islice(filter(None, spoken), count))


def _hidden_events(arpa: Path, texts: Sequence[Sequence[str]]) -> Iterator[Measurement]:
    """Time words to posteriors, with no network built, as SRILM's `hidden-ngram` works."""
    exact, segments = Punctuator.load(arpa).model, _tokens(texts)
    assert isinstance(exact, HiddenEventModel)
    single = SEGMENT / _seconds_each(exact.score, _cut(segments, 1))
    batched = SEGMENT * BATCH / _seconds_each(exact.score, _cut(segments, BATCH))
    listed = SEGMENT / _seconds_each(exact.with_hypotheses(1_000).score, _cut(segments[:50], 1))
    yield _rate(f"3-gram, exact posteriors, one segment of {SEGMENT} words at a time", single)
    yield _rate(f"3-gram, exact posteriors, {BATCH} segments at a time", batched)
    yield _rate("3-gram, 1,000-best mode, which gains nothing from a batch", listed)


def _texts(punctuator: Punctuator, segments: Sequence[Sequence[str]]) -> Measurement:
    whole = 1e3 * _seconds_each(punctuator.punctuate, list(map(" ".join, segments)))
    model = 1e3 * _seconds_each(punctuator.model.score, _cut(_tokens(segments), 1))
    measure = f"Tagger, a text of {SEGMENT} words to its network and readable text"
    return measure, f"{whole:.2f} ms ({model:.2f} in the model)"


def _stream_against_text(punctuator: Punctuator, words: Sequence[str]) -> Measurement:
    """Time the same words both ways, in turn, so that a busy machine slows both alike."""
    stream, ratios = Stream(punctuator), []
    for part in _cut(words, 10 * SEGMENT):
        chunks, texts = ([*map(" ".join, _cut(part, size))] for size in (CHUNK, SEGMENT))
        streamed = len(chunks) * _one_pass(stream.feed, chunks)
        ratios.append(streamed / (len(texts) * _one_pass(punctuator.punctuate, texts)))
    measure = (
        f"Tagger, a word in a stream of {CHUNK} words a chunk, "
        f"against a word in a text of {SEGMENT} words"
    )
    return measure, f"{median(ratios):.1f} times the CPU"


def _stream(handler: PunctuationHandler, chunks: Sequence[Sequence[str]]) -> Measurement:
    speech = [
        NetworkRequest(session="s", seq=seq, text=" ".join(chunk), more=True)
        for seq, chunk in enumerate(chunks)
    ]
    streams = Streams({})
    seconds = median(
        _one_pass(lambda request: handler.answer([request], streams), part)
        for part in _cut(speech, len(speech) // PASSES)
    )
    measure = (
        f"Tagger, a stream of {CHUNK} words a message through the worker's handler, "
        "its state decoded and encoded each time"
    )
    return _rate(measure, CHUNK / seconds)


def _networks(punctuator: Punctuator, requests: Sequence[NetworkRequest]) -> Measurement:
    """Time a message from its bytes to its answer's, inside the model and outside it."""
    model = _Timed(punctuator.model)
    handler = PunctuationHandler(SentenceFinder(replace(punctuator, model=cast(GapModel, model))))

    def answer(value: bytes) -> None:
        [[result]] = handler.answer([decode(NetworkRequest, value)], Streams({}))
        encode(result)

    whole = 1e3 * _one_pass(answer, list(map(encode, requests)) * PASSES)
    inside = 1e3 * model.seconds / (len(requests) * PASSES)
    networks = [each.columns or () for each in requests]
    arcs = mean(sum(len(column.arcs) for column in columns) for columns in networks)
    words = mean(len(consensus(columns).words) for columns in networks)
    return (
        f"Tagger, a lone DSTC2 network (on average {arcs:.0f} arcs and {words:.1f} words), "
        "from its bytes to its answer's",
        f"{inside:.2f} ms in the model, and {whole - inside:.2f} ms outside it",
    )


class _Timed:
    """A model that adds up its time on whole texts."""

    def __init__(self, model: GapModel) -> None:
        self._model, self.marks, self.seconds = model, model.marks, 0.0
        self.as_written = model.as_written

    def score(self, segments: Sequence[Sequence[Token]]) -> list[Scores]:
        began = time.process_time()
        scores = self._model.score(segments)
        self.seconds += time.process_time() - began
        return scores


def _tokens(texts: Sequence[Sequence[str]]) -> list[list[Token]]:
    return [list(map(Token, words)) for words in texts]


def _seconds_each(work: Callable[[T], object], inputs: Sequence[T]) -> float:
    return median(_one_pass(work, inputs) for _ in range(PASSES))


def _one_pass(work: Callable[[T], object], inputs: Sequence[T]) -> float:
    began = time.process_time()
    for each in inputs:
        work(each)
    return (time.process_time() - began) / len(inputs)


def _rate(measure: str, words_a_second: float) -> Measurement:
    return measure, f"{words_a_second:,.0f} words a second"


def _cut(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


if __name__ == "__main__":
    run(app, "speed_punctuation.py")
