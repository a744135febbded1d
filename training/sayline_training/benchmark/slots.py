"""Counting what a text leaves out or adds. Neither count sees a yes said as a no."""

from collections import Counter
from dataclasses import dataclass

from sayline_training.benchmark.frames import PLACEHOLDER, Frame
from sayline_training.benchmark.normalise import readable_form
from sayline_training.benchmark.templates import delexicalise, orderings, replace_first

_KEYWORDS = {
    "kidsallowed": "child children kid kids",
    "dogsallowed": "dog dogs puppy",
    "hasinternet": "internet wifi",
    "acceptscreditcards": "card cards",
    "isforbusinesscomputing": "business nonbusiness home personal general",
    "hasusbport": "usb",
}
_SLOT_OF_KEYWORD = {word: slot for slot, words in _KEYWORDS.items() for word in words.split()}
_UNCOUNTED_ACTS = ("?select", "suggest")
_TYPE = PLACEHOLDER + "type"
_UNCOUNTED_SLOTS = (_TYPE, PLACEHOLDER + "processor")


@dataclass(frozen=True)
class Faults:
    """So many faults in so many items."""

    count: int
    items: int

    @property
    def rate(self) -> float:
        return self.count / max(1, self.items)


def slot_errors(text: str, frame: Frame) -> Faults:
    """ERR, of a normalised text: the placeholders and keywords that are missing or surplus."""
    if frame.type in _UNCOUNTED_ACTS:
        return Faults(0, 0)
    due = [placeholder for placeholder, _ in frame.literals if placeholder not in _UNCOUNTED_SLOTS]
    due += [slot for slot in frame.special_slots if slot in _KEYWORDS]
    balance = Counter(due)
    for word in delexicalise(text, frame).split():
        if word in _SLOT_OF_KEYWORD:
            balance[_SLOT_OF_KEYWORD[word]] -= 1
        elif word.startswith(PLACEHOLDER) and word not in _UNCOUNTED_SLOTS:
            balance[word] -= 1
    return Faults(sum(map(abs, balance.values())), len(due))


def values_missing(text: str, frame: Frame) -> Faults:
    """The literal values, but for `type`, that a text does not say. No word serves two of them."""
    values = [value for placeholder, value in sorted(set(frame.literals)) if placeholder != _TYPE]
    rest, missing = readable_form(text), 0
    for value in sorted(values, key=len, reverse=True):
        phrases = (order + suffix for suffix in ("", " -s", " -ly") for order in orderings(value))
        before, rest = rest, replace_first(rest, map(readable_form, phrases), PLACEHOLDER)
        missing += rest == before
    return Faults(missing, len(values))
