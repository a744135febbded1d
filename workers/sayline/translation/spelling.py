"""Writing a path's tokens as text: marks attached, and capitals as the consensus has them."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher

STOPS = ".?!\N{ARABIC FULL STOP}\N{ARABIC QUESTION MARK}\N{DEVANAGARI DANDA}"
_MARKS = STOPS + ",;:\N{ARABIC COMMA}"


def is_mark(token: str) -> bool:
    return not token.strip(_MARKS)


def marked_words(text: str) -> list[str]:
    """The words of a text. A mark that stands alone joins the word before it."""
    words: list[str] = []
    for token in text.split():
        if not is_mark(token):
            words.append(token)
        elif words:
            words[-1] += token
    return words


def spelled(tokens: Sequence[str], consensus: Sequence[str]) -> str:
    """`consensus` has the words of the best path as they were written, if they were."""
    words: list[str] = []
    marks: list[str] = []
    for token in tokens:
        if not is_mark(token):
            words.append(token)
            marks.append("")
        elif marks and not marks[-1]:  # two may meet where a path skips the word between
            marks[-1] = token
    begins = not consensus or not consensus[0].islower()
    written = []
    for word, mark in zip(_cased(words, consensus), marks, strict=True):
        written.append((word[0].upper() + word[1:] if begins and word.islower() else word) + mark)
        begins = mark.endswith(tuple(STOPS))
    return " ".join(written)


def _cased(words: Sequence[str], consensus: Sequence[str]) -> list[str]:
    """Each word that the consensus has in that place takes its capitals."""
    cased = list(words)
    ours, theirs = ([word.lower().rstrip(_MARKS) for word in each] for each in (words, consensus))
    for here, there, size in SequenceMatcher(None, ours, theirs, False).get_matching_blocks():
        for at, model_at in zip(range(here, here + size), range(there, there + size), strict=True):
            model = consensus[model_at]
            # A capital that only begins a sentence there may be in the middle of one here.
            begins = not model_at or consensus[model_at - 1].endswith(tuple(STOPS))
            if at and words[at - 1].endswith(tuple(STOPS)):  # every path has the stop of `Mr.`
                begins = False
            if not begins or model[1:] != model[1:].lower() or re.match(r"I\b", model):
                cased[at] = model.rstrip(_MARKS) + words[at][len(words[at].rstrip(_MARKS)) :]
    return cased
