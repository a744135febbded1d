"""The three trained networks, run by ONNX Runtime, with their vocabulary and their gate.

The forward and backward generators are recurrent, and the sentence model is convolutional. They
read texts in batches. A batch is an array of word ids with the shape (steps, texts), padded with
`EDGE`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from sayline.nlg.meaning import COPIED, ONE, Meaning, Words, placeholder
from sayline.onnx_graph import Graph

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

RESERVED = ("[edge]", "[rare]")
EDGE = 0
"""Opens a text, closes it and pads it."""
RARE = 1
"""Stands for the words that training saw too seldom to learn. It is never generated."""
_ZERO = np.zeros((), np.float32)


class Vocabulary(BaseModel):
    """The words and features that the networks know: `vocabulary.json`.

    `words` are in lower case. `written` has a word's usual case (`USB`), and `raw` has its form in
    the corpus (`child -s`). `hyphenated` has the pairs of words that the corpus joins (`wi-fi`).
    `cues` has the words that say a feature with no placeholder, as "kids" says `kidsallowed=no`.
    """

    model_config = ConfigDict(frozen=True)

    words: Words
    features: Words
    written: dict[str, str]
    raw: dict[str, str]
    hyphenated: Words = ()
    cues: dict[str, Words] = {}

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def feature_ids(self) -> dict[str, int]:
        return {feature: index for index, feature in enumerate(self.features)}

    @cached_property
    def placeholders(self) -> dict[str, str]:
        """The placeholder of each feature that has one."""
        parts = {feature: feature.partition("=") for feature in self.features}
        return {f: placeholder(slot, v) for f, (slot, _, v) in parts.items() if v in (COPIED, ONE)}

    @cached_property
    def copied(self) -> NDArray[np.bool_]:
        """For each feature, whether a placeholder says it."""
        return np.array([feature in self.placeholders for feature in self.features])

    def encode(self, words: Sequence[str]) -> list[int]:
        return [self.word_ids.get(word, RARE) for word in words]

    def decode(self, ids: Sequence[int]) -> Words:
        return tuple([self.words[index] for index in ids])

    def count_features(self, meaning: Meaning) -> Floats:
        """Return the paper's vector `f`: how often the meaning holds each feature."""
        ids = [self.feature_ids[feature] for feature in meaning.features]
        return np.bincount(ids, minlength=len(self.features)).astype(np.float32)


def pad(texts: Sequence[Sequence[int]]) -> Ints:
    """Stack texts so that at least one `EDGE` closes each."""
    return np.array([*zip_longest(*texts, fillvalue=EDGE), [EDGE] * len(texts)], np.int64)


def _lengths(words: Ints) -> Ints:
    """Count the words of each text."""
    counts: Ints = (words != EDGE).sum(axis=0)
    return counts


def reverse(words: Ints) -> Ints:
    """Reverse each text, leaving the padding at the end."""
    source = _lengths(words) - 1 - np.arange(len(words))[:, None]
    return np.where(source >= 0, words[source, np.arange(words.shape[1])], EDGE)


def previous(words: Ints) -> Ints:
    """Return the word that a generator has just read when it predicts each word."""
    return np.concatenate([words[-1:], words[:-1]])  # the last step, all padding, opens each text


def predicted(words: Ints) -> NDArray[np.bool_]:
    """Mark the steps that count towards a text's probability: its words and its end."""
    return np.arange(len(words))[:, None] <= _lengths(words)


class Progress(NamedTuple):
    """Which features each text has still to say. Both arrays are (texts, features).

    `gated` is the vector `f_t` that a generator reads: the pending features, plus the fading
    remains of those already said.
    """

    pending: Floats
    gated: Floats


