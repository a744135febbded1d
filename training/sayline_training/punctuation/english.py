"""English text as other recognisers would write it: numbers in words, and no fillers."""

import re
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from sayline.punctuation.model import Case, Mask
from sayline.punctuation.spelling import COMMA
from sayline_schemas.networks import EMPTY
from sayline_training.punctuation.transcript import Transcript

_FILLERS = frozenset({"uh", "um", "er", "erm", "ah", "eh"})
_UNITS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_SCALES = {10**9: "billion", 10**6: "million", 1_000: "thousand", 100: "hundred"}
_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3}){1,3}|\d{1,4})(?:\.(\d+))?", re.ASCII)
_STRETCH = 300  # words in a row that are written one way
_SHARE_IN_WORDS, _SHARE_WITHOUT_FILLERS = 0.4, 0.15


def vary(text: Transcript, random: Generator) -> Transcript:
    """Spell out the numbers in some stretches of a text, and drop the fillers in some."""

    def stretches(words: int, share: float) -> Mask:
        return (random.random(words // _STRETCH + 1) < share).repeat(_STRETCH)[:words]

    text = without_fillers(text, stretches(len(text), _SHARE_WITHOUT_FILLERS))
    return with_numbers_in_words(text, stretches(len(text), _SHARE_IN_WORDS))


def without_fillers(text: Transcript, where: Mask) -> Transcript:
    """Drop fillers, and the commas that set them off. The end of a sentence stays."""
    dropped = where & np.fromiter(map(_FILLERS.__contains__, text.words), bool)
    marks, begins = text.marks.copy(), text.begins_sentence()
    for index in np.flatnonzero(dropped & ~begins)[::-1]:
        if marks[index] != COMMA:
            marks[index - 1] = marks[index] or marks[index - 1]
        elif marks[index - 1] == COMMA:
            marks[index - 1] = EMPTY
    return replace(text, marks=marks)[~dropped]


def with_numbers_in_words(text: Transcript, where: Mask) -> Transcript:
    """Replace each number by its words. Its mark and its pause follow the last of them."""
    is_numeric = {word for word in set(text.words) if _NUMBER.fullmatch(word)}.__contains__
    numbers = np.flatnonzero(where & np.fromiter(map(is_numeric, text.words), bool))
    spelled = [in_words(text.words[index], text.written[index]) for index in numbers]
    lengths = np.ones(len(text), np.int64)
    lengths[numbers] = list(map(len, spelled))
    longer = text[np.arange(len(text)).repeat(lengths)]
    for end, words in zip(lengths.cumsum()[numbers], spelled, strict=True):
        start, last = end - len(words), end - 1
        longer.words[start:end], longer.cases[start:end] = words, Case.AS_GIVEN
        longer.marks[start:last], longer.ends[start:last] = EMPTY, longer.starts[start]
    return longer


def in_words(number: str, written: str = "") -> list[str]:
    """Say a number in digits. `written` has the signs around it, such as `%`."""
    whole, _, decimals = number.partition(".")
    value = int(whole.replace(",", ""))
    is_year = len(whole) == 4 and value % 100 >= 10
    words = [*_cardinal(value // 100), *_cardinal(value % 100)] if is_year else _cardinal(value)
    if decimals:
        words += ["point", *(_UNITS[int(digit)] for digit in decimals)]
    return words + ["percent"] * ("%" in written)


def _cardinal(value: int) -> list[str]:
    if value < len(_UNITS):
        return [_UNITS[value]]
    scale = next((scale for scale in _SCALES if value >= scale), 10)
    times, rest = divmod(value, scale)
    head = [_TENS[times - 2]] if scale == 10 else [*_cardinal(times), _SCALES[scale]]
    return head + (_cardinal(rest) if rest else [])
