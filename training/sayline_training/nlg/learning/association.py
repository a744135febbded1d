"""Which slots, values and act types a word belongs to, going by the texts that it occurs in."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.meaning import COPIED, Words, slot_of
from sayline_training.nlg.delexicalise import Example

Cue = TypeVar("Cue", str, Words)

_MOST_OWNERS = 4
_LEAST_GAIN = 3.0
"""In nats: what one more owner must add to the likelihood of where the word occurs."""
_LEAST_RATE = 0.25
"""A further owner uses the word at least this share as readily as the first."""
_HINT_SHARE = 0.85
_HINT_PRESENCE = 0.25
_MOST_USUAL = 0.75
_LEAST_HINT_EVIDENCE = 10.0
_ANY_WORD = ""


class Ownership(NamedTuple):
    """`covered` is the share of the word's texts that have an owner; `evidence` is in nats."""

    owners: Words
    covered: float
    evidence: float


def is_content(word: str) -> bool:
    return word not in english.FUNCTION_WORDS and not slot_of(word) and word[0] != "-"


def ownerships(examples: Sequence[Example]) -> dict[str, Ownership]:
    """The owners of each content word that has any."""
    topics = sorted({t for e in examples for t in e.meaning.topics if not t.endswith(COPIED)})
    topics.sort(key=lambda topic: "=" in topic)  # on a tie, the slot goes before its one value
    holds = np.array([[t in held for t in topics] for held in (e.meaning.topics for e in examples)])
    kinds, kind_of, sizes = np.unique(holds, axis=0, return_inverse=True, return_counts=True)
    rows = defaultdict(list)
    for index, example in enumerate(examples):
        for word in filter(is_content, set(example.words)):
            rows[word].append(kind_of[index])
    found = {
        word: _explain(np.bincount(rows[word], minlength=len(kinds)), sizes, kinds, topics)
        for word in sorted(rows)
    }
    return {word: ownership for word, ownership in found.items() if ownership.owners}


def hints_at_values(examples: Sequence[Example], domain: Domain) -> set[str]:
    """Words that go with one copied value, as "river" does with riverside.

    The networks see no copied value, so they would use such a word with the wrong one too.
    """
    texts: Counter[str] = Counter()
    slots: Counter[tuple[str, str]] = Counter()
    values: Counter[tuple[str, str, str]] = Counter()
    for example in examples:
        words = {_ANY_WORD, *filter(is_content, example.words)}
        texts.update(words)
        for slot, given in domain.delexicalise(example.row.acts)[1].items():
            slots.update((word, slot) for word in words)
            values.update(product(words, [slot], {value.lower() for value in given}))

    def is_hint(word: str, slot: str, value: str) -> bool:
        hits, tries = values[word, slot, value], slots[word, slot]
        usual = values[_ANY_WORD, slot, value] / slots[_ANY_WORD, slot]
        is_bound = hits >= max(_HINT_SHARE * tries, _HINT_PRESENCE * texts[word])
        evidence = hits * math.log(hits / tries / usual)
        return is_bound and usual <= _MOST_USUAL and evidence >= _LEAST_HINT_EVIDENCE

    return {word for word, slot, value in values if is_hint(word, slot, value)}


def cover(
    texts: Sequence[set[Cue]],
    chosen: Iterable[Cue],
    least: float,
    weight: Callable[[Cue], float] = lambda _: 1,
) -> list[Cue]:
    """Add cues greedily, while one accounts for at least so many of the texts that have none."""
    chosen = list(chosen)
    while True:
        counts = Counter(cue for cues in texts if cues.isdisjoint(chosen) for cue in cues)
        if not (worthy := sorted(cue for cue, count in counts.items() if count >= least)):
            return chosen
        chosen.append(max(worthy, key=lambda cue: counts[cue] * weight(cue)))


def _explain(
    uses: NDArray[np.int64], sizes: NDArray[np.int64], kinds: NDArray[np.bool_], topics: list[str]
) -> Ownership:
    """Add owners greedily, each time the one that best explains the uses still unexplained."""
    owners: list[str] = []
    total, evidence, least_rate = uses.sum(), 0.0, 0.0
    while uses.any() and len(owners) < _MOST_OWNERS:
        used, held = uses[uses > 0] @ kinds[uses > 0], sizes @ kinds
        rate = used / np.maximum(held, 1)
        gain = _fit(used, held) + _fit(uses.sum() - used, sizes.sum() - held)
        gain -= _fit(uses.sum(), sizes.sum())
        gain[(rate <= uses.sum() / sizes.sum()) | (rate < least_rate)] = 0
        best = int(gain.argmax())
        if gain[best] <= (_LEAST_GAIN if owners else 0):
            break
        least_rate = least_rate or _LEAST_RATE * rate[best]
        owners.append(topics[best])
        evidence += gain[best]
        uses, sizes = uses * ~kinds[:, best], sizes * ~kinds[:, best]
    return Ownership(tuple(owners), float(1 - uses.sum() / total), float(evidence))


def _fit(hits: NDArray[np.int64], tries: NDArray[np.int64]) -> NDArray[np.float64]:
    """The log-likelihood of so many hits at their own rate."""
    rate = np.clip(hits / np.maximum(tries, 1), 1e-12, 1 - 1e-12)
    likelihood: NDArray[np.float64] = hits * np.log(rate) + (tries - hits) * np.log1p(-rate)
    return likelihood
