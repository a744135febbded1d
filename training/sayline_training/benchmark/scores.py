"""The protocol from top to bottom: gather references, judge each text, add up."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal, NamedTuple

from sayline.nlg.corpus import Row
from sayline_training.benchmark.bleu import Match, References, bleu
from sayline_training.benchmark.frames import Frame, Signature, frame_of
from sayline_training.benchmark.normalise import corpus_form, output_form, readable_form
from sayline_training.benchmark.slots import Faults, slot_errors, values_missing
from sayline_training.benchmark.templates import delexicalise, lexicalise

TOP = 5

Mode = Literal["raw", "natural"]
"""`raw` is the published protocol, for tokenised corpora. It would not find `Café Zoë` in a text
that it has put in lower case, so `natural` puts texts and values alike in their readable form."""


@dataclass(frozen=True)
class Scores:
    """Of the best text of each row, or of the five best."""

    bleu: float
    slot_errors: Faults
    values_missing: Faults


@dataclass(frozen=True)
class Report:
    """`five_distinct` is a share of the rows. Well under 1, it flatters the top-5 BLEU."""

    top1: Scores
    top5: Scores
    five_distinct: float


class _Verdict(NamedTuple):
    match: Match
    slot_errors: Faults
    values_missing: Faults
    readable: str


class Benchmark:
    """Scores outputs for one split, whose own texts are the only references.

    Keep it to score several systems: it remembers every text that it has judged.
    """

    def __init__(self, rows: Sequence[Row], mode: Mode = "raw") -> None:
        self._mode = mode
        self._frames = [self._frame(row) for row in rows]
        self._templates: dict[Signature, list[str]] = defaultdict(list)
        normalise = corpus_form if mode == "raw" else readable_form
        for row, frame in zip(rows, self._frames, strict=True):
            self._templates[frame.signature].append(delexicalise(normalise(row.text), frame))
        self._references = cache(self._gather_references)
        self._verdict = cache(self._judge)

    def score(self, outputs: Sequence[Sequence[str]]) -> Report:
        """`outputs` has the texts for each row, best first, in the order of the rows."""
        if len(outputs) != len(self._frames) or not all(outputs):
            raise ValueError(f"each of the {len(self._frames)} rows needs at least one text")
        rows = [
            [self._verdict(text, frame) for text in texts[:TOP]]
            for frame, texts in zip(self._frames, outputs, strict=True)
        ]
        varied = sum(len({verdict.readable for verdict in row}) == TOP for row in rows)
        return Report(
            top1=_add_up([row[0] for row in rows]),
            top5=_add_up([verdict for row in rows for verdict in row]),
            five_distinct=varied / len(rows),
        )

    def _frame(self, row: Row) -> Frame:
        frame = frame_of(row.acts)
        if self._mode == "raw":
            return frame
        literals = tuple((slot, readable_form(value)) for slot, value in frame.literals)
        return frame._replace(literals=literals)

    def _gather_references(self, frame: Frame) -> References:
        templates = dict.fromkeys(self._templates[frame.signature])
        return References(lexicalise(template, frame) for template in templates)

    def _judge(self, text: str, frame: Frame) -> _Verdict:
        readable = readable_form(text)
        normal = _raw_form(text, frame) if self._mode == "raw" else readable
        match = self._references(frame).match(normal)
        return _Verdict(match, slot_errors(normal, frame), values_missing(text, frame), readable)


def _raw_form(text: str, frame: Frame) -> str:
    """Values are taken out first, since references have them as the act spells them."""
    template = delexicalise(" ".join(text.split()), frame, spellings=lambda value: [value])
    return lexicalise(output_form(template), frame)


def _add_up(verdicts: list[_Verdict]) -> Scores:
    return Scores(
        bleu([verdict.match for verdict in verdicts]),
        _total([verdict.slot_errors for verdict in verdicts]),
        _total([verdict.values_missing for verdict in verdicts]),
    )


def _total(faults: list[Faults]) -> Faults:
    return Faults(sum(each.count for each in faults), sum(each.items for each in faults))
