"""The place of a value in a text. Values with equal blanks fit the very same words round them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.vocabulary import Vocabulary


class Blank(NamedTuple):
    """All that the words round a value depend on."""

    slot: str
    article: str
    has_article: bool  # "the Marina"
    is_one: bool
    last_word: str  # of several, if the networks could say it too: "fast food"
    mark: str  # "Acme Inc."


Blanks = tuple[Blank, ...]


def blank_out(
    values: Mapping[str, Sequence[str]], vocabulary: Vocabulary
) -> tuple[Blanks, list[str]]:
    """The blanks, and the values that fill them, in one order."""
    blanks, given = [], []
    for slot in sorted(values):
        for value in values[slot]:
            blanks.append(_blank(slot, value, vocabulary))
            given.append(value)
    return tuple(blanks), given


def _blank(slot: str, value: str, vocabulary: Vocabulary) -> Blank:
    lower = value.lower()
    _, space, last_word = lower.rpartition(" ")
    return Blank(
        slot,
        english.article(value),
        lower.startswith("the "),
        english.is_one(value),
        last_word if space and last_word in vocabulary.word_ids else "",
        value[-1] if value[-1:] in english.MARKS else "",
    )
