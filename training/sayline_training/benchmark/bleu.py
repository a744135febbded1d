"""Corpus BLEU-4, in which every text is a segment of its own."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import starmap
from typing import NamedTuple

_SIZES = range(1, 5)


class Match(NamedTuple):
    """What BLEU needs of one text."""

    length: int
    reference_length: int
    hits: tuple[int, ...]
    """For each size of n-gram, how many of the text's are in a reference."""


class References:
    """The texts that a row's outputs are held against, in the corpus's order.

    A row may have hundreds, so searching them for a text's few n-grams beats listing all theirs.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        references = [text.split() for text in texts]
        self._lengths = list(dict.fromkeys(map(len, references)))
        self._lines = "\n".join(map(_spaced, references))

    def match(self, text: str) -> Match:
        """Of two references as close in length, the earlier counts, not the shorter."""
        words = text.split()
        closest = min(self._lengths, key=lambda length: abs(length - len(words)))
        hits = (sum(starmap(self._clip, _ngrams(words, size).items())) for size in _SIZES)
        return Match(len(words), closest, tuple(hits))

    def _clip(self, ngram: str, count: int) -> int:
        """As much of the count as any one reference has."""
        if ngram not in self._lines:
            return 0
        while count > 1 and not _repeated(ngram, count).search(self._lines):
            count -= 1
        return count


def bleu(matches: Sequence[Match]) -> float:
    """From 0 to 1, unsmoothed."""
    hits = [sum(match.hits[size - 1] for match in matches) for size in _SIZES]
    if not all(hits):
        return 0.0
    totals = [sum(max(0, match.length - size + 1) for match in matches) for size in _SIZES]
    brevity = min(0.0, 1 - sum(match.reference_length for match in matches) / totals[0])
    return math.exp(brevity + math.log(math.prod(hits) / math.prod(totals)) / len(_SIZES))


def _ngrams(words: list[str], size: int) -> Counter[str]:
    return Counter(_spaced(words[i : i + size]) for i in range(len(words) - size + 1))


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "


@cache
def _repeated(ngram: str, count: int) -> re.Pattern[str]:
    """So many mentions on one line. Each takes up its first space alone, as they may overlap."""
    mention = f" (?={re.escape(ngram[1:])})"
    return re.compile(f"{mention}(?>.*?{mention}){{{count - 1}}}")
