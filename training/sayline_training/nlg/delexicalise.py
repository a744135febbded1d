"""Replacing the values in training texts by placeholders."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import permutations
from typing import NamedTuple

from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.meaning import Meaning, Words, placeholder
from sayline_training.nlg.corpus import Row
from sayline_training.nlg.tokens import words_of

_MOST_PARTS_REORDERED = 4


@dataclass(frozen=True, eq=False)
class Example:
    """A row with its values taken out of both the act and the text."""

    row: Row
    meaning: Meaning
    words: Words


class Span(NamedTuple):
    """Where a text holds a value, and the suffix that it added: `moderate` + `-ly`."""

    start: int
    end: int
    suffix: Words


def delexicalise(rows: Sequence[Row], domain: Domain) -> list[Example]:
    """Replace one mention of each copied value.

    A value may also occur as an ordinary word ("a *good* laptop with a *good* battery"). The
    mention taken is the one whose neighbours are most usual for the slot where there is no doubt.
    """
    parsed = [(row, words_of(row.text), *domain.delexicalise(row.acts)) for row in rows]
    usual: Counter[Words] = Counter()
    for _, words, _, values in parsed:
        for slot, given in values.items():
            for value in given:
                if len(spans := find(value, words)) == 1:
                    usual.update(_neighbours(slot, spans[0], words))
    return [
        Example(row, meaning, _replace(words, meaning, values, usual))
        for row, words, meaning, values in parsed
    ]


def find(value: str, words: Words) -> list[Span]:
    """Every mention of a value, with or without a suffix."""
    spans = []
    for *head, last in _wordings(value):
        endings: dict[str, Words] = {last + suffix: (f"-{suffix}",) for suffix in ("s", "es", "ly")}
        # After other words, the last may be cut short: "12 mill st".
        shortened = [last[:2], last[:3]] if head and last.isalpha() else []
        endings |= dict.fromkeys([last, *shortened], ())
        for end in range(len(head), len(words)):
            if words[end] in endings and list(words[end - len(head) : end]) == head:
                spans.append(Span(end - len(head), end + 1, endings[words[end]]))
    return sorted(set(spans))


@lru_cache(maxsize=10_000)
def _wordings(value: str) -> list[Words]:
    """A value, and for "a or b" its parts in every order with either conjunction."""
    parts = re.split(" (?:and|or) ", value)
    orders = permutations(parts) if 1 < len(parts) <= _MOST_PARTS_REORDERED else ()
    texts = {value, *(joint.join(order) for order in orders for joint in (" and ", " or "))}
    return [words for words in map(words_of, texts) if words]


def _neighbours(slot: str, span: Span, words: Words) -> list[Words]:
    return [
        (slot, "after", *words[max(span.start - 1, 0) : span.start]),
        (slot, "before", *words[span.end : span.end + 1]),
    ]


def _replace(
    words: Words, meaning: Meaning, values: dict[str, list[str]], usual: Counter[Words]
) -> Words:
    items = [(slot, value) for slot, given in values.items() for value in given]
    # Longest first, so that `castro` is not taken out of `inn on castro`.
    mentions = sorted(
        (span.start - span.end, -sum(usual[n] for n in _neighbours(slot, span, words)), span, item)
        for item, (slot, value) in enumerate(items)
        for span in find(value, words)
    )
    spans: dict[int, Span] = {}
    for *_, span, item in mentions:
        if item not in spans and all(
            s.end <= span.start or span.end <= s.start for s in spans.values()
        ):
            spans[item] = span
    in_order = sorted(spans, key=spans.__getitem__)
    is_comparison = any(fact.entity for fact in meaning.facts)
    for item in reversed(in_order):
        slot, (start, end, suffix) = items[item][0], spans[item]
        # Placeholders are filled in the act's order. In another, a value would change its owner.
        if (
            not is_comparison
            or [items[i][1] for i in in_order if items[i][0] == slot] == values[slot]
        ):
            words = (*words[:start], placeholder(slot), *suffix, *words[end:])
    return words
