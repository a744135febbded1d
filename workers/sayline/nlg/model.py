"""A generator's model folder, opened: the networks, and the two steps that use them."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from sayline.nlg import texts
from sayline.nlg.constraints import Constraints, unspeakable
from sayline.nlg.domain import Domain
from sayline.nlg.gate import Gate
from sayline.nlg.meaning import COPIED, Meaning
from sayline.nlg.networks import RecurrentGenerator, SentenceModel
from sayline.nlg.rerank import Costs, Weights
from sayline.nlg.search import Candidates, beam_search, sample
from sayline.nlg.usage import Usage
from sayline.nlg.vocabulary import Vocabulary
from sayline_schemas.errors import InputError, describe
from sayline_schemas.manifest import ModelFolder

KIND = "generator"
DOMAIN = "domain.json"
VOCABULARY = "vocabulary.json"
FORWARD = "forward.onnx"
BACKWARD = "backward.onnx"
READER = "reader.onnx"
USAGE = "usage.npz"

MAX_LENGTH = 80


class Decoding(BaseModel):
    """The manifest's settings that apply after training. The defaults are the paper's."""

    model_config = ConfigDict(frozen=True)

    search: Literal["sample", "beam"] = "sample"
    candidates: int = 20
    gate_decay: float = 0.0
    wide_gate: bool = False
    weights: Weights = Weights()
    max_length: int = MAX_LENGTH


@dataclass(frozen=True)
class Model:
    domain: Domain
    vocabulary: Vocabulary
    decoding: Decoding
    forward: RecurrentGenerator
    backward: RecurrentGenerator
    reader: SentenceModel
    usage: Usage

    @classmethod
    def open(cls, folder: ModelFolder) -> "Model":
        try:
            domain = Domain.model_validate_json(folder.files[DOMAIN].decode("utf-8-sig", "replace"))
        except ValidationError as error:
            raise InputError(f"{folder.path / DOMAIN}: {describe(error)}") from None
        vocabulary = Vocabulary.model_validate_json(folder.files[VOCABULARY])
        decoding = Decoding.model_validate(folder.manifest.settings["decoding"])
        gate = Gate.build(vocabulary, domain, decoding.gate_decay, decoding.wide_gate)
        forward = RecurrentGenerator(folder.files[FORWARD], gate)
        backward = RecurrentGenerator(folder.files[BACKWARD], gate)
        reader = SentenceModel(folder.files[READER])
        usage = Usage.from_bytes(folder.files[USAGE])
        return cls(domain, vocabulary, decoding, forward, backward, reader, usage)

    def over_generate(self, meaning: Meaning, count: int) -> Candidates:
        features = self.vocabulary.count_features(meaning)
        max_length = self.decoding.max_length
        if self.decoding.search == "sample":
            barred = unspeakable(self.vocabulary)
            random = np.random.default_rng(features.astype(np.int64))  # same act, same draws
            return sample(self.forward, features, barred, count, max_length, random)
        constraints = Constraints.on(meaning, self.domain, self.vocabulary, self.forward.gate)
        return beam_search(self.forward, features, constraints, count, max_length)

    def judge(self, meaning: Meaning, candidates: Candidates) -> Costs:
        """Have every judge score at least one candidate."""
        features, words = self.vocabulary.count_features(meaning), candidates.words
        copied = [feature.endswith(f"={COPIED}") for feature in self.vocabulary.features]
        said = self.forward.gate.says[:, copied][words].sum(axis=0)
        unusual, unseen = self.usage.costs(words, meaning, self.vocabulary)
        return Costs(
            forward=candidates.cost,
            backward=self.backward.cost(texts.reverse(words), features),
            hamming=self.reader.hamming_loss(words, features),
            slot_errors=np.abs(said - features[copied]).sum(axis=1),
            unusual=unusual,
            unseen=unseen,
            length=texts.predicted(words).sum(axis=0, dtype=np.float32),
        )
