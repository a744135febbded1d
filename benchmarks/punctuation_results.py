"""The tables of docs/results/punctuation.md: accuracy, recognisers' own marks, and delay."""

import csv
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import numpy as np
import typer

from sayline import Punctuator, Stream
from sayline.cli.running import run
from sayline.files import read_lines
from sayline.punctuation.limits import DEFAULT_LOOKAHEAD
from sayline.punctuation.model import LONG_PAUSES
from sayline.punctuation.spelling import MARKS
from sayline_training.punctuation.evaluate import Accuracy, evaluate, play
from sayline_training.punctuation.transcript import NO_SPEAKER, Transcript, read_transcript
from tables import table

CALLS = "conversation/earnings21-kaldi-test.tsv.xz"
FILES = {
    "Earnings calls, recognised": CALLS,
    "Podcasts": "conversation/podcasts-test.tsv.xz",
    "Meetings": "conversation/ami-test.tsv.xz",
    "TED talks, transcribed": "ted/test2011",
    "TED talks, recognised": "ted/test2011asr",
    "White House": "whitehouse/test.txt.xz",
    "European Parliament": "europarl/test.en.txt.gz",
    "Typed dialogues": "dialogue-text/sgd-test.tsv.xz",
}
RECOGNISERS = ("Amazon", "Google", "Speechmatics")

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def punctuation_results(
    data: Annotated[Path, typer.Argument(envvar="SAYLINE_DATA")], model: str = "english"
) -> None:
    punctuator = Punctuator.load(model)
    heads = ["Test file", "Whole text", "As a stream", "Comma", "Full stop", "Question mark"]
    heads += ["Sentence ends", "Capitals", "Calibration error"]
    rows = ([name, *_accuracy(punctuator, data / file)] for name, file in FILES.items())
    print(punctuator.id, table(heads, rows), sep="\n\n", end="\n\n", flush=True)
    heads = ["Recogniser", "Its own marks", "Ours, as a stream", "Ours, whole text"]
    print(table(heads, _against_recognisers(punctuator, data)), end="\n\n", flush=True)
    heads = ["The recogniser sends", "Median", "95th percentile", "Within 1 s"]
    print(table(heads, _delays(punctuator, read_transcript(data / CALLS, "".join(MARKS)))))


def _accuracy(punctuator: Punctuator, path: Path) -> list[str]:
    whole, stream = evaluate(punctuator, path), evaluate(punctuator, path, DEFAULT_LOOKAHEAD)
    scores = [whole.overall, stream.overall, *whole.marks.values(), whole.sentence_ends]
    cells = [f"{each.f1:.1f}" if each else "" for each in (*scores, whole.capitals)]
    return [*cells, f"{whole.calibration_error:.3f}"]


def _against_recognisers(punctuator: Punctuator, data: Path) -> Iterator[list[str]]:
    for name in RECOGNISERS:
        path = data / f"conversation/earnings21-{name.lower()}-test.tsv.xz"
        ours = [evaluate(punctuator, path, each) for each in (DEFAULT_LOOKAHEAD, None)]
        scores = [_own_marks(path), *((each.overall, each.sentence_ends) for each in ours)]
        yield [name, *(f"{marks.f1:.1f} ({ends.f1:.1f})" for marks, ends in scores)]


def _own_marks(path: Path) -> tuple[Accuracy, Accuracy]:
    """Score the column `own_mark` against `mark`: all marks, and then the ends of sentences."""
    rows = csv.DictReader(read_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE)
    events = ("", *MARKS)
    pairs = [[events.index(row[name] or "") for name in ("own_mark", "mark")] for row in rows]
    found, wanted = np.array(pairs).T
    return Accuracy.of(found, wanted), Accuracy.of(found > 1, wanted > 1)


def _delays(punctuator: Punctuator, calls: Transcript) -> Iterator[list[str]]:
    """Play the calls at speaking pace, and time each sentence from its last word."""
    unknown = np.full(len(calls), NO_SPEAKER)
    conditions: dict[str, tuple[Transcript, Sequence[float]]] = {
        "Times, speakers, and a pause at 0.5 s of silence": (calls, LONG_PAUSES[:1]),
        "The same, and the pause again at 1 s and 2 s": (calls, LONG_PAUSES),
        "Times and speakers, and no pause": (calls, ()),
        "Times alone": (replace(calls, speakers=unknown), ()),
    }
    for name, (text, pauses) in conditions.items():
        seconds = [
            math.inf if left is None else left - (sentence.end or 0)  # None: the call ended first
            for recording in text.by_recording()
            for left, sentence in play(Stream(punctuator), recording.columns(), 1, pauses)
        ]
        median, late = np.percentile(seconds, [50, 95], method="higher")
        yield [name, f"{median:.2f} s", f"{late:.2f} s", f"{np.mean(np.array(seconds) <= 1):.0%}"]


if __name__ == "__main__":
    run(app, "punctuation_results.py")
