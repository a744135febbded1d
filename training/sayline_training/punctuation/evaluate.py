"""Running a punctuation model over a transcript, and saying how it did."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Self

import numpy as np

from sayline.punctuation.model import Floats, GapModel, Ids, Scores
from sayline.punctuation.punctuator import Punctuator
from sayline_training.punctuation.transcript import Transcript, read_transcript

_LEAST_ARC = 0.01  # by default, a less likely mark never reaches a network
_BINS = 10


@dataclass(frozen=True)
class Accuracy:
    """In percent. `count` is how many there were to find."""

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
    """`capitals` are those inside sentences, if the text has letter case."""

    marks: dict[str, Accuracy]
    overall: Accuracy
    capitals: Accuracy | None
    calibration_error: float
    signature: str

    def __str__(self) -> str:
        rows = {**self.marks, "overall": self.overall, "capitals": self.capitals}
        table = [
            f"{name:<9}{row.precision:>9.1f}{row.recall:>8.1f}{row.f1:>7.1f}{row.count:>8}"
            for name, row in rows.items()
            if row
        ]
        heading = f"{'precision':>18}{'recall':>8}{'F1':>7}{'count':>8}"
        calibration = f"calibration error {self.calibration_error:.3f}"
        return "\n".join([heading, *table, calibration, self.signature])


def evaluate(punctuator: Punctuator, path: Path, lookahead: int | None = None) -> Evaluation:
    """Score each turn of a file as a whole text or, given a `lookahead`, as a stream."""
    model = punctuator.model
    text = read_transcript(path, "".join(model.marks))
    scores = predict(model, text, lookahead)
    found, wanted = scores.marks.argmax(axis=1), text.events(model.marks)
    return Evaluation(
        marks={
            mark: Accuracy.of(found == event, wanted == event)
            for event, mark in enumerate(model.marks, 1)
        },
        overall=Accuracy.of(found, wanted),
        capitals=_capitals(scores, text),
        calibration_error=calibration_error(scores.marks, wanted),
        signature=f"model:{punctuator.id}|data:{_checksum(text)}|words:{len(text.words)}"
        f"|turns:{len(text.starts)}|lookahead:{'all' if lookahead is None else lookahead}"
        f"|version:{version('sayline')}",
    )


def held_out_scores(model: GapModel, texts: Mapping[str, Transcript]) -> dict[str, float]:
    """The overall F1 on each text, for a manifest."""
    scores = {}
    for name, text in texts.items():
        found = predict(model, text).marks.argmax(axis=1)
        scores[f"f1 {name}"] = round(Accuracy.of(found, text.events(model.marks)).f1, 1)
    return scores


def predict(model: GapModel, text: Transcript, lookahead: int | None = None) -> Scores:
    """A row for each word of the transcript."""
    turns: Sequence[Scores] = (
        model.score(text.turns())
        if lookahead is None
        else [
            model.score_stream(words, range(len(words)), lookahead, opens=True, closes=True)
            for words in text.turns()
        ]
    )
    marks = np.concatenate([turn.marks for turn in turns])
    return Scores(marks, np.concatenate([turn.cases for turn in turns]))


def calibration_error(probabilities: Floats, wanted: Ids) -> float:
    """How far the probability of a mark's arc lies from how often such arcs are right.

    It is the mean over arcs, grouped by tenths of probability. Counting the many gaps that plainly
    have no mark would flatter any model.
    """
    gaps, marks = np.nonzero(probabilities[:, 1:] >= _LEAST_ARC)
    stated, right = probabilities[gaps, 1 + marks], wanted[gaps] == 1 + marks
    surplus = np.bincount((stated * _BINS).astype(int).clip(max=_BINS - 1), stated - right)
    return float(np.abs(surplus).sum() / max(1, len(gaps)))


def _capitals(scores: Scores, text: Transcript) -> Accuracy | None:
    if not any(text.cases):
        return None
    inside = ~text.begins_sentence()
    return Accuracy.of(scores.cases[inside], np.array(text.cases)[inside])


def _checksum(text: Transcript) -> str:
    content = " ".join(word + mark for word, mark in zip(text.words, text.marks, strict=True))
    return hashlib.sha256(content.encode()).hexdigest()[:8]
