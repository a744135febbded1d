"""The gate: once a slot has been said, its part of the feature vector fades."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sayline.nlg.domain import Domain
from sayline.nlg.meaning import ASKED, COPIED, placeholder, special
from sayline.nlg.vocabulary import RARE, Floats, Ints, Vocabulary


class Progress(NamedTuple):
    """How far each text has come through its features. Both are (texts, features)."""

    pending: Floats
    fading: Floats

    @property
    def gated(self) -> Floats:
        """The vector `f_t` that a generator reads."""
        return self.pending + self.fading

    def of(self, texts: Ints) -> "Progress":
        return Progress(self.pending[texts], self.fading[texts])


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
        return Progress(features, np.zeros_like(features))

    def advance(self, progress: Progress, words: Ints) -> Progress:
        """Take one more word of each text into account."""
        said = np.minimum(self.says[words], progress.pending)
        return Progress(progress.pending - said, np.float32(self.decay) * (progress.fading + said))

    def along(self, features: Floats, words: Ints) -> Floats:
        """`f_t` at every step of whole texts: (steps, texts) to (steps, texts, features)."""
        progress = self.start(features)
        steps = []
        for step in words:
            progress = self.advance(progress, step)
            steps.append(progress.gated)
        return np.stack(steps)
