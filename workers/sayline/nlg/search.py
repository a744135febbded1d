"""Over-generate candidates, by beam search or by sampling. All of them advance as one batch.

The beam search walks a graph of the listed phrases, so nearly all that it finds passes the check.
"""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple, TypeVar

import numpy as np

from sayline.nlg.check import Check
from sayline.nlg.meaning import Meaning, Words
from sayline.nlg.networks import EDGE, RARE, Ints, Prefixes, Vocabulary
from sayline.nlg.phrases import START, STOPS, Condition

_Ids = tuple[int, ...]
"""The words of a text, or the arcs of its path, by number."""
_Key = TypeVar("_Key", bound=Hashable)

_OPENING = 0
"""The state in which a sentence starts."""
_MAX_BEHIND = 12.0
"""In nats: a prefix this far behind a finished text will not end among the best."""
_MAX_COST = 60.0


class Found(NamedTuple):
    """Finished texts, the forward generator's cost of each, and the arcs that each one took."""

    texts: list[_Ids]
    costs: list[float]
    arcs: list[_Ids]


@dataclass(frozen=True, order=True, slots=True)
class Arc:
    """A word that leads from one state to another.

    `needs` has a bit for each condition that a turn must meet, and `proves` has one for each topic
    that the arc is evidence of. `phrases` has the rows of the phrases that end on the word.
    """

    source: int
    target: int
    word: int
    is_placeholder: bool
    needs: int
    proves: int
    phrases: _Ids


class Goal(NamedTuple):
    """What a text must do: need no `unmet` condition, give the `evidence`, and say the `values`.

    The first two are bits, as in an arc. `values` has a placeholder for each copied value.
    """

    unmet: int
    evidence: int
    values: _Ids


