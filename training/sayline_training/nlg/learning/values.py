"""Which values texts copy, and which they put in their own words."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from sayline.nlg.knowledge.domain import Slot
from sayline.nlg.meaning import DONTCARE, NO, UNKNOWN, YES, Words, key, special
from sayline_training.nlg.corpus import Row
from sayline_training.nlg.delexicalise import find
from sayline_training.nlg.tokens import words_of

_LEAST_ROWS = 5
_LEAST_COPIED = 0.6
_MOST_PARAPHRASED = 12
"""A slot with more values than this is open: its values are names, addresses or the like."""
_LEAST_ROWS_OF_CONSTANT = 20
_LEAST_TELLING = 0.5


def sort_values(rows: Sequence[Row]) -> dict[str, Slot]:
    """A first description of each slot: its copied values, and the others with no phrases yet."""
    texts = [words_of(row.text) for row in rows]
    given: defaultdict[str, Counter[str]] = defaultdict(Counter)
    copied: Counter[tuple[str, str]] = Counter()
    for row, words in zip(rows, texts, strict=True):
        for item in (item for act in row.acts for item in act.items):
            values = given[key(item.slot)]
            if item.value is not None:
                value = special(item.value) or item.value.lower()
                values[value] += 1
                copied[key(item.slot), value] += bool(find(value, words))
    ordinary = _ordinary_values(rows, texts)
    return {
        name: _describe(values, {value: copied[name, value] for value in values}, ordinary)
        for name, values in sorted(given.items())
    }


def _describe(given: Counter[str], copied: dict[str, int], ordinary: set[str]) -> Slot:
    literal = sorted(value for value in given if value not in (YES, NO, DONTCARE, UNKNOWN))
    if len(given) == len(literal) == 1 and given.total() >= _LEAST_ROWS_OF_CONSTANT:
        noun = words_of(literal[0])
        if len(noun) == 1:  # "laptop" is no news in a shop for laptops, and may be said freely
            return Slot(constant=True, paraphrases={literal[0]: (noun[0], noun[0] + "s")})
    seldom_copied = sum(copied[v] for v in literal) < _LEAST_COPIED * sum(given[v] for v in literal)
    paraphrased = [
        value
        for value in literal
        if len(literal) <= _MOST_PARAPHRASED
        and copied[value] < _LEAST_COPIED * given[value]
        and (given[value] >= _LEAST_ROWS or seldom_copied)
    ]
    values = sorted({_spelling(value) for value in literal if value not in paraphrased} - {""})
    return Slot(
        paraphrases=dict.fromkeys([*(v for v in (YES, NO) if v in given), *paraphrased], ()),
        values=tuple(values),
        ordinary=tuple(value for value in values if value in ordinary),
    )


def _ordinary_values(rows: Sequence[Row], texts: Sequence[Words]) -> set[str]:
    """The values that are mostly in a text without being in its act, such as "good"."""
    held = [[_spelling(i.value) for act in row.acts for i in act.items if i.value] for row in rows]
    known = {tuple(value.split()) for values in held for value in values}
    lengths = {len(value) for value in known}
    written: Counter[str] = Counter()
    meant: Counter[str] = Counter()
    for row, values, words in zip(rows, held, texts, strict=True):
        if any(item.value is None for act in row.acts for item in act.items):
            continue  # a question may list its possible answers
        spans = [words[at : at + n] for n in lengths for at in range(len(words) - n + 1)]
        for value, count in Counter(" ".join(span) for span in spans if span in known).items():
            written[value] += count
            meant[value] += min(count, sum(f" {value} " in f" {given} " for given in values))
    return {value for value in written if meant[value] < _LEAST_TELLING * written[value]}


def _spelling(value: str) -> str:
    return " ".join(words_of(value))
