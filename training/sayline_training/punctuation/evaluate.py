"""Scoring a punctuation model on a transcript: its marks, capitals and calibration."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Self

import numpy as np

from sayline.punctuation.model import LONG_PAUSES, Floats, GapModel, Ids, Scores
from sayline.punctuation.punctuator import Punctuated, Punctuator
from sayline.punctuation.spelling import ends_sentence
from sayline.punctuation.stream import Sentence, Stream
from sayline_schemas.networks import EMPTY, Column
from sayline_training.punctuation.transcript import Transcript, case_of, read_transcript

_LEAST_ARC = 0.01  # by default, a less likely mark never reaches a network
_BINS = 10
_CHUNK = 500  # words that a stream is fed at once, which changes nothing but the speed


@dataclass(frozen=True)
class Accuracy:
    """Precision, recall and F1 in percent. `count` is how many there were to find."""

    precision: float
    recall: float
    f1: float
    count: int

    @classmethod
    def of(cls, found: Ids, wanted: Ids) -> Self:
        """Compare labels, of which 0 is none."""
        right = np.count_nonzero(wanted[found == wanted])
        claimed, count = int(np.count_nonzero(found)), int(np.count_nonzero(wanted))
        shares = right / max(1, claimed), right / max(1, count), 2 * right / max(1, claimed + count)
        precision, recall, f1 = (float(100 * share) for share in shares)
        return cls(precision, recall, f1, count)


@dataclass(frozen=True)
class Evaluation:
    """A model's scores.

    In `sentence_ends`, all marks that end a sentence count as one. `capitals` counts those
    inside sentences, and is None if the text has no capitals.
    """

    marks: dict[str, Accuracy]
    overall: Accuracy
    sentence_ends: Accuracy
    capitals: Accuracy | None
    calibration_error: float
    signature: str

    def __str__(self) -> str:
        rows = {
            **self.marks,
            "overall": self.overall,
            "ends": self.sentence_ends,
            "capitals": self.capitals,
        }
        table = [
            f"{name:<9}{row.precision:>9.1f}{row.recall:>8.1f}{row.f1:>7.1f}{row.count:>8}"
            for name, row in rows.items()
            if row
        ]
        heading = f"{'precision':>18}{'recall':>8}{'F1':>7}{'count':>8}"
        calibration = f"calibration error {self.calibration_error:.3f}"
        return "\n".join([heading, *table, calibration, self.signature])


def evaluate(punctuator: Punctuator, path: Path, lookahead: int | None = None) -> Evaluation:
    """Score each recording of a file as a whole text or, given a `lookahead`, as a stream."""
    model = punctuator.model
    text = read_transcript(path, "".join(model.marks))
    scores = _predict(punctuator, text, lookahead)
    found, wanted = scores.marks.argmax(axis=1), text.events(model.marks)
    closes = np.array([False, *map(ends_sentence, model.marks)])
    return Evaluation(
        marks={
            mark: Accuracy.of(found == event, wanted == event)
            for event, mark in enumerate(model.marks, 1)
        },
        overall=Accuracy.of(found, wanted),
        sentence_ends=Accuracy.of(closes[found], closes[wanted]),
        capitals=_capitals(scores, text),
        calibration_error=calibration_error(scores.marks, wanted),
        signature=f"model:{punctuator.id}|data:{_checksum(text)}|words:{len(text.words)}"
        f"|turns:{text.ends_turn().sum()}|lookahead:{'all' if lookahead is None else lookahead}"
        f"|version:{version('sayline')}",
    )


def held_out_scores(model: GapModel, texts: Mapping[str, Transcript]) -> dict[str, float]:
    """Return the overall F1 on each text, for a manifest."""
    scores = {}
    for name, text in texts.items():
        found = _predict(Punctuator(model, ""), text).marks.argmax(axis=1)
        scores[f"f1 {name}"] = round(Accuracy.of(found, text.events(model.marks)).f1, 1)
    return scores


def _predict(punctuator: Punctuator, text: Transcript, lookahead: int | None = None) -> Scores:
    """Return a row for each word of the transcript, read back from what a user would get."""
    punctuator = replace(punctuator, min_probability=0)
    recordings = [recording.columns() for recording in text.by_recording()]
    results: Sequence[Punctuated] = (
        punctuator.punctuate_all(recordings)
        if lookahead is None
        else [
            sentence
            for columns in recordings
            for _, sentence in play(Stream(punctuator, lookahead), columns)
        ]
    )
    marks = _distributions(chain(*(each.columns for each in results)), punctuator.model.marks)
    cases = [case_of(word) for result in results for word in result.text.split()]
    return Scores(marks, np.array(cases))


def play(
    stream: Stream,
    columns: Sequence[Column],
    chunk: int = _CHUNK,
    reported: Sequence[float] = LONG_PAUSES,
) -> Iterator[tuple[float | None, Sentence]]:
    """Feed a recording to a stream, and yield each sentence with the time at which it left.

    Each silence is reported as it reaches each of the `reported` lengths, as an endpoint would.
    The times are exact if `chunk` is 1. The sentences that leave at the end have none.
    """
    fed = 0
    for count, column in enumerate(columns, 1):
        start, end = columns[count].start if count < len(columns) else None, column.end
        silence = 0 if start is None or end is None else round(start - end, 3)
        pauses = [pause for pause in reported if pause <= silence]
        if pauses or count - fed == chunk or count == len(columns):
            yield from ((end, each) for each in stream.feed(columns[fed:count]))
            fed = count
        for pause in pauses:
            yield from (((end or 0) + pause, each) for each in stream.feed("", pause=pause))
    yield from ((None, each) for each in stream.flush())


def _distributions(columns: Iterable[Column], marks: Sequence[str]) -> Floats:
    """Return the probability of each event after each word of a merged network."""
    rows: list[dict[str, float]] = []
    for column in columns:
        if column.punctuation:
            rows[-1] = dict(column.arcs)
        else:
            rows.append({EMPTY: 1.0})
    return np.array([[row.get(event, 0.0) for event in (EMPTY, *marks)] for row in rows])


def calibration_error(probabilities: Floats, wanted: Ids) -> float:
    """Return how far the probability of a mark's arc lies from how often such arcs are right.

    It is the mean over arcs, grouped by tenths of probability. The many gaps that plainly have no
    mark are left out, since they would make any model look good.
    """
    gaps, marks = np.nonzero(probabilities[:, 1:] >= _LEAST_ARC)
    stated, right = probabilities[gaps, 1 + marks], wanted[gaps] == 1 + marks
    surplus = np.bincount((stated * _BINS).astype(int).clip(max=_BINS - 1), stated - right)
    return float(np.abs(surplus).sum() / max(1, len(gaps)))


def _capitals(scores: Scores, text: Transcript) -> Accuracy | None:
    if not text.cases.any():
        return None
    inside = ~text.begins_sentence()
    return Accuracy.of(scores.cases[inside], text.cases[inside])


def _checksum(text: Transcript) -> str:
    content = " ".join(word + mark for word, mark in zip(text.words, text.marks, strict=True))
    return hashlib.sha256(content.encode()).hexdigest()[:8]
