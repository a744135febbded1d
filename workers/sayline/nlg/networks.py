"""The three trained networks, run by ONNX Runtime."""

import numpy as np

from sayline.nlg import texts
from sayline.nlg.gate import Gate
from sayline.nlg.vocabulary import Floats, Ints
from sayline.onnx_graph import Graph


class RecurrentGenerator:
    """Predicts the next word from the words so far and the gated features."""

    def __init__(self, content: bytes, gate: Gate) -> None:
        self.gate = gate
        self._graph = Graph(content)
        self._state_width = self._graph.width("state")

    def start(self, count: int) -> Floats:
        return np.zeros((count, self._state_width), np.float32)

    def step(
        self, words: Ints, features: Floats, gated: Floats, state: Floats
    ) -> tuple[Floats, Floats]:
        """Read one word of each text. Gives the next word's log-probabilities and the new state."""
        scores, state = self._graph(
            words=words[None], features=features, gated=gated[None], state=state
        )
        return scores[0], state

    def cost(self, words: Ints, features: Floats) -> Floats:
        """The negative log-probability of each whole text."""
        count = words.shape[1]
        inputs = texts.previous(words)
        gated = self.gate.along(np.tile(features, (count, 1)), inputs)
        scores, _ = self._graph(
            words=inputs, features=features, gated=gated, state=self.start(count)
        )
        chosen = np.take_along_axis(scores, words[..., None], axis=2)[..., 0]
        cost: Floats = -(chosen * texts.predicted(words)).sum(axis=0)
        return cost


class SentenceModel:
    """Reads the act type and the slots back from a text, by convolution."""

    def __init__(self, content: bytes) -> None:
        self._graph = Graph(content)

    def hamming_loss(self, words: Ints, features: Floats) -> Floats:
        """The number of features on which each text, as read, differs from the act."""
        (logits,) = self._graph(words=words)
        loss: Floats = ((logits > 0) != (features > 0)).sum(axis=1, dtype=np.float32)
        return loss
