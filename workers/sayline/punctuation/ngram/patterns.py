"""Which n-grams the arcs of a gap need: the same for every gap, so worked out once.

A gap's window holds all that its n-grams can: `order` words, up to the next, and then the marks.
A pattern is an n-gram written as places in a window.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from sayline.punctuation.model import Ids

Pattern = tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    """The patterns of one length, in terms of those that are a token shorter."""

    contexts: Ids  # each without its last token, as a row of the level before
    endings: Ids  # each without its first token, likewise
    tokens: Ids  # the place of each one's last token


def arc_patterns(order: int, marks: int) -> tuple[list[Pattern], Ids]:
    """The distinct patterns, and those that predict each arc's mark and word: [2, state, event]."""
    needed = []
    for events in product(range(1 + marks), repeat=order - 1):
        tokens = [0]
        for word, event in enumerate(events, 1):
            tokens += [order + event - 1, word] if event else [word]
        word_ngram = tokens[-order:]
        needed.append((tokens[-order - 1 : -1] if events[-1] else word_ngram, word_ngram))
    patterns, chosen = np.unique(np.reshape(needed, (-1, order)), axis=0, return_inverse=True)
    return list(map(tuple, patterns.tolist())), chosen.reshape(-1, 2).T.reshape(2, -1, 1 + marks)


def levels_of(patterns: Sequence[Pattern]) -> list[Level]:
    """The bigrams first and the patterns last. What several have in common is listed once."""
    if len(patterns[0]) == 1:
        return []
    shorter = sorted({part for each in patterns for part in (each[:-1], each[1:])})
    # A unigram's row is its place in the window.
    rows = {each: row if each[1:] else each[0] for row, each in enumerate(shorter)}
    level = np.array([(rows[each[:-1]], rows[each[1:]], each[-1]) for each in patterns])
    return [*levels_of(shorter), Level(*level.T.copy())]
