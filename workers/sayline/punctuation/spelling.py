"""Telling a written word from the marks around it, alike in training and in use."""

import re
import unicodedata

COMMA, FULL_STOP, QUESTION_MARK = MARKS = (",", ".", "?")

# Every sign that punctuates, under the mark that stands for it. A dash may be typed as hyphens.
_SIGNS = {
    **dict.fromkeys([*",:\N{EN DASH}\N{EM DASH}", "--"], COMMA),
    **dict.fromkeys(".!;\N{HORIZONTAL ELLIPSIS}", FULL_STOP),
    "?": QUESTION_MARK,
}
_SIGN = re.compile("|".join(map(re.escape, _SIGNS)))
_WORD = re.compile(r"\w(?:.*\w)?", re.DOTALL)
_INITIALS = re.compile(r"(?:[^\W\d]\.)+[^\W\d]")
_TITLES = frozenset({"dr", "jr", "mr", "mrs", "ms", "prof", "st", "vs"})


def split_mark(written: str) -> tuple[str, str]:
    """Give the word as a recogniser spells it, and the mark after it. Either may be empty.

    `"Well,` gives `well` and a comma. The full stop of `U.S.` or `Mr.` is no mark.
    """
    text = unicodedata.normalize("NFC", written.lower())
    text = text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    found = _WORD.search(text)
    word, rest = (found[0], text[found.end() :]) if found else ("", text)
    if _INITIALS.fullmatch(word):
        word, rest = word + ".", rest.removeprefix(".")
    elif word in _TITLES:
        rest = rest.removeprefix(".")
    sign = _SIGN.search(rest)
    return word, _SIGNS[sign[0]] if sign else ""


def ends_in_sign(written: str) -> bool:
    """Whether one more mark after this word would double one: `42.`, `"no!"`, `u.s.`."""
    found = _WORD.search(written)
    return _SIGN.search(written, found.end() if found else 0) is not None
