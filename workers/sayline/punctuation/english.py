"""What the rules of punctuation know of English: abbreviations, fillers and spoken numbers.

The rules apply to every language, because they do no harm to the others.
"""

from collections.abc import Iterator, Sequence
from itertools import takewhile

from sayline.punctuation.model import Token


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


TITLES = _set("dr jr mr mrs ms prof st vs")
ABBREVIATIONS = TITLES | _set(
    "approx apt assn aug ave blvd capt cf cm co corp dec dept esp etc ext feb ft gov hr hrs inc "
    "intl kg km lb lbs lt ltd mcg messrs mg ml mt nov oct oz ph.d pp rd sen sept sgt sr tbsp tel "
    "tsp vol"
)
"""Words whose dot does not show that a sentence ends."""

BEFORE_NUMBERS = _set("apr art ch fig jan jul jun mar no nos nr sec sep")
"""Words whose dot ends no sentence if a number follows, as in `No. 5`."""

FILLERS = _set("ah eh er erm hm hmm mhm mm mm-hmm uh uh-huh um")
UNITS = _set("cm dl kg km mcg mg ml mmol ms")
"""Units of measure. They are never capitalised: `Mg` is not `mg`."""
ORDINAL_ENDINGS = ("st", "nd", "rd", "th", "s")

_ONES = _set("one two three four five six seven eight nine")
_DIGITS = _ONES | {"zero", "oh"}
_TEENS = _set("ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen")
_TENS = _set("twenty thirty forty fifty sixty seventy eighty ninety")
_SMALL_SCALES = _set("hundred thousand")
_LARGE_SCALES = _set("million billion trillion")
_SCALES = _SMALL_SCALES | _LARGE_SCALES
_BELOW_100 = _ONES | _TEENS | _TENS
_NUMBERS = _DIGITS | _BELOW_100 | _SCALES
_DIGITS_OF_A_CODE = 4  # fewer may be a count, as in "one, two, three"
_PAUSE_BETWEEN_NUMBERS = 1.0

NUMBER_CONTEXT = _DIGITS_OF_A_CODE - 1
"""How many words on either side of a gap can show that it is inside a number."""


def may_be_in_number(word: str) -> bool:
    """Tell whether a word could be part of a number. This is quicker than `is_inside_number`."""
    return word in _NUMBERS or word in ("point", "and") or word[-1:].isdigit() or "-" in word


def number_may_go_on(before: Sequence[Token]) -> bool:
    """Tell whether a later word could continue a number that these words end with."""
    return any(is_inside_number(before, [Token(word)]) for word in ("million", "five"))


def is_inside_number(before: Sequence[Token], after: Sequence[Token]) -> bool:
    """Tell whether the words on the two sides of a gap belong to one spoken number."""
    if before[-1].ends_turn or (before[-1].pause or 0) >= _PAUSE_BETWEEN_NUMBERS:
        return False
    earlier, later = [*_parts(before)][::-1], [*_parts(after)]
    (last, previous), (first, second, third) = [*earlier, "", ""][:2], [*later, "", "", ""][:3]
    if last == "point":
        return _is_number(previous) and first in _DIGITS | _BELOW_100
    if last == "and":
        return previous in _SMALL_SCALES and first in _BELOW_100
    if first == "point":
        return _is_number(last) and second in _DIGITS | _BELOW_100
    if first == "and":
        return last in _SMALL_SCALES and second in _BELOW_100
    if first in _SCALES or first == "percent":
        return _is_number(last)
    if last in _DIGITS and first in _DIGITS:
        run = list(takewhile(_DIGITS.__contains__, earlier))
        is_decimal = earlier[len(run) : len(run) + 1] == ["point"]
        run += takewhile(_DIGITS.__contains__, later)
        return is_decimal or len(run) >= _DIGITS_OF_A_CODE
    if last in _LARGE_SCALES:
        return first in _BELOW_100 and not _SMALL_SCALES.isdisjoint((second, third))
    if last in _SMALL_SCALES:
        return first in _BELOW_100
    begins_year = last in ("nineteen", "twenty") and previous not in ("nineteen", "twenty")
    return (last in _TENS and first in _ONES) or (begins_year and first in _TEENS | _TENS)


def _is_number(word: str) -> bool:
    return (word in _NUMBERS and word != "oh") or word[-1:].isdigit()


def _parts(tokens: Sequence[Token]) -> Iterator[str]:
    """Yield the words, with a compound such as `twenty-three` as two."""
    for word, *_ in tokens:
        yield from word.split("-") if word.partition("-")[0] in _TENS else [word]
