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
INITIALS = re.compile(r"(?:[^\W\d]\.)+[^\W\d]\.?")
_TITLES = frozenset({"dr", "jr", "mr", "mrs", "ms", "prof", "st", "vs"})


def split_mark(written: str) -> tuple[str, str]:
    """Give the word as a recogniser spells it, and the mark after it. Either may be empty.

    `"Well,` gives `well` and a comma. The full stop of `U.S.` or `Mr.` is no mark.
    """
    text = unicodedata.normalize("NFC", written.lower())
    word, rest = _word_and_rest(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    if INITIALS.fullmatch(word):
        word, rest = word + ".", rest.removeprefix(".")
    elif word in _TITLES:
        rest = rest.removeprefix(".")
    sign = _SIGN.search(rest)
    return word, _SIGNS[sign[0]] if sign else ""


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
