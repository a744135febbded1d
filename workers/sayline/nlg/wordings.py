"""The method from top to bottom: over-generate, rerank, check, keep the best."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from sayline.nlg.candidates.rerank import Candidate
from sayline.nlg.check.faults import Check
from sayline.nlg.meaning import Meaning, Words
from sayline.nlg.model import Model

VARIETY = 5
"""The most wordings that a seed picks among."""

_MOST_SPARE = 30
_HARDER = 4
"""A second search is this many times as wide."""
_MOST_UNSEEN = 0.5
_MARGIN = 7.0
"""A wording this many nats less likely than the best is the network running out of ideas."""


@dataclass(frozen=True)
class Verdict:
    """A candidate, its costs, and what the check found wrong with it."""

    words: Words
    total: float
    costs: dict[str, float]
    faults: tuple[str, ...]


class _Shortlist(NamedTuple):
    """What a search left: the best wordings that passed, and the next best, still unchecked."""

    effort: int
    passed: list[Words]
    spare: list[str]  # joined by spaces: a cache holds them, and few are ever used


class Wordings:
    """The wordings of a meaning that may be served, best first. Where few pass, search harder."""

    def __init__(self, meaning: Meaning, model: Model, check: Check) -> None:
        self._meaning, self._model, self._check = meaning, model, check
        self._best = self._shortlist(effort=1)
        if len(self._best.passed) < VARIETY:
            harder = self._shortlist(_HARDER)
            if len(harder.passed) > len(self._best.passed) or not self._best.passed:
                self._best = harder

    def __bool__(self) -> bool:
        return bool(self._best.passed)

    def __iter__(self) -> Iterator[Words]:
        """The spare ones stand in for any that come out alike, and are checked only then."""
        yield from self._best.passed
        yield from filter(self._passes, (tuple(text.split()) for text in self._best.spare))

    def verdicts(self) -> Iterator[Verdict]:
        """Every candidate of the search that the wordings came from."""
        best = None
        for candidate in self._candidates(self._best.effort):
            words, total, costs = candidate
            faults = (*self._check.faults(words, self._meaning), *_lapses(candidate, best))
            best = best or (None if faults else candidate)
            yield Verdict(words, total, costs._asdict(), faults)

    def _shortlist(self, effort: int) -> _Shortlist:
        passed: list[Words] = []
        spare: list[str] = []
        best = None
        for candidate in self._candidates(effort):
            if _lapses(candidate, best):
                continue
            if len(passed) == VARIETY:
                spare.append(" ".join(candidate.words))
            elif self._passes(candidate.words):
                best = best or candidate
                passed.append(candidate.words)
        return _Shortlist(effort, passed, spare[:_MOST_SPARE])

    def _candidates(self, effort: int) -> Iterator[Candidate]:
        decoding = self._model.decoding
        return self._model.candidates(self._meaning, effort * decoding.candidates, decoding.weights)

    def _passes(self, words: Words) -> bool:
        return not self._check.faults(words, self._meaning)


def _lapses(candidate: Candidate, best: Candidate | None) -> list[str]:
    """Variety must not cost fluency, so the best wording that passed sets the bar for the rest."""
    lapses = []
    if candidate.costs.unseen > (best.costs.unseen if best else _MOST_UNSEEN):
        lapses.append("it joins words as no training text does")
    if best and candidate.costs.forward > best.costs.forward + _MARGIN:
        lapses.append("it is far less likely than the best")
    return lapses
