"""The result: a network and its scores, put together."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sayline.punctuation.consensus import Consensus
from sayline.punctuation.merge import Gap, gap_column, merge
from sayline.punctuation.model import Scores
from sayline.punctuation.readable import closing_mark, readable
from sayline_schemas.networks import EMPTY, Column


@dataclass(frozen=True, slots=True)
class Punctuated:
    """The input's columns with punctuation columns between them, and their consensus as text."""

    text: str
    columns: tuple[Column, ...]


class Row(NamedTuple):
    """What a model made of one word. `mark` is the best entry of its gap's `column`."""

    gap: Gap
    column: Column | None
    mark: str
    case: int


def rows_of(scores: Scores, marks: Sequence[str], min_probability: float) -> list[Row]:
    events, rows = (EMPTY, *marks), []
    for probabilities, case in zip(scores.marks.tolist(), scores.cases.tolist(), strict=True):
        gap = dict(zip(events, probabilities, strict=True))
        column = gap_column(gap, min_probability)
        rows.append(Row(gap, column, column.arcs[0][0] if column else EMPTY, case))
    return rows


def assemble(
    speech: Consensus, rows: Sequence[Row], *, opens: bool = True, closes: bool = True
) -> Punctuated:
    """Merge and write. `opens`: a sentence begins with the network. `closes`: the speech ends."""
    marks = [row.mark for row in rows]
    if closes and rows:
        marks[-1] = closing_mark(rows[-1].gap)
    text = readable(merge(speech.entries, speech.words, marks), [row.case for row in rows], opens)
    columns = merge(speech.columns, speech.words, [row.column for row in rows])
    return Punctuated(text, tuple(columns))
