"""A turn's networks, cut down to what the page draws.

A word column is `[arcs, how many more there are]`. A punctuation column is `{"marks": arcs}`,
or `{"a": arcs, "b": arcs}` where the two sides differ. The likeliest arc comes first.
"""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from operator import itemgetter

from sayline.replay.compare import Turn
from sayline.replay.turns_columns import gaps_of, word_columns
from sayline_schemas.networks import EMPTY, Arc, Column

View = dict[str, object]

_ARCS_SHOWN = 4
_LEAST_SHOWN = 0.01
_NO_MARK = Column(arcs=((EMPTY, 1),), punctuation=True)


def network_views(turn: Turn) -> list[View]:
    """One network for both sides if they have the same words, or else one for each."""
    a, b = (answer.columns if answer else () for answer in (turn.a, turn.b))
    digits = 4 if turn.changes and 0 < turn.shift < _LEAST_SHOWN else 2
    if not turn.changes:
        drawn = [("", b, b)]
    elif word_columns(a) == word_columns(b):
        drawn = [("", a, b)]
    else:
        drawn = [("A", a, a), ("B", b, b)]
    return [
        {"side": side, "digits": digits, "columns": list(_merged(one, other, digits))}
        for side, one, other in drawn
        if one
    ]


def _merged(a: Sequence[Column], b: Sequence[Column], digits: int) -> Iterator[object]:
    gaps_a, gaps_b = gaps_of(a), gaps_of(b)
    for place, word in enumerate([*word_columns(a), None]):
        for gap in zip_longest(gaps_a[place], gaps_b[place], fillvalue=_NO_MARK):
            before, after = (_likeliest(column, digits) for column in gap)
            yield {"marks": after} if before == after else {"a": before, "b": after}
        if word:
            best, *others = _likeliest(word, 2)
            arcs = [best, *(arc for arc in others if arc[1] >= _LEAST_SHOWN)]
            yield arcs, len(word.arcs) - len(arcs)


def _likeliest(column: Column, digits: int) -> list[Arc]:
    arcs = sorted(column.arcs, key=itemgetter(1), reverse=True)[:_ARCS_SHOWN]
    return [(word, round(probability, digits)) for word, probability in arcs]
