"""Taking literal values out of a text, and putting them in."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, permutations

from sayline_training.benchmark.frames import Frame

_MOST_ORDERS = 720  # all those of six parts; a user's value may have dozens


def orderings(value: str) -> Iterator[str]:
    """`a or b` may be said with its parts in any order, and with `and`."""
    parts = re.split(" and | or ", value)
    for word in (" and ", " or "):
        yield from (word.join(order) for order in islice(permutations(parts), _MOST_ORDERS))
    yield value


def replace_first(text: str, phrases: Iterable[str], token: str) -> str:
    """Put `token` for the first whole-token mention of the first phrase that the text has."""
    padded = f" {text} "
    for phrase in phrases:
        if f" {phrase} " in padded:
            return padded.replace(f" {phrase} ", f" {token} ", 1)[1:-1]
    return text


def delexicalise(
    text: str, frame: Frame, spellings: Callable[[str], Iterable[str]] = orderings
) -> str:
    """Longer values go first, as one may hold another. A value that is not found is passed over."""
    for placeholder, value in sorted(frame.literals, key=lambda pair: len(pair[1]), reverse=True):
        text = replace_first(text, spellings(value), placeholder)
    return text


def lexicalise(template: str, frame: Frame) -> str:
    """A slot's values go in from left to right, in the act's order. Surplus placeholders stay."""
    for placeholder, value in frame.literals:
        template = replace_first(template, [placeholder], value)
    return template