class PhraseGraph:
    """The phrase list as an automaton. A state is the last few words, and an arc adds one.

    An arc carries the conditions and the evidence of every phrase that ends on its word. The
    networks end a text without its closing mark, so that mark's arc has the word `EDGE`.

    `arcs`, `words` and `phrases` are indexed by an arc's number, and `usage` by a phrase's row.
    Arc 0 and row 0 are padding.
    """

    def __init__(self, check: Check, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._conditions: dict[Condition, int] = {}
        self._topics: dict[str, int] = {}
        padding = Arc(-1, _OPENING, EDGE, False, 0, 0, (0,) * check.longest)
        self.arcs = [padding, *sorted(self._read_arcs(check))]
        self.words = np.array([arc.word for arc in self.arcs], np.int64)
        self.phrases = np.array([arc.phrases for arc in self.arcs], np.int64)
        self.usage = np.array([0, *(phrase.usage for phrase in check.phrases.values())], np.float32)

        self._leaving: dict[int, list[tuple[int, Arc]]] = {}
        self._needs_by_proof: defaultdict[int, set[int]] = defaultdict(set)
        for number, arc in enumerate(self.arcs):
            self._leaving.setdefault(arc.source, []).append((number, arc))
            self._needs_by_proof[arc.proves].add(arc.needs)
        self._conditions_met_by: defaultdict[str, int] = defaultdict(int)
        for condition, bit in self._conditions.items():
            for topic in condition:
                self._conditions_met_by[topic] |= 1 << bit

    def _read_arcs(self, check: Check) -> Iterator[Arc]:
        """Yield the arcs, and number the conditions and the topics that they have."""
        listed = {words: row for row, words in enumerate(check.phrases, 1)}
        states: dict[Words, int] = {(START,): _OPENING}
        placeholders, word_ids = (
            {*self._vocabulary.placeholders.values()},
            self._vocabulary.word_ids,
        )
        for words in check.phrases:
            if len(words) < check.longest and words[0] != START:
                continue
            ends = [words[-size:] for size in range(1, len(words) + 1)]
            if not all(end in listed for end in ends):
                continue
            conditions = [c for end in ends for c in check.phrases[end].stands_for]
            conditions += (check.bans.short[end] for end in ends if end in check.bans.short)
            needs = _bits(self._conditions, conditions)
            proves = _bits(self._topics, (t for e in ends for t in check.phrases[e].evidence_of))
            rows = (*(listed[end] for end in ends), *[0] * (check.longest - len(ends)))
            source, last = _number(states, words[:-1]), words[-1]
            target = _OPENING if last in STOPS else _number(states, words[1 - check.longest :])
            if last in STOPS:
                has_this_mark = _bits(self._conditions, [frozenset([last])])
                yield Arc(source, target, EDGE, False, needs | has_this_mark, proves, rows)
            if last != "?" and last in word_ids:
                yield Arc(source, target, word_ids[last], last in placeholders, needs, proves, rows)

    def goal(self, meaning: Meaning, required: Collection[str]) -> Goal | None:
        """Return a meaning's goal, or None if its arcs cannot prove all the `required` topics."""
        if not all(topic in self._topics for topic in required):
            return None
        unmet = (1 << len(self._conditions)) - 1
        for topic in meaning.topics:
            unmet &= ~self._conditions_met_by.get(topic, 0)
        lacking = evidence = sum(1 << self._topics[topic] for topic in required)
        for proves, alternatives in self._needs_by_proof.items():
            if proves & lacking and not all(needs & unmet for needs in alternatives):
                lacking &= ~proves
        tokens = self._vocabulary.placeholders
        values = self._vocabulary.encode([tokens[f] for f in meaning.features if f in tokens])
        return None if lacking else Goal(unmet, evidence, tuple(values))

    def exits(self, unmet: int, state: int, evidence: int, values: _Ids) -> list[int]:
        """Return the arcs open to a prefix in `state` that still owes `evidence` and `values`."""
        numbers = []
        for number, arc in self._leaving.get(state, ()):
            if arc.needs & unmet or (arc.is_placeholder and arc.word not in values):
                continue
            if arc.word != EDGE or not (values or evidence & ~arc.proves):
                numbers.append(number)
        return numbers


def _number(numbers: dict[_Key, int], key: _Key) -> int:
    return numbers.setdefault(key, len(numbers))


def _bits(numbers: dict[_Key, int], keys: Iterable[_Key]) -> int:
    """Return a set of keys as the bits of one integer."""
    return sum({1 << _number(numbers, key) for key in keys})


def beam_search(
    prefixes: Prefixes, graph: PhraseGraph, goal: Goal, width: int, max_length: int
) -> Found:
    """Find about `width` likely texts that say each value once and give all the evidence.

    Few arcs leave a state, so a plain loop follows them more quickly than arrays do.
    """
    found, limit = Found([], [], []), _MAX_COST
    exits = cache(partial(graph.exits, goal.unmet))
    # For each prefix: the arcs that it took, and the evidence and the values that it still owes.
    beam: list[tuple[_Ids, int, _Ids]] = [((), goal.evidence, goal.values)]
    cost = np.zeros(1, np.float32)
    # The arcs that the prefixes may take next, and how many of them each prefix has.
    options = exits(_OPENING, goal.evidence, goal.values)
    counts = [len(options)]
    for _ in range(max_length + 1):
        # 1. Find the cheapest options.
        parents, words = np.arange(len(beam)).repeat(counts), graph.words.take(options)
        costs = cost.take(parents) - prefixes.scores[parents, words]
        best = costs.argsort(kind="stable")[:width]
        best = best[costs.take(best) < limit]

        # 2. Take them. A prefix with no exit is dropped here, which saves the generator's time.
        kept, next_beam, next_options, counts = [], [], [], []
        for index, parent in zip(best.tolist(), parents.take(best).tolist(), strict=True):
            path, evidence, values = beam[parent]
            arc = graph.arcs[number := options[index]]
            if arc.word == EDGE:
                found.texts.append(tuple([graph.arcs[each].word for each in path]))
                found.costs.append(costs[index])
                found.arcs.append((*path, number))
                continue
            evidence &= ~arc.proves
            if arc.is_placeholder:
                values = _without(values, arc.word)
            if onward := exits(arc.target, evidence, values):
                kept.append(index)
                next_beam.append(((*path, number), evidence, values))
                next_options += onward
                counts.append(len(onward))
        if len(found.texts) >= width or not kept:
            break
        if found.costs:
            limit = min(found.costs) + _MAX_BEHIND

        # 3. Have the generator read the new words.
        chosen = np.array(kept)
        beam, options, cost = next_beam, next_options, costs.take(chosen)
        prefixes.grow(parents.take(chosen), words.take(chosen))
    return found


def _without(values: _Ids, value: int) -> _Ids:
    """Remove one occurrence of a value."""
    at = values.index(value)
    return values[:at] + values[at + 1 :]


def sample(prefixes: Prefixes, count: int, max_length: int, random: np.random.Generator) -> Found:
    """Draw texts freely, as the paper does, with no regard to the phrase list."""
    found: dict[_Ids, float] = {}
    texts: list[_Ids] = [()] * count
    cost, rows = np.zeros(count, np.float32), np.zeros(count, np.int64)
    for _ in range(max_length + 1):
        chances = np.exp(prefixes.scores[rows])
        chances[:, RARE] = 0
        cumulative = chances.cumsum(axis=1)
        words = (cumulative <= random.random((len(rows), 1)) * cumulative[:, -1:]).sum(axis=1)
        cost -= prefixes.scores[rows, words]
        found |= {texts[end]: cost[end] for end in np.flatnonzero(words == EDGE) if texts[end]}
        if not len(going := np.flatnonzero(words != EDGE)):
            break
        texts = _extended(texts, going, words[going])
        prefixes.grow(rows[going], words[going])
        cost, rows = cost[going], np.arange(len(going))
    return Found([*found], [*found.values()], [()] * len(found))


def _extended(texts: list[_Ids], parents: Ints, additions: Ints) -> list[_Ids]:
    pairs = zip(parents.tolist(), additions.tolist(), strict=True)
    return [(*texts[parent], addition) for parent, addition in pairs]
