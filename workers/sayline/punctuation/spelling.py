"""Telling a written word from the marks around it, alike in training and in use."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

COMMA, FULL_STOP, QUESTION_MARK = MARKS = (",", ".", "?")
"""The usual marks."""

# Every other sign that punctuates, and the mark that stands for it in a model that lacks it.
_OTHER_MARKS = {
    **dict.fromkeys(":\N{ARABIC COMMA}", COMMA),
    **dict.fromkeys("!;\N{ARABIC FULL STOP}\N{DEVANAGARI DANDA}", FULL_STOP),
    "\N{ARABIC QUESTION MARK}": QUESTION_MARK,
}
_STAND_INS = {
    **_OTHER_MARKS,
    **dict.fromkeys([*"\N{EN DASH}\N{EM DASH}", "--"], COMMA),  # a dash may be typed as hyphens
    **dict.fromkeys("?\N{HORIZONTAL ELLIPSIS}", FULL_STOP),
}
KNOWN_MARKS = (*MARKS, *_OTHER_MARKS)
"""The marks that a model may have."""

_SIGN = re.compile("|".join(map(re.escape, [*MARKS, *_STAND_INS])))
INITIALS = re.compile(r"(?:[^\W\d]\.)+[^\W\d]\.?")
POSSESSIVE = re.compile(r"(?<=\w)['\N{RIGHT SINGLE QUOTATION MARK}]s\b")
_TITLES = frozenset({"dr", "jr", "mr", "mrs", "ms", "prof", "st", "vs"})


def is_plain(written: str) -> bool:
    """Whether the letters A to Z are all that it has. Most words are, and need no closer look."""
    return written.isalpha() and written.isascii()


def split_mark(written: str, marks: Collection[str] = MARKS) -> tuple[str, str]:
    """Give the word as a recogniser spells it, and which of `marks` follows. Either may be empty.

    `"Well,` gives `well` and a comma. The full stop of `U.S.` or `Mr.` is no mark.
    """
    if is_plain(written):
        return written.lower(), ""
    text = unicodedata.normalize("NFC", written.lower())
    word, rest = _word_and_rest(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    if INITIALS.fullmatch(word):
        word, rest = word + ".", rest.removeprefix(".")
    elif word in _TITLES:
        rest = rest.removeprefix(".")
    sign = _SIGN.search(rest)
    mark = sign[0] if sign else ""
    while mark and mark not in marks:
        mark = _STAND_INS.get(mark, "")
    return word, mark


@lru_cache(maxsize=4_096)  # it is asked about the same few marks for every gap
def ends_sentence(written: str) -> bool:
    """Whether a capital follows this word or mark. None follows a semicolon."""
    _, mark = split_mark(written, (FULL_STOP, ";"))
    return mark == FULL_STOP


def ends_in_sign(written: str) -> bool:
    """Whether one more mark after this word would double one: `42.`, `"no!"`, `u.s.`."""
    _, rest = _word_and_rest(written)
    return _SIGN.search(rest) is not None


def _word_and_rest(text: str) -> tuple[str, str]:
    """A word runs from its first letter, accent or digit to its last."""
    if text.isalpha():
        return text, ""
    others = "".join(each for each in text if unicodedata.category(each)[0] not in "LMN")
    head = text.rstrip(others)
    return head.lstrip(others), text[len(head) :]
