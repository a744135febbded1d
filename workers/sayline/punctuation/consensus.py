"""Step 1: the consensus, a network's best word in each column."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from operator import itemgetter

from sayline.punctuation.spelling import ends_in_sign, ends_sentence, split_mark
from sayline_schemas.networks import Column


@dataclass(frozen=True, slots=True)
class Word:
    """A word of the consensus, as a model reads it."""

    column: int
    text: str
    marked: bool  # a mark follows it already
    ends_sentence: bool  # and that mark is a closing one


def consensus(columns: Sequence[Column]) -> list[Word]:
    """Take the best entry of each column, and drop the empty words."""
    words: list[Word] = []
    for place, column in enumerate(columns):
        entry = best_entry(column)
        text, _ = split_mark(entry)
        marked = ends_in_sign(entry)
        if text:
            words.append(Word(place, text, marked, marked and ends_sentence(entry)))
        elif words and marked:  # a mark in a column of its own
            is_last = words[-1].ends_sentence or ends_sentence(entry)
            words[-1] = replace(words[-1], marked=True, ends_sentence=is_last)
    return words


def best_entry(column: Column) -> str:
    """The likeliest word, without stray spaces. Ties go to the first arc."""
    word, _ = max(column.arcs, key=itemgetter(1))
    return " ".join(word.split())
