"""Words that give a copied value away. The networks see no such value, so may not say them."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import product

from sayline.nlg.domain import Domain
from sayline.nlg.meaning import ASKED, COPIED, Words, key, slot_of, special
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.tokens import words_of

_LEAST_MEANT = 0.5
_FEW_VALUES = 12
_HINT_SHARE = 0.85
_HINT_PRESENCE = 0.25
_MOST_USUAL = 0.75
_LEAST_HINT_EVIDENCE = 10.0
_ANY_WORD = ""


class SpelledValues:
    """Finds a value or a number that a text spells out."""

    def __init__(self, examples: Sequence[Example], domain: Domain) -> None:
        given = [_copied(example, domain) for example in examples]
        values = {words_of(value) for some in given for _, value in some} - {()}
        self._lengths = sorted({len(value) for value in values})
        self._values = values
        meant = Counter(words_of(value) for some in given for _, value in some)
        # A question may list its possible answers, so it does not make a word ordinary.
        told = (e for e in examples if all(fact.value != ASKED for fact in e.meaning.facts))
        written = Counter(value for example in told for value in self._found(example.words))
        # A value such as "good" is mostly an ordinary word, unless it holds a digit.
        self._values = {
            value
            for value in values
            if meant[value] >= _LEAST_MEANT * (meant[value] + written[value])
        }

    def first_in(self, example: Example) -> str | None:
        worded = {word for fact in example.meaning.facts for word in words_of(fact.value)}
        numbers = ((w,) for w in example.words if not slot_of(w) and any(map(str.isdigit, w)))
        found = (*self._found(example.words), *numbers)
        return next((" ".join(value) for value in found if not worded.issuperset(value)), None)

    def _found(self, words: Words) -> Iterator[Words]:
        runs = (words[at : at + n] for n in self._lengths for at in range(len(words) - n + 1))
        return (run for run in runs if run in self._values)


def _copied(example: Example, domain: Domain) -> set[tuple[str, str]]:
    items = (item for act in example.row.acts for item in act.items)
    pairs = {(key(item.slot), item.value.lower()) for item in items if item.value}
    return {(s, v) for s, v in pairs if not special(v) and v not in domain.slot(s).worded}


def hints(examples: Sequence[Example], domain: Domain) -> set[str]:
    """Words that go with one of a slot's few values, as "river" does with riverside."""
    given = [_copied(example, domain) for example in examples]
    variety = Counter(slot for slot, _ in set().union(*given))
    texts: Counter[str] = Counter()
    slots: Counter[tuple[str, str]] = Counter()
    values: Counter[tuple[str, tuple[str, str]]] = Counter()
    for example, pairs in zip(examples, given, strict=True):
        words = {_ANY_WORD, *(word for word in example.words if word.isalpha())}
        texts.update(words)
        slots.update(product(words, {slot for slot, _ in pairs}))
        facts = Counter(fact.slot for fact in example.meaning.facts if fact.value == COPIED)
        alone = [(s, value) for s, value in pairs if facts[s] == 1 and variety[s] <= _FEW_VALUES]
        values.update(product(words, alone))

    def is_hint(word: str, pair: tuple[str, str]) -> bool:
        hits, tries = values[word, pair], slots[word, pair[0]]
        usual = values[_ANY_WORD, pair] / slots[_ANY_WORD, pair[0]]
        is_bound = hits >= max(_HINT_SHARE * tries, _HINT_PRESENCE * texts[word])
        evidence = hits * math.log(hits / tries / usual)
        return is_bound and usual <= _MOST_USUAL and evidence >= _LEAST_HINT_EVIDENCE

    needed = {word for slot in domain.slots.values() for v in slot.worded for word in words_of(v)}
    return {word for word, pair in values if is_hint(word, pair)} - needed
