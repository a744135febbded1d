"""Cutting texts into words, whether they are naturally written or tokenised already."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

_TOKEN = re.compile(
    r"""
    (?P<stem>[^\W\d]+)\ (?P<suffix>-s|-ly|-er)\b    # a corpus's split suffix: child -s
    | [$£€]?\w+ (?: (?: [/&] | '(?!s\b) | (?<=\d)[-.,:](?=[$£€]?\d) ) [$£€]?\w+ )* [+%]*
    | (?:(?<=\w)|(?<=\w\ )) 's\b
    | [.,?!;:&]
    """,
    re.VERBOSE,
)
_CONTRACTION = re.compile(
    r"\b(?:(\w+?)(n't|'re|'m|'ve|'ll|'d)|(it|that|there|what|here)('s)|(do|does|is)(nt))\b",
    re.IGNORECASE,
)
_ENDINGS = {"n't": "not", "nt": "not", "'re": "are", "'m": "am", "'ve": "have", "'ll": "will"}
_ENDINGS |= {"'d": "would", "'s": "is"}
_IRREGULAR = {"can't": "cannot", "won't": "will not", "child -s": "children", "true -ly": "truly"}
_SAME = {"an": "a", "!": "."}

MARKS = frozenset(".,?;:")


class Token(NamedTuple):
    """A word in lower case, as it was written, and in the corpus's own form."""

    word: str
    written: str
    raw: str


def tokenise(text: str) -> list[Token]:
    """Split at marks, hyphens and `'s`, spell out contractions, and join suffixes.

    `an` becomes `a`, since the right article depends on the value that will follow it.
    """
    text = unicodedata.normalize("NFKC", text).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    text = _CONTRACTION.sub(_spell_out, text)
    tokens = []
    for match in _TOKEN.finditer(text):
        written = _inflect(match["stem"], match["suffix"]) if match["stem"] else match[0]
        token = Token(written.lower(), written, match[0])
        if same := _SAME.get(token.word):
            token = Token(same, same, same)
        tokens.append(token)
    return tokens


@lru_cache(maxsize=100_000)  # training goes over its texts and values several times
def words_of(text: str) -> tuple[str, ...]:
    """Return a text's words in lower case, without the marks at its end."""
    return without_last_marks(tuple(token.word for token in tokenise(text)))


def without_last_marks(words: tuple[str, ...]) -> tuple[str, ...]:
    while words and words[-1] in MARKS:
        words = words[:-1]
    return words


def _spell_out(match: re.Match[str]) -> str:
    stem, ending = filter(None, match.groups())
    return _IRREGULAR.get(match[0].lower(), f"{stem} {_ENDINGS[ending.lower()]}")


def _inflect(stem: str, suffix: str) -> str:
    if irregular := _IRREGULAR.get(f"{stem} {suffix}"):
        return irregular
    if suffix == "-s" and re.search(r"[^aeiou]y$", stem):
        return stem[:-1] + "ies"
    if suffix == "-s" and re.search(r"(s|x|z|ch|sh)$", stem):
        return stem + "es"
    return stem + suffix[1:]
