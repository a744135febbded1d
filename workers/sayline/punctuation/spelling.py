"""Splitting a written word from the marks around it. Training and punctuating share this code."""

import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache

from sayline.punctuation.english import ABBREVIATIONS, TITLES

COMMA, FULL_STOP, QUESTION_MARK = MARKS = (",", ".", "?")
"""The usual marks."""

# Every other punctuation sign, and the mark that replaces it in a model that lacks it.
_OTHER_MARKS = {
    **dict.fromkeys(":\N{ARABIC COMMA}", COMMA),
    **dict.fromkeys("!;\N{ARABIC FULL STOP}\N{DEVANAGARI DANDA}", FULL_STOP),
    "\N{ARABIC QUESTION MARK}": QUESTION_MARK,
}
_FALLBACKS = {
    **_OTHER_MARKS,
    **dict.fromkeys([*"\N{EN DASH}\N{EM DASH}", "--"], COMMA),  # a dash may be typed as hyphens
    **dict.fromkeys("?\N{HORIZONTAL ELLIPSIS}", FULL_STOP),
}
KNOWN_MARKS = (*MARKS, *_OTHER_MARKS)
"""The marks that a model may have."""

# No model writes the marks of these scripts, but text may come with them.
_UNSPACED_STOPS = (
    "\N{IDEOGRAPHIC FULL STOP}\N{HALFWIDTH IDEOGRAPHIC FULL STOP}\N{FULLWIDTH QUESTION MARK}"
    "\N{FULLWIDTH EXCLAMATION MARK}\N{MYANMAR SIGN SECTION}\N{KHMER SIGN KHAN}"
    "\N{TIBETAN MARK SHAD}\N{ETHIOPIC FULL STOP}\N{ETHIOPIC QUESTION MARK}"
)
_OTHER_STOPS = (
    "\N{FULLWIDTH FULL STOP}\N{ARMENIAN FULL STOP}\N{DEVANAGARI DOUBLE DANDA}\N{INTERROBANG}"
)
_FALLBACKS |= dict.fromkeys(_UNSPACED_STOPS + _OTHER_STOPS, FULL_STOP)
_FALLBACKS |= dict.fromkeys("\N{IDEOGRAPHIC COMMA}\N{FULLWIDTH COMMA}", COMMA)

_SIGN = re.compile("|".join(map(re.escape, [*MARKS, *_FALLBACKS])))
_INVERTED = re.compile("[\N{INVERTED QUESTION MARK}\N{INVERTED EXCLAMATION MARK}]")
_GREEK_QUESTION = r"[\u03ac-\u03ce];|\u037e"  # its mark looks like a semicolon, and is typed as one
_OWN_STOP = re.compile(f"[{_UNSPACED_STOPS}]|{_GREEK_QUESTION}")
_INITIAL = re.compile("[A-HJ-Zb-df-hj-np-tv-xz]")  # the other letters are words somewhere
INITIALS = re.compile(r"(?:[^\W\d]\.)+[^\W\d]\.?")
POSSESSIVE = re.compile(r"(?<=\w)['\N{RIGHT SINGLE QUOTATION MARK}]s\b")


def is_plain(written: str) -> bool:
    """Tell whether a word has only the letters A to Z. Most do, and need no further parsing."""
    return written.isalpha() and written.isascii()


def split_mark(written: str, marks: Collection[str] = MARKS) -> tuple[str, str]:
    """Return the word as a recogniser spells it, and which of `marks` follows it.

    Either may be empty. `"Well,` gives `well` and a comma. The dot of `U.S.` or `Mr.` is no mark.
    """
    if is_plain(written):
        return written.lower(), ""
    text = unicodedata.normalize("NFC", written.lower())
    word, rest = _word_and_rest(text.replace("\N{RIGHT SINGLE QUOTATION MARK}", "'"))
    if INITIALS.fullmatch(word):
        word, rest = word + ".", rest.removeprefix(".")
    elif word in TITLES:
        rest = rest.removeprefix(".")
    sign = _SIGN.search(rest)
    mark = sign[0] if sign else ""
    while mark and mark not in marks:
        mark = _FALLBACKS.get(mark, "")
    return word, mark


@lru_cache(maxsize=4_096)  # it is asked about the same few marks for every gap
def ends_sentence(written: str) -> bool:
    """Tell whether this word or mark ends a sentence. A semicolon does not."""
    _, mark = split_mark(written, (FULL_STOP, ";"))
    return mark == FULL_STOP


def own_mark(written: str) -> str:
    """Return the mark that a word comes with: a comma, a full stop or nothing.

    A full stop stands for every mark that ends a sentence. An abbreviation's dot is no mark.
    """
    if _OWN_STOP.search(written):
        return FULL_STOP
    _, signs = _head_and_signs(written)
    if not _SIGN.search(signs):
        return ""
    return FULL_STOP if any(map(ends_sentence, _SIGN.findall(signs))) else COMMA


def without_marks(written: str) -> str:
    """Drop a word's marks. Its quotes, brackets and abbreviating dot stay."""
    head, signs = _head_and_signs(written)
    return _INVERTED.sub("", head) + _SIGN.sub("", signs)


def _head_and_signs(written: str) -> tuple[str, str]:
    """Split a written word where its letters end, or after its dot if it is an abbreviation."""
    word, rest = _word_and_rest(written)
    if _INITIAL.fullmatch(word) or word.lower() in ABBREVIATIONS or INITIALS.fullmatch(word):
        rest = rest.removeprefix(".")
    return written.removesuffix(rest), rest


def _word_and_rest(text: str) -> tuple[str, str]:
    """Return the text from its first letter, accent or digit to its last, and what follows."""
    if text.isalpha():
        return text, ""
    others = "".join(each for each in text if unicodedata.category(each)[0] not in "LMN")
    head = text.rstrip(others)
    return head.lstrip(others), text[len(head) :]
