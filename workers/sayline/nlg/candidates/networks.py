"""The three trained networks, run by ONNX Runtime."""

import numpy as np

from sayline.nlg.candidates import texts
from sayline.nlg.candidates.gate import Gate
from sayline.nlg.knowledge.vocabulary import EDGE, Floats, Ints
from sayline.onnx_graph import Graph


class Prefixes:
    """The beginnings of texts for one act, which a generator reads a word at a time.

    For each there is its `last` word, its `progress` through the features, and the `scores`
    (log-probabilities) of the word to come. At first there is one prefix, with no words.
    """

    def __init__(self, graph: Graph, gate: Gate, features: Floats) -> None:
        self._graph = graph
        self._gate = gate
        self._features = features
        self._state: Floats = np.zeros((1, graph.width("state")), np.float32)
        self.progress = gate.start(features[None])
        self.grow(np.array([0]), np.array([EDGE]))

    def grow(self, parents: Ints, words: Ints) -> None:
        """Replace the prefixes by these ones of them, each with one more word."""
        self.last = words
        self.progress = self._gate.advance(self.progress.of(parents), words)
        self.scores, self._state = self._graph(
            words=words,
            features=self._features,
            gated=self.progress.gated,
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
        """The negative log-probability of each whole text. A shared beginning is read once."""
        order = np.lexsort(words[::-1])
        words = words[:, order]
        # In this order, a text shares a prefix with its neighbour or with none before it.
        is_new = words != EDGE
        is_new[:, 1:] &= np.logical_or.accumulate(words[:, 1:] != words[:, :-1])
        # The row of each text's prefix before each step. Past a text's end, any row will do.
        rows = texts.previous(is_new.cumsum(axis=1) - 1)
        prefixes, scores = self.start(features), np.zeros(words.shape, np.float32)
        for step, (row, word, new) in enumerate(zip(rows, words, is_new, strict=True)):
            scores[step] = prefixes.scores[row, word]
            if len(parents := row[new]):
                prefixes.grow(parents, word[new])
        cost: Floats = -(scores * texts.predicted(words)).sum(axis=0)
        return cost[order.argsort()]


class SentenceModel:
    """Reads the act type and the slots back from a text, by convolution."""

    def __init__(self, content: bytes) -> None:
        self._graph = Graph(content)

    def hamming_loss(self, words: Ints, features: Floats) -> Floats:
        """The number of features on which each text, as read, differs from the act."""
        (logits,) = self._graph(words=words)
        loss: Floats = ((logits > 0) != (features > 0)).sum(axis=1, dtype=np.float32)
        return loss
