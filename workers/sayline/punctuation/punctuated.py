"""The result: a network and its scores, put together."""

from collections.abc import Sequence
from dataclasses import dataclass

from sayline.punctuation.consensus import Word
from sayline.punctuation.merge import Gap, merge
from sayline.punctuation.model import Case, Scores
from sayline.punctuation.readable import closing_mark, readable
from sayline_schemas.networks import EMPTY, Column


@dataclass(frozen=True, slots=True)
class Punctuated:
    """The input's columns with punctuation columns between them, and their consensus as text."""

    text: str
    columns: tuple[Column, ...]


@dataclass(frozen=True, slots=True)
class Row:
    """What a model made of one word."""

    gap: Gap
    case: int


def rows_of(scores: Scores, marks: Sequence[str]) -> list[Row]:
    gaps = [dict(zip((EMPTY, *marks), row, strict=True)) for row in scores.marks.tolist()]
    cases = [Case.AS_GIVEN] * len(gaps) if scores.cases is None else scores.cases.tolist()
    return list(map(Row, gaps, cases))


def assemble(
    network: Sequence[Column],
    words: Sequence[Word],
    rows: Sequence[Row],
    min_probability: float,
    *,
    opens: bool = True,
    closes: bool = True,
) -> Punctuated:
    """Merge and write. `opens`: a sentence begins with the network. `closes`: the speech ends."""
    if not words:
        return Punctuated("", tuple(network))
    columns = merge(network, words, [row.gap for row in rows], min_probability)
    closing = closing_mark(rows[-1].gap) if closes and not words[-1].marked else None
    return Punctuated(readable(columns, [row.case for row in rows], opens, closing), columns)
