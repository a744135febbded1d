"""Cutting examples for the parts of turns from rows that say more than one thing.

A corpus may state a failure only beside an offer, and a price only beside a name. To say a turn
in parts, the networks must have learned each by itself.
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

_ENOUGH_ROWS = 30
"""No parts are cut of a kind that this many whole rows have."""
_MOST_OF_A_MEANING = 25
_MOST_NAMELESS_FACTS = 3


class PartCutter:
    """Makes examples of the kinds that too few whole rows have."""

    def __init__(self, whole: Sequence[Example], domain: Domain, check: Check) -> None:
        self._domain = domain
        self._check = check
        self._rows = Counter(_kind(example.meaning, domain) for example in whole)
        self._taken: Counter[Meaning] = Counter()

    def sentences_of(self, example: Example) -> Iterator[Example]:
        """Yield each sentence of a text that can be an example by itself."""
        found = list(sentences(example.words, example.mark))
        for sentence in found if len(found) > 1 else ():
            part = self._part(example, sentence[:-1], sentence[-1])
            if self._rows[_kind(part.meaning, self._domain)] < _ENOUGH_ROWS:
                yield from self._accept(part, example)

    def nameless(self, example: Example) -> Iterator[Example]:
        """Put "it" for the name that opens a short statement, if a verb follows the name."""
        name = placeholder(self._domain.subject or "")
        opening, *rest = example.words[example.words[0] == "the" :] or ("",)
        if opening == name and rest and english.is_third_person(rest[0]):
            part = self._part(example, ("it", *rest), example.mark)
            is_statement = function_of(part.meaning.type) == Function.STATEMENT
            if is_statement and len(part.meaning.facts) <= _MOST_NAMELESS_FACTS:
                yield from self._accept(part, example)

    def _part(self, example: Example, words: Words, mark: str) -> Example:
        meaning = _said_by(words, mark, example.meaning, self._domain, self._check)
        return replace(example, meaning=meaning, words=words, mark=mark)

    def _accept(self, part: Example, whole: Example) -> Iterator[Example]:
        """Yield the part if it says its meaning, can stand alone, and is still needed."""
        meaning = part.meaning
        if self._taken[meaning] >= _MOST_OF_A_MEANING or meaning.mark != part.mark:
            return
        is_sound = not self._check.disagreements(part.words, meaning)
        if is_sound and _may_stand_alone(meaning, whole.meaning):
            self._taken[meaning] += 1
            yield part


def _kind(meaning: Meaning, domain: Domain) -> tuple[object, ...]:
    """Return a meaning's types, its name's slot if it has one, and the slots that it asks for."""
    slots = (f.slot for f in meaning.facts if f.slot == domain.subject or f.value == ASKED)
    return meaning.type, *slots


def _said_by(words: Words, mark: str, whole: Meaning, domain: Domain, check: Check) -> Meaning:
    """Return the facts and the types of a turn that some of its words say."""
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
    """Return whether a part is true by itself.

    Where the facts of an act depend on each other, a part must have all of them or none.
    """
    if len(part.acts) != 1 or len(whole.things()) > 1:
        return False
    if not part.facts and any(fact.act == part.type for fact in whole.facts):
        return False
    return function_of(part.type) in SEPARABLE or part.facts == tuple(
        fact for fact in whole.facts if fact.act == part.type
    )
