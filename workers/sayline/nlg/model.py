"""A generator's model folder, opened: the networks, and the two steps that use them."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from sayline.nlg.candidates import texts
from sayline.nlg.candidates.constraints import Constraints
from sayline.nlg.candidates.gate import Gate
from sayline.nlg.candidates.networks import RecurrentGenerator, SentenceModel
from sayline.nlg.candidates.rerank import Candidate, Costs, Weights, rank
from sayline.nlg.candidates.search import Found, beam_search, sample
from sayline.nlg.candidates.usage import Usage
from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.knowledge.vocabulary import Floats, Vocabulary
from sayline.nlg.meaning import Meaning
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
    gate: Gate
    constraints: Constraints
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
        return cls(
            domain,
            vocabulary,
            decoding,
            gate,
            Constraints(domain, vocabulary, gate),
            RecurrentGenerator(folder.files[FORWARD], gate),
            RecurrentGenerator(folder.files[BACKWARD], gate),
            SentenceModel(folder.files[READER]),
            Usage.from_bytes(folder.files[USAGE]),
        )

    def candidates(self, meaning: Meaning, count: int, weights: Weights) -> Iterator[Candidate]:
        """Over-generate some `count` wordings, and give them from best to worst."""
        features = self.vocabulary.count_features(meaning)
        if found := self._over_generate(meaning, features, count):
            wordings = [self.vocabulary.decode(text) for text in found]
            yield from rank(wordings, self._judge(found, meaning, features), weights)

    def _over_generate(self, meaning: Meaning, features: Floats, count: int) -> Found:
        prefixes, max_length = self.forward.start(features), self.decoding.max_length
        if self.decoding.search == "sample":
            random = np.random.default_rng(features.astype(np.int64))  # same act, same draws
            return sample(prefixes, self.constraints.unspeakable, count, max_length, random)
        return beam_search(prefixes, self.constraints.on(meaning), count, max_length)

    def _judge(self, found: Found, meaning: Meaning, features: Floats) -> Costs[Floats]:
        words = texts.pad([*found])
        said = self.gate.says.take(words, axis=0).sum(axis=0)
        unusual, unseen = self.usage.costs(words, meaning, self.vocabulary)
        return Costs(
            forward=np.array([*found.values()], np.float32),
            backward=self.backward.cost(texts.reverse(words), features),
            hamming=self.reader.hamming_loss(words, features),
            slot_errors=np.abs(said - features) @ self.vocabulary.copied,
            unusual=unusual,
            unseen=unseen,
            length=texts.predicted(words).sum(axis=0, dtype=np.float32),
        )
