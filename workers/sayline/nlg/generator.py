"""The method from top to bottom: delexicalise, over-generate, rerank, fill in the values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Literal

import numpy as np

from sayline.models import open_model
from sayline.nlg.meaning import Meaning
from sayline.nlg.model import KIND, Model
from sayline.nlg.realise import raw_text, spoken_text
from sayline.nlg.rerank import judge
from sayline.nlg.search import sample
from sayline.nlg.vocabulary import RARE
from sayline_schemas.acts import Act, parse_acts
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import ModelFolder

VARIETY = 5
"""The number of best wordings that a seed picks among."""

_ROUNDS = 50
_CACHED_MEANINGS = 4_096


@dataclass(frozen=True)
class Utterance:
    """One way to say a turn: `text` to speak, and `raw` in the corpus's own token form."""

    text: str
    source: Literal["model", "template"]
    raw: str


class Generator:
    """Says dialogue acts. The result depends on the model, the act and the seed alone."""

    def __init__(self, folder: ModelFolder) -> None:
        self.id = folder.id
        self.domain = folder.manifest.name
        self._model = Model.open(folder)
        self._wordings = lru_cache(_CACHED_MEANINGS)(self._find_wordings)

    @classmethod
    def load(cls, model: str | Path) -> "Generator":
        """Open a shipped model by name, or a model folder."""
        return cls(open_model(model, [KIND]))

    def generate(self, act: str | Sequence[Act], *, seed: int = 0) -> Utterance:
        """Say a turn in one of its best wordings. Seed 0 gives the very best."""
        utterances = self.alternatives(act)
        return utterances[seed % len(utterances)]

    def alternatives(self, act: str | Sequence[Act]) -> list[Utterance]:
        """Everything that `generate` could answer, best first."""
        acts = parse_acts(act) if isinstance(act, str) else act
        meaning, values = self._model.domain.delexicalise(acts)
        mark = "?" if acts[-1].type.startswith("?") else "."
        vocabulary = self._model.vocabulary
        return [
            Utterance(
                spoken_text(words, values, vocabulary, mark),
                "model",
                raw_text(words, values, vocabulary),
            )
            for words in self._wordings(meaning)
        ]

    def _find_wordings(self, meaning: Meaning) -> list[tuple[str, ...]]:
        model, decoding = self._model, self._model.decoding
        if not model.vocabulary.feature_ids.keys() >= set(meaning.features):
            raise InputError(f"{self.domain} does not know this act's type or one of its slots")
        features = model.vocabulary.count_features(meaning)
        barred = np.array([np.inf if w[0] == "-" else 0 for w in model.vocabulary.words], "f4")
        barred[RARE] = np.inf
        random = np.random.default_rng(0)
        for _ in range(_ROUNDS):
            candidates = sample(
                model.forward, features, barred, decoding.candidates, decoding.max_length, random
            )
            costs = judge(candidates, features, model.backward, model.reader)
            ranking = costs.total(decoding.per_word).argsort(kind="stable")
            best = [i for i in ranking if not costs.slot_errors[i]]
            if best:
                return [model.vocabulary.decode(candidates.words[:, i]) for i in best[:VARIETY]]
        raise InputError(f"{self.domain} found no wording with every value; split the act")
