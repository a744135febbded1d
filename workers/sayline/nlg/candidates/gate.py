"""The gate: once a slot has been said, its part of the feature vector fades."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.knowledge.vocabulary import RARE, Floats, Ints, Vocabulary
from sayline.nlg.meaning import ASKED, COPIED, placeholder, special


class Progress(NamedTuple):
    """How far each text has come through its features. Both are (texts, features).

    `gated` is the vector `f_t` that a generator reads: what is pending, and what still fades.
    """

    pending: Floats
    gated: Floats

    def of(self, texts: Ints) -> "Progress":
        return Progress(self.pending.take(texts, axis=0), self.gated.take(texts, axis=0))


@dataclass(frozen=True)
class Gate:
    """`says[word, feature]` is 1 where the word says the feature. `decay` is the paper's δ."""

    says: Floats
    decay: float

    @classmethod
    def build(cls, vocabulary: Vocabulary, domain: Domain, decay: float, wide: bool) -> "Gate":
        """The paper's gate sees only placeholders. A `wide` one also sees "kids" say kids=no."""
        says = np.zeros((len(vocabulary.words), len(vocabulary.features)), np.float32)
        for index, feature in enumerate(vocabulary.features):
            name, _, value = feature.partition("=")
            words = [placeholder(name)] if value == COPIED else []
            if wide and value not in (COPIED, ""):
                slot = domain.slot(name)
                phrases = slot.paraphrases.get(value, ())
                words = [phrase.rpartition(" ")[2] for phrase in phrases]
                words += slot.names if special(value) or value == ASKED else ()
            says[vocabulary.encode(words), index] = 1
        says[RARE] = 0
        return cls(says, decay)

    def start(self, features: Floats) -> Progress:
        return Progress(features, features)

    def advance(self, progress: Progress, words: Ints) -> Progress:
        """Take one more word of each text into account."""
        pending = np.maximum(progress.pending - self.says.take(words, axis=0), 0)
        if not self.decay:
            return Progress(pending, pending)
        return Progress(pending, pending + np.float32(self.decay) * (progress.gated - pending))

    def along(self, features: Floats, words: Ints) -> Floats:
        """`f_t` at every step of whole texts: (steps, texts) to (steps, texts, features)."""
        progress = self.start(features)
        steps = []
        for step in words:
            progress = self.advance(progress, step)
            steps.append(progress.gated)
        return np.stack(steps)
