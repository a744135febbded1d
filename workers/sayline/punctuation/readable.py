"""A merged network's consensus, written for people."""

import re
from collections.abc import Sequence

from sayline.punctuation.merge import Gap
from sayline.punctuation.model import Case
from sayline.punctuation.spelling import (
    FULL_STOP,
    INITIALS,
    KNOWN_MARKS,
    POSSESSIVE,
    ends_sentence,
    split_mark,
)

_MARKS_ALONE = re.compile(f"[{''.join(KNOWN_MARKS)}]+")
_FIRST_LETTER = re.compile(r"\w")


def readable(entries: Sequence[str], cases: Sequence[int], begins: bool) -> str:
    """Attach the marks to their words, and begin each sentence with a capital.

    `cases` has one for each word among the entries. A sentence's capital waits for its first
    word, past any dash or other sign.
    """
    words: list[str] = []
    remaining = iter(cases)
    for entry in filter(None, entries):
        if words and _MARKS_ALONE.fullmatch(entry):
            words[-1] += entry
        elif spoken := split_mark(entry)[0]:
            case = next(remaining)
            if INITIALS.fullmatch(spoken):
                case = Case.UPPER if begins else Case.AS_GIVEN
            word = _cased(entry, case)
            words.append(_capitalised(word) if begins else word)
            begins = False
        else:
            words.append(entry)
        begins = begins or ends_sentence(entry)
    return " ".join(words)


def closing_mark(last_gap: Gap) -> str:
    """The likeliest of the marks that end a sentence."""
    return max(filter(ends_sentence, last_gap), key=last_gap.__getitem__, default=FULL_STOP)


def _cased(word: str, case: int) -> str:
    if case == Case.UPPER and word.islower():
        name = POSSESSIVE.split(word)[0]
        return name.upper() + word.removeprefix(name)
    return _capitalised(word) if case == Case.CAPITALISED else word


def _capitalised(word: str) -> str:
    """A word that has capitals of its own, such as `iPhone`, stays as it is."""
    if not word.islower():
        return word
    return _FIRST_LETTER.sub(lambda first: first[0].title(), word, count=1)
