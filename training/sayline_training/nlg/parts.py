"""Learning from the corpus which sentences ask, and making each text ask just when its act does.

Writers forget question marks, ask "How does that sound?" after a plain offer, and confirm without
asking. Such rows are mended, so that the rest of their words is not lost.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from sayline.nlg import english
from sayline.nlg.check import Check, required_evidence
from sayline.nlg.domain import Domain
from sayline.nlg.meaning import (
    ASKED,
    SEPARABLE,
    Fact,
    Function,
    Meaning,
    Words,
    function_of,
    placeholder,
)
from sayline.nlg.phrases import sentences
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.questions import ASKING

# Examples for the parts of turns, cut from rows that say more than one thing.
#
# A corpus may state a failure only beside an offer, and a price only beside a name. A turn that is
# said in parts needs each by itself.

_ENOUGH_ROWS = 30
"""A kind of part that this many rows have needs no more."""
_MOST_OF_A_MEANING = 25
_MOST_NAMELESS_FACTS = 3


class Parts:
    """Makes examples of the kinds that too few whole rows have."""

    def __init__(self, whole: Sequence[Example], domain: Domain, reader: Check) -> None:
        self._domain = domain
        self._reader = reader
        self._rows = Counter(_kind(example.meaning, domain) for example in whole)
        self._taken: Counter[Meaning] = Counter()

    def sentences_of(self, example: Example) -> Iterator[Example]:
        """Take each sentence of a text by itself."""
        found = list(sentences(example.words, example.mark))
        for sentence in found if len(found) > 1 else ():
            part = self._part(example, sentence[:-1], sentence[-1])
            if self._rows[_kind(part.meaning, self._domain)] < _ENOUGH_ROWS:
                yield from self._taken_if_sound(part, example)

    def nameless(self, example: Example) -> Iterator[Example]:
        """Put "it" for the name that opens a short statement, if a verb follows the name."""
        name = placeholder(self._domain.subject or "")
        opening, *rest = example.words[example.words[0] == "the" :] or ("",)
        if opening == name and rest and english.is_third_person(rest[0]):
            part = self._part(example, ("it", *rest), example.mark)
            is_statement = function_of(part.meaning.type) == Function.STATEMENT
            if is_statement and len(part.meaning.facts) <= _MOST_NAMELESS_FACTS:
                yield from self._taken_if_sound(part, example)

    def _part(self, example: Example, words: Words, mark: str) -> Example:
        meaning = _said_by(words, mark, example.meaning, self._domain, self._reader)
        return replace(example, meaning=meaning, words=words, mark=mark)

    def _taken_if_sound(self, part: Example, whole: Example) -> Iterator[Example]:
        meaning = part.meaning
        if self._taken[meaning] >= _MOST_OF_A_MEANING or meaning.mark != part.mark:
            return
        is_sound = not self._reader.disagreements(part.words, meaning)
        if is_sound and _may_stand_alone(meaning, whole.meaning):
            self._taken[meaning] += 1
            yield part


def _kind(meaning: Meaning, domain: Domain) -> tuple[object, ...]:
    """The types, whether there is a name, and what is asked for."""
    slots = (f.slot for f in meaning.facts if f.slot == domain.subject or f.value == ASKED)
    return meaning.type, *slots


def _said_by(words: Words, mark: str, whole: Meaning, domain: Domain, check: Check) -> Meaning:
    """The facts and the types of a turn that some of its words say."""
    evidence = check.evidence_in(words, mark)

    def is_said(fact: Fact) -> bool:
        if fact.placeholder:
            return fact.placeholder in words
        return evidence >= required_evidence(Meaning((), (fact,)), domain)

    facts = list(filter(is_said, whole.facts))
    types = {fact.act for fact in facts} | {act for act in whole.acts if f"{act}()" in evidence}
    asks = any(function_of(act) in ASKING for act in types)
    return Meaning(tuple(sorted(types)), tuple(facts), "?" if asks else ".")


def _may_stand_alone(part: Meaning, whole: Meaning) -> bool:
    """Of an act whose facts depend on each other, a part has all of them or none."""
    if len(part.acts) != 1 or len(whole.things()) > 1:
        return False
    if not part.facts and any(fact.act == part.type for fact in whole.facts):
        return False
    return function_of(part.type) in SEPARABLE or part.facts == tuple(
        fact for fact in whole.facts if fact.act == part.type
    )
