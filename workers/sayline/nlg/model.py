"""A trained model, and its method from top to bottom: over-generate, rerank, check."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Generic, Literal, NamedTuple, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, ValidationError

from sayline.nlg.check import Check, required_evidence
from sayline.nlg.domain import Domain
from sayline.nlg.meaning import Meaning, Words
from sayline.nlg.networks import (
    Floats,
    Gate,
    Ints,
    RecurrentGenerator,
    SentenceModel,
    Vocabulary,
    pad,
    predicted,
    reverse,
)
from sayline.nlg.phrases import parse_phrases
from sayline.nlg.search import Found, PhraseGraph, beam_search, sample
from sayline_schemas.errors import InputError, describe
from sayline_schemas.manifest import ModelFolder

# Reranking: the three networks, the slot error and common usage, weighed and summed.

Cost = TypeVar("Cost", float, Floats)

_LEAST_USAGE = 0.01


class Weights(BaseModel):
    """The defaults are the paper's, which sums the generators' costs over the words.

    That favours short texts, so `per_word` takes their mean, and `brevity` rewards length.
    """

    model_config = ConfigDict(frozen=True)

    backward: float = 1
    hamming: float = 1
    slot_errors: float = 100
    unusual: float = 0
    brevity: float = 0
    per_word: bool = False


class Costs(NamedTuple, Generic[Cost]):
    """What each judge holds against a candidate, or against each of many."""

    forward: Cost
    backward: Cost
    hamming: Cost
    slot_errors: Cost
    unusual: Cost
    length: Cost


class Candidate(NamedTuple):
    words: Words
    total: float
    costs: Costs[float]


def unusualness(usage: Floats, phrases: Ints) -> Floats:
    """How unusual each text's phrases are in such acts, as a negative log.

    The likeliest text under a generator is often a terse one that few people would write. Of two
    right texts, the one made of commoner phrases sounds more natural. `phrases` is (steps, texts,
    sizes): the row in `usage` of the phrase of each size that ends on each step, or 0 for none.
    """
    ordered = np.sort(phrases, axis=0)
    is_new = np.diff(ordered, axis=0, prepend=0) != 0  # saying a thing twice earns nothing
    expected = (usage.take(ordered) * is_new).sum(axis=0) + _LEAST_USAGE
    costs: Floats = -np.log(expected / np.maximum((phrases > 0).sum(axis=0), 1)).mean(axis=1)
    return costs.astype(np.float32)


def rank(wordings: Sequence[Words], costs: Costs[Floats], weights: Weights) -> Iterator[Candidate]:
    """From best to worst."""
    fluency = costs.forward + weights.backward * costs.backward
    total = (
        (fluency / costs.length if weights.per_word else fluency)
        + weights.hamming * costs.hamming
        + weights.slot_errors * costs.slot_errors
        + weights.unusual * costs.unusual
        - weights.brevity * np.log(costs.length)
    )
    totals, rows = total.tolist(), np.transpose(costs).tolist()
    for index in total.argsort(kind="stable").tolist():
        yield Candidate(wordings[index], totals[index], Costs(*rows[index]))


KIND = "generator"
FORMAT = 2
DOMAIN = "domain.json"
PHRASES = "phrases.tsv"
EXAMPLES = "examples.csv"
VOCABULARY = "vocabulary.json"
FORWARD = "forward.onnx"
BACKWARD = "backward.onnx"
READER = "reader.onnx"

MAX_LENGTH = 80
VARIETY = 5
"""The most wordings of the networks that a seed picks among."""

_HARDER = 3
"""A second search is this many times as wide."""
_MARGIN = 4.0
"""A wording this many nats less likely than the best is the network running out of ideas."""
_MOST_COST_PER_WORD = 1.5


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
class Verdict:
    """A candidate, its costs, and what is wrong with it."""

    words: Words
    total: float
    costs: dict[str, float]
    faults: tuple[str, ...]


def read_domain(folder: ModelFolder) -> Domain:
    """Read `domain.json`, which its owner may have edited."""
    if folder.manifest.format < FORMAT:
        raise InputError(
            f"{folder.path}: an earlier Sayline trained it; run `sayline-train upgrade "
            f"{folder.path}` once, or better, train it again"
        )
    try:
        return Domain.model_validate_json(_edited(folder, DOMAIN))
    except ValidationError as error:
        raise InputError(f"{folder.path / DOMAIN}: {describe(error)}") from None


def _edited(folder: ModelFolder, name: str) -> str:
    return folder.files[name].decode("utf-8-sig", "replace")


class Model:
    """The networks of a model folder, with the check that judges them."""

    def __init__(self, folder: ModelFolder, domain: Domain) -> None:
        self.domain = domain
        self.vocabulary = Vocabulary.model_validate_json(folder.files[VOCABULARY])
        self.decoding = Decoding.model_validate(folder.manifest.settings["decoding"])
        phrases = parse_phrases(_edited(folder, PHRASES), str(folder.path / PHRASES))
        self.check = Check(phrases, domain)
        self._graph = PhraseGraph(self.check, self.vocabulary)
        self._gate = Gate.build(self.vocabulary, self.decoding.gate_decay, self.decoding.wide_gate)
        self._forward = RecurrentGenerator(folder.files[FORWARD], self._gate)
        self._backward = RecurrentGenerator(folder.files[BACKWARD], self._gate)
        self._reader = SentenceModel(folder.files[READER])

    def unseen(self, meaning: Meaning) -> str | None:
        """What keeps the networks from trying a meaning, if anything."""
        unknown = (f for f in meaning.features if f not in self.vocabulary.feature_ids)
        return self.domain.beyond_training(meaning) or next(unknown, None)

    def wordings(self, meaning: Meaning) -> list[Words]:
        """The best wordings that pass the check, best first."""
        verdicts = self.verdicts(meaning, most_faults=1)
        return list(islice((each.words for each in verdicts if not each.faults), VARIETY))

    def verdicts(self, meaning: Meaning, most_faults: int | None = None) -> Iterator[Verdict]:
        """Judge the candidates from best to worst. If none passes, search harder once."""
        best = None
        for effort in (1, _HARDER):
            count = effort * self.decoding.candidates
            for words, total, costs in self.candidates(meaning, count, self.decoding.weights):
                doubts = []
                if costs.forward > _MOST_COST_PER_WORD * costs.length:
                    doubts.append("the generator finds it unlikely")
                elif best and costs.forward > best.forward + _MARGIN:
                    doubts.append("it is far less likely than the best")
                found = chain(doubts, self.check.find_faults(words, meaning))
                faults = tuple(islice(found, most_faults))
                best = best or (None if faults else costs)
                yield Verdict(words, total, costs._asdict(), faults)
            if best:
                return

    def candidates(self, meaning: Meaning, count: int, weights: Weights) -> Iterator[Candidate]:
        """Over-generate some `count` wordings, and give them from best to worst."""
        features = self.vocabulary.count_features(meaning)
        found = self._over_generate(meaning, features, count)
        if found.texts:
            wordings = [self.vocabulary.decode(text) for text in found.texts]
            yield from rank(wordings, self._judge(found, features), weights)

    def _over_generate(self, meaning: Meaning, features: Floats, count: int) -> Found:
        prefixes, max_length = self._forward.start(features), self.decoding.max_length
        if self.decoding.search == "sample":
            random = np.random.default_rng(features.astype(np.int64))  # same act, same draws
            return sample(prefixes, count, max_length, random)
        paths = self._graph.paths(meaning.topics, required_evidence(meaning, self.domain), features)
        return beam_search(prefixes, self._graph, paths, count, max_length)

    def _judge(self, found: Found, features: Floats) -> Costs[Floats]:
        words = pad(found.texts)
        said = self._gate.says.take(words, axis=0).sum(axis=0)
        return Costs(
            forward=np.array(found.costs, np.float32),
            backward=self._backward.cost(reverse(words), features),
            hamming=self._reader.hamming_loss(words, features),
            slot_errors=np.abs(said - features) @ self.vocabulary.copied,
            unusual=unusualness(self._graph.usage, self._graph.phrases[pad(found.arcs)]),
            length=predicted(words).sum(axis=0, dtype=np.float32),
        )
