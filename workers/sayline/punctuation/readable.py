"""A merged network's consensus, written for people."""

import re
from collections.abc import Sequence

from sayline.punctuation.consensus import best_entry
from sayline.punctuation.merge import Gap
from sayline.punctuation.model import Case
from sayline.punctuation.spelling import (
    FULL_STOP,
    INITIALS,
    QUESTION_MARK,
    ends_in_sign,
    split_mark,
)
from sayline_schemas.networks import Column

_MARKS_ALONE = re.compile(r"[,.?!;:]+")
_PRONOUN_I = re.compile(r"i(['\N{RIGHT SINGLE QUOTATION MARK}](d|ll|m|ve))?\W*")
_FIRST_LETTER = re.compile(r"\w")


def readable(merged: Sequence[Column], last_gap: Gap, cases: Sequence[int]) -> str:
    """Attach the marks to their words, close the last sentence, and begin each with a capital."""
    closing = max((FULL_STOP, QUESTION_MARK), key=lambda mark: last_gap.get(mark, 0))
    words = _attach_marks(merged[:-1] if merged[-1].punctuation else merged, cases)
    if not ends_in_sign(words[-1]):
        words[-1] += closing
    return " ".join(
        _capitalised(word) if _ends_sentence(before) or _PRONOUN_I.fullmatch(word) else word
        for before, word in zip([FULL_STOP, *words], words, strict=False)
    )


def _attach_marks(merged: Sequence[Column], cases: Sequence[int]) -> list[str]:
    words: list[str] = []
    pending = iter(cases)
    for entry in filter(None, map(best_entry, merged)):
        if words and _MARKS_ALONE.fullmatch(entry):
            words[-1] += entry
        else:
            case = next(pending, Case.AS_GIVEN) if split_mark(entry)[0] else Case.AS_GIVEN
            words.append(_cased(entry, case))
    return words


def _cased(word: str, case: int) -> str:
    if case == Case.UPPER and word.islower():
        return word.upper()
    return _capitalised(word) if case == Case.CAPITALISED else word


def _ends_sentence(written: str) -> bool:
    """A semicolon is a full stop to a model, but no capital follows it."""
    _, mark = split_mark(written)
    return mark in (FULL_STOP, QUESTION_MARK) and not written.endswith(";")


def _capitalised(word: str) -> str:
    """A word that has capitals of its own, such as `iPhone`, stays as it is."""
    if not word.islower():
        return word
    if INITIALS.fullmatch(word):
        return word.upper()
    return _FIRST_LETTER.sub(lambda first: first[0].title(), word, count=1)
