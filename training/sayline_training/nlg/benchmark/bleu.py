"""Corpus BLEU-4, in which every text is a segment of its own."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_SIZES = range(1, 5)


class Match(NamedTuple):
    """What BLEU needs of one text."""

    length: int
    reference_length: int
    hits: tuple[int, ...]
    """For each size of n-gram, how many of the text's are in a reference."""


class References:
    """The texts that a row's outputs are held against, in the corpus's order."""

    def __init__(self, texts: Iterable[str]) -> None:
        references = [text.split() for text in texts]
        self._lengths = list(dict.fromkeys(map(len, references)))
        self._ngrams = [
            frozenset().union(*(_ngrams(words, size) for words in references)) for size in _SIZES
        ]

    def match(self, text: str) -> Match:
        """Of two references as close in length, the earlier counts, not the shorter."""
        words = text.split()
        closest = min(self._lengths, key=lambda length: abs(length - len(words)))
        hits = (len(_ngrams(words, size) & self._ngrams[size - 1]) for size in _SIZES)
        return Match(len(words), closest, tuple(hits))


def bleu(matches: Sequence[Match]) -> float:
    """From 0 to 1, unsmoothed."""
    hits = [sum(match.hits[size - 1] for match in matches) for size in _SIZES]
    if not all(hits):
        return 0.0
    totals = [sum(max(0, match.length - size + 1) for match in matches) for size in _SIZES]
    brevity = min(0.0, 1 - sum(match.reference_length for match in matches) / totals[0])
    return math.exp(brevity + math.log(math.prod(hits) / math.prod(totals)) / len(_SIZES))


def _ngrams(words: list[str], size: int) -> set[tuple[str, int]]:
    """Each repeat is numbered, so that an intersection of sets clips the counts."""
    counts = Counter(" ".join(words[i : i + size]) for i in range(len(words) - size + 1))
    return {(ngram, repeat) for ngram, count in counts.items() for repeat in range(count)}
