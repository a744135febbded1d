"""The English that every domain shares: function words, questions, a and an."""

import re
import unicodedata
from collections.abc import Sequence


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


STOPS = _words(". ? !")
MARKS = STOPS | _words(", ; :")
LIST_JOINTS = _words(", and or nor &")
RELATIVES = _words("that which who with")
JOINTS = (
    MARKS
    | LIST_JOINTS
    | RELATIVES
    | _words("but where when while whereas although though however yet if whether because since")
)

ARTICLES = _words("a the its their your this")
AUXILIARIES = _words("is are am was were do does did has have had can could will would may should")
SUBJECTS = _words("i we you it they there")
QUESTION_WORDS = _words("what which where how when who")
QUESTION_TAGS = _words("correct right ok okay")
PREPOSITIONS = _words("about as at by for from in into of on to than within")
RELATIONS = PREPOSITIONS | {"near"}
"""Unlike the other prepositions, "near" can name a slot."""

NEGATIONS = _words("no not non cannot never without neither unable lack lacks lacking")
PERMISSIONS = _words("allowed permitted accepted welcome welcomed available included provided")
"""After a negation, these make it apply to what came before: dogs are not *allowed*."""
CARING = _words(
    "care cares caring matter matters mind concern concerns concerned important issue factor "
    "factors preference preferences regard regards considering worried specific particular"
)
KNOWING = _words("know known information info data details")
INDIFFERENCE = _words("regardless irrespective unimportant irrelevant ignoring")
IGNORANCE = _words("unknown")
QUANTIFIERS = _words("any all every each various different")
EXCEPTIONS = _words("except besides than apart aside")

FUNCTION_WORDS = frozenset().union(
    *(JOINTS, ARTICLES, AUXILIARIES, SUBJECTS, QUESTION_WORDS, PREPOSITIONS, NEGATIONS, CARING),
    *(KNOWING, INDIFFERENCE, IGNORANCE, QUANTIFIERS, EXCEPTIONS),
    _words("'s be been being also too so only other one these those me us them please very"),
)

_VOWEL_SOUND = re.compile(
    r"""
    (?! eu | uni | us[aeiub] | ut[aeio] | one\b | once\b | u(?![a-z]{2}) ) [aeiou]
    | hour | honest | hono | heir
    | 8 | 1[18] (?:,?\d{3})* (?!\d)
    | [fhlmnrsx] (?![a-z]) | [fhlmnrsx] [b-df-hj-np-tv-xz]{2} (?:i?\b|\d)    # said as letters
    """,
    re.VERBOSE,
)


def article(following: str) -> str:
    """`a` or `an`, by the sound that the next word begins with."""
    plain = unicodedata.normalize("NFKD", following).lower().lstrip("\"'($£€")
    return "an" if _VOWEL_SOUND.match(plain) else "a"


def is_one(value: str) -> bool:
    """Whether a value takes the singular."""
    return value.lower() in ("1", "one")


def is_question(sentence: Sequence[str]) -> bool:
    """Whether a sentence without its mark asks something, going by its word order."""
    for before, word, after in zip([",", *sentence], sentence, [*sentence[1:], ""], strict=False):
        inverted = word in AUXILIARIES and (after in SUBJECTS or after == "that")
        if inverted and before not in SUBJECTS and before != "nor":
            return True
        if word == "how" and after == "about":
            return True
    opening = bool(sentence) and (sentence[0] in QUESTION_WORDS or sentence[0] in AUXILIARIES)
    return opening or (len(sentence) > 1 and sentence[-1] in QUESTION_TAGS)


def close(text: str, mark: str) -> str:
    """Add a mark, unless the text ends in a value that has it already: "Acme Inc.", "Wham!"."""
    return text if closes(text[-1:], mark) else text + mark


def closes(last: str, mark: str) -> bool:
    """Whether a text's last character does the work of a mark."""
    return last == mark or (mark == "." and last in STOPS)
