"""What the search may say next, so that most candidates are right by construction."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sayline.nlg.domain import Domain
from sayline.nlg.gate import Gate
from sayline.nlg.meaning import COPIED, Meaning
from sayline.nlg.vocabulary import EDGE, RARE, Floats, Ints, Vocabulary


@dataclass(frozen=True)
class Constraints:
    """`barred` is infinite for the words that have no place in this act, and 0 for the rest."""

    barred: Floats
    placeholders: Ints
    their_features: Ints
    may_follow: NDArray[np.bool_]  # (words, placeholders)
    sayable: Floats  # 1 for the features that the gate sees being said

    @classmethod
    def on(
        cls, meaning: Meaning, domain: Domain, vocabulary: Vocabulary, gate: Gate
    ) -> "Constraints":
        slots = sorted({fact.slot for fact in meaning.facts if fact.value == COPIED})
        topics = meaning.topics
        barred = unspeakable(vocabulary)
        foreign = [word for word, owners in domain.words.items() if topics.isdisjoint(owners)]
        barred[vocabulary.encode(foreign)] = np.inf
        barred[[i for slot, i in vocabulary.placeholders.items() if slot not in slots]] = np.inf
        features = np.array([vocabulary.feature_ids[f"{s}={COPIED}"] for s in slots], np.int64)
        may_follow = np.zeros((len(vocabulary.words), len(slots)), np.bool_)
        for index, slot in enumerate(slots):
            follows = domain.slot(slot).follows
            may_follow[vocabulary.encode(follows), index] = True
            may_follow[EDGE, index] = "." in follows
        placeholders = gate.says[:, features].argmax(axis=0)
        return cls(barred, placeholders, features, may_follow, gate.says.max(axis=0))

    def apply(self, scores: Floats, last: Ints, pending: Floats) -> Floats:
        """Only a pending slot's placeholder may come, and no text ends while one is pending."""
        scores = scores - self.barred
        allowed = (pending[:, self.their_features] > 0) & self.may_follow[last]
        scores[:, self.placeholders] = np.where(allowed, scores[:, self.placeholders], -np.inf)
        scores[(pending @ self.sayable > 0) | (last == EDGE), EDGE] = -np.inf
        return scores


def unspeakable(vocabulary: Vocabulary) -> Floats:
    """Infinite for the rare word, and for suffixes, which would alter a value: "pricey -ly"."""
    barred = np.zeros(len(vocabulary.words), np.float32)
    barred[[RARE, *vocabulary.suffixes]] = np.inf
    return barred