@dataclass(frozen=True)
class Gate:
    """Fades a feature out of the generators' input once a word has said it.

    `says[word, feature]` is 1 where the word says the feature. `decay` is the paper's δ.
    """

    says: Floats
    decay: float

    @classmethod
    def build(cls, vocabulary: Vocabulary, decay: float, wide: bool) -> "Gate":
        """Build the paper's gate, which sees only placeholders, or a `wide` one that sees cues."""
        says = np.zeros((len(vocabulary.words), len(vocabulary.features)), np.float32)
        for index, feature in enumerate(vocabulary.features):
            if token := vocabulary.placeholders.get(feature):
                says[vocabulary.encode([token]), index] = 1
            elif wide:
                says[vocabulary.encode(vocabulary.cues.get(feature, ())), index] = 1
        says[RARE] = 0
        return cls(says, decay)

    def start(self, features: Floats) -> Progress:
        return Progress(features, features)

    def advance(self, progress: Progress, parents: Ints, words: Ints) -> Progress:
        """Keep the texts at the indexes `parents`, and take one more word of each into account."""
        pending = progress.pending.take(parents, axis=0)
        pending -= self.says.take(words, axis=0)
        np.maximum(pending, _ZERO, out=pending)
        if not self.decay:
            return Progress(pending, pending)
        remains = progress.gated.take(parents, axis=0) - pending
        return Progress(pending, pending + np.float32(self.decay) * remains)

    def along(self, features: Floats, words: Ints) -> Floats:
        """Return `f_t` at every step of whole texts, with the shape (steps, texts, features)."""
        progress, texts = self.start(features), np.arange(words.shape[1])
        steps = []
        for step in words:
            progress = self.advance(progress, texts, step)
            steps.append(progress.gated)
        return np.stack(steps)


class Prefixes:
    """The beginnings of texts for one act, which a generator reads a word at a time.

    `scores` has, for each, the log-probabilities of the word to come. At first there is one prefix,
    with no words.
    """

    def __init__(self, graph: Graph, gate: Gate, features: Floats) -> None:
        self._graph = graph
        self._gate = gate
        self._features = features
        self._state: Floats = np.zeros((1, graph.width("state")), np.float32)
        self._progress = gate.start(features[None])
        self.grow(np.array([0]), np.array([EDGE]))

    def grow(self, parents: Ints, words: Ints) -> None:
        """Keep the prefixes at the indexes `parents`, and add one of `words` to each."""
        self._progress = self._gate.advance(self._progress, parents, words)
        self.scores, self._state = self._graph(
            words=words,
            features=self._features,
            gated=self._progress.gated,
            state=self._state.take(parents, axis=0),
        )


class RecurrentGenerator:
    """Predicts the next word from the words so far and the gated features."""

    def __init__(self, content: bytes, gate: Gate) -> None:
        self._graph = Graph(content)
        self._gate = gate

    def start(self, features: Floats) -> Prefixes:
        return Prefixes(self._graph, self._gate, features)

    def cost(self, words: Ints, features: Floats) -> Floats:
        """Return each whole text's negative log-probability. A shared prefix is read once."""
        order = np.lexsort(words[::-1])
        words = words[:, order]
        # In this order, a text shares a prefix with its neighbour or with none before it.
        is_new = words != EDGE
        is_new[:, 1:] &= np.logical_or.accumulate(words[:, 1:] != words[:, :-1])
        # The row of each text's prefix before each step. Past a text's end, any row will do.
        rows = previous(is_new.cumsum(axis=1) - 1)
        prefixes, scores = self.start(features), np.zeros(words.shape, np.float32)
        for step, (row, word, new) in enumerate(zip(rows, words, is_new, strict=True)):
            scores[step] = prefixes.scores[row, word]
            if len(parents := row[new]):
                prefixes.grow(parents, word[new])
        cost: Floats = -(scores * predicted(words)).sum(axis=0)
        return cost[order.argsort()]


class SentenceModel:
    """Reads the act type and the slots back from a text, by convolution."""

    def __init__(self, content: bytes) -> None:
        self._graph = Graph(content)

    def hamming_loss(self, words: Ints, features: Floats) -> Floats:
        """Count the features on which each text, as read back, differs from the act."""
        (logits,) = self._graph(words=words)
        loss: Floats = ((logits > 0) != (features > 0)).sum(axis=1, dtype=np.float32)
        return loss
