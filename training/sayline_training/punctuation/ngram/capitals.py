"""Which words a text writes with capitals even in mid-sentence."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from sayline.punctuation.ngram.capitals import Capitals
from sayline.punctuation.spelling import FULL_STOP, ends_sentence, split_mark

_MIN_SHARE = 0.9  # a capital where none belongs reads worse than one that is missing


class CapitalCounter:
    """Looks on as a text is read, so that the text need be read only once."""

    def __init__(self) -> None:
        self._written: Counter[str] = Counter()

    def watch(self, lines: Iterable[str]) -> Iterator[str]:
        closes = lru_cache(maxsize=2**18)(ends_sentence)
        words = [FULL_STOP]
        for line in lines:
            words = [words[-1], *line.split()]
            self._written.update(word for before, word in pairwise(words) if not closes(before))
            yield line

    def capitals(self, vocabulary: Collection[str]) -> Capitals:
        totals: Counter[str] = Counter()
        forms: Counter[tuple[str, str]] = Counter()
        for written, count in self._written.items():
            word, _ = split_mark(written)
            totals[word] += count
            forms[word, _form(word, written)] += count
        return Capitals(
            form
            for (word, form), count in sorted(forms.items())
            if form != word and word in vocabulary and count >= _MIN_SHARE * totals[word]
        )


def _form(word: str, written: str) -> str:
    """The word in capitals or with one, if it is written so; `McCain` is neither."""
    text = unicodedata.normalize("NFC", written).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return next((form for form in (word.upper(), word.capitalize()) if form in text), word)
