"""A trained model and its method: over-generate candidates, rerank them, and check them.

The forward generator proposes wordings. Each gets a weighted cost from the forward and backward
generators, the sentence model, its slot errors and how unusual its phrases are. The best ones that
pass the check are served.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Literal, NamedTuple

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

KIND = "generator"
FORMAT = 2
DOMAIN = "domain.json"
PHRASES = "phrases.tsv"
EXAMPLES = "examples.csv"
VOCABULARY = "vocabulary.json"
FORWARD = "forward.onnx"
BACKWARD = "backward.onnx"
READER = "reader.onnx"

CACHED_MEANINGS = 4_096
MAX_LENGTH = 80
_MAX_WORDINGS = 5
"""The most wordings of the networks that a seed picks among."""

_RETRY_FACTOR = 3
"""If no candidate passes, a second search looks for this many times as many."""
_MARGIN = 4.0
"""A candidate fails if it is this many nats less likely than the best one that passed."""
_MAX_COST_PER_WORD = 1.5
_MIN_USAGE = 0.01


class Weights(BaseModel):
    """The weight of each term of the reranking cost. The defaults are the paper's.

    The paper sums the generators' costs over the words, which favours short texts. `per_word` takes
    their mean instead, and `brevity` rewards length.
    """

    model_config = ConfigDict(frozen=True)

    backward: float = 1
    hamming: float = 1
    slot_errors: float = 100
    unusual: float = 0
    brevity: float = 0
    per_word: bool = False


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
class Candidate:
    """A wording with placeholders, its costs, and the faults that the check found in it."""

    words: Words
    total: float
    costs: dict[str, float]
    faults: tuple[str, ...] = ()


class _Costs(NamedTuple):
    """The terms of the reranking cost. Each has one number for each candidate."""

    forward: Floats
    backward: Floats
    hamming: Floats
    slot_errors: Floats
    unusual: Floats
    length: Floats


class Model:
    """The networks of a model folder, and the check for their candidates."""

    def __init__(self, folder: ModelFolder, domain: Domain) -> None:
        self.domain = domain
        self.vocabulary = Vocabulary.model_validate_json(folder.files[VOCABULARY])
        self.decoding = Decoding.model_validate(folder.manifest.settings["decoding"])
        phrases = parse_phrases(_read_text(folder, PHRASES), str(folder.path / PHRASES))
        self.check = Check(phrases, domain)
        self._graph = PhraseGraph(self.check, self.vocabulary)
        self._gate = Gate.build(self.vocabulary, self.decoding.gate_decay, self.decoding.wide_gate)
        self._forward = RecurrentGenerator(folder.files[FORWARD], self._gate)
        self._backward = RecurrentGenerator(folder.files[BACKWARD], self._gate)
        self._reader = SentenceModel(folder.files[READER])
        self._known: set[Meaning] = set()

    def unseen(self, meaning: Meaning) -> str | None:
        """Name something in a meaning that training never saw, or return None."""
        unknown = (f for f in meaning.features if f not in self.vocabulary.feature_ids)
        return self.domain.beyond_training(meaning) or next(unknown, None)

    def knows(self, meaning: Meaning) -> bool:
        """Whether training saw all of a meaning. Only a yes is cached: others can have any size."""
        if meaning in self._known:
            return True
        if self.unseen(meaning):
            return False
        if len(self._known) >= CACHED_MEANINGS:
            self._known.clear()
        self._known.add(meaning)
        return True

    def wordings(self, meaning: Meaning) -> list[Words]:
        """Return the best wordings that pass the check, best first."""
        checked = self.checked_candidates(meaning, max_faults=1)
        return list(islice((each.words for each in checked if not each.faults), _MAX_WORDINGS))

    def checked_candidates(
        self, meaning: Meaning, max_faults: int | None = None
    ) -> Iterator[Candidate]:
        """Yield the candidates with their faults, best first. If all fail, search once more."""
        best_cost = None  # the forward cost of the first candidate that passed
        for count in (self.decoding.candidates, _RETRY_FACTOR * self.decoding.candidates):
            for candidate in self.candidates(meaning, count, self.decoding.weights):
                cost, doubts = candidate.costs["forward"], []
                if cost > _MAX_COST_PER_WORD * candidate.costs["length"]:
                    doubts.append("the generator finds it unlikely")
                elif best_cost is not None and cost > best_cost + _MARGIN:
                    doubts.append("it is far less likely than the best")
                found = chain(doubts, self.check.find_faults(candidate.words, meaning))
                faults = tuple(islice(found, max_faults))
                if best_cost is None and not faults:
                    best_cost = cost
                yield Candidate(candidate.words, candidate.total, candidate.costs, faults)
            if best_cost is not None:
                return

    def candidates(self, meaning: Meaning, count: int, weights: Weights) -> Iterator[Candidate]:
        """Over-generate about `count` candidates, and yield them unchecked, best first."""
        features = self.vocabulary.count_features(meaning)
        found = self._over_generate(meaning, features, count)
        if found.texts:
            wordings = [self.vocabulary.decode(text) for text in found.texts]
            yield from _rerank(wordings, self._score(found, features), weights)

    def _over_generate(self, meaning: Meaning, features: Floats, count: int) -> Found:
        max_length = self.decoding.max_length
        if self.decoding.search == "sample":
            random = np.random.default_rng(features.astype(np.int64))  # same act, same draws
            return sample(self._forward.start(features), count, max_length, random)
        if goal := self._graph.goal(meaning, required_evidence(meaning, self.domain)):
            return beam_search(self._forward.start(features), self._graph, goal, count, max_length)
        return Found([], [], [])

    def _score(self, found: Found, features: Floats) -> _Costs:
        words = pad(found.texts)
        said = self._gate.says.take(words, axis=0).sum(axis=0)
        return _Costs(
            forward=np.array(found.costs, np.float32),
            backward=self._backward.cost(reverse(words), features),
            hamming=self._reader.hamming_loss(words, features),
            slot_errors=np.abs(said - features) @ self.vocabulary.copied,
            unusual=unusualness(
                self._graph.usage, self._graph.phrases.take(pad(found.arcs), axis=0)
            ),
            length=predicted(words).sum(axis=0, dtype=np.float32),
        )


def unusualness(usage: Floats, phrases: Ints) -> Floats:
    """Return how unusual each text's phrases are in such acts, as a negative log.

    A generator's likeliest text is often a terse one that few people would write. Of two right
    texts, the one with commoner phrases sounds more natural.

    `phrases` has the shape (steps, texts, sizes). It holds the row in `usage` of the phrase of each
    size that ends on each step, or 0 for none.
    """
    ordered = np.sort(phrases, axis=0)
    is_new = ordered != 0
    is_new[1:] &= ordered[1:] != ordered[:-1]  # saying a thing twice earns nothing
    expected = (usage.take(ordered) * is_new).sum(axis=0) + _MIN_USAGE
    costs: Floats = -np.log(expected / np.maximum((phrases > 0).sum(axis=0), 1)).mean(axis=1)
    return costs.astype(np.float32)


def _rerank(wordings: Sequence[Words], costs: _Costs, weights: Weights) -> Iterator[Candidate]:
    """Yield the wordings as candidates, from the lowest total cost to the highest."""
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
        yield Candidate(
            wordings[index], totals[index], dict(zip(costs._fields, rows[index], strict=True))
        )


def read_domain(folder: ModelFolder) -> Domain:
    """Read `domain.json`, which its owner may have edited."""
    if folder.manifest.format < FORMAT:
        raise InputError(
            f"{folder.path}: an earlier Sayline trained it; run `sayline-train upgrade "
            f"{folder.path}` once, or better, train it again"
        )
    try:
        return Domain.model_validate_json(_read_text(folder, DOMAIN))
    except ValidationError as error:
        raise InputError(f"{folder.path / DOMAIN}: {describe(error)}") from None


def _read_text(folder: ModelFolder, name: str) -> str:
    return folder.files[name].decode("utf-8-sig", "replace")
