"""Step 1: the consensus, a network's best word in each column."""

from collections.abc import Sequence
from typing import NamedTuple

from sayline.punctuation.spelling import ends_in_sign, ends_sentence, is_plain, split_mark
from sayline_schemas.networks import Column


class Word(NamedTuple):
    """A word of the consensus, as a model reads it."""

    column: int
    text: str
    marked: bool = False  # a mark follows it already
    ends_sentence: bool = False  # and that mark is a closing one


class Consensus(NamedTuple):
    """A network, the best entry of each of its columns, and the words among those."""

    columns: Sequence[Column]
    entries: list[str]
    words: list[Word]


def consensus(columns: Sequence[Column]) -> Consensus:
    entries = list(map(best_entry, columns))
    return Consensus(columns, entries, _words(entries))


def best_entry(column: Column) -> str:
    """The likeliest word, without stray spaces. Ties go to the first arc."""
    best, highest = column.arcs[0]
    for word, probability in column.arcs:  # twice as fast as `max` with a key
        if probability > highest:
            best, highest = word, probability
    return best and " ".join(best.split())


def _words(entries: Sequence[str]) -> list[Word]:
    """Drop the empty words, and the signs that stand alone."""
    words: list[Word] = []
    for place, entry in enumerate(entries):
        if not entry:
            continue
        if is_plain(entry):
            words.append(Word(place, entry.lower()))
            continue
        text, _ = split_mark(entry)
        marked = ends_in_sign(entry)
        if text:
            words.append(Word(place, text, marked, marked and ends_sentence(entry)))
        elif words and marked:  # a mark in a column of its own
            is_last = words[-1].ends_sentence or ends_sentence(entry)
            words[-1] = words[-1]._replace(marked=True, ends_sentence=is_last)
    return words
