"""Over-generate candidates, by beam search or by sampling. All of them advance as one batch.

The beam search walks a graph of the listed phrases, so nearly all that it finds passes the check.
"""

from collections.abc import Collection, Hashable
from typing import NamedTuple, TypeVar

import numpy as np

from sayline.nlg.check import Check
from sayline.nlg.meaning import Words
from sayline.nlg.networks import EDGE, RARE, Floats, Ints, Prefixes, Vocabulary
from sayline.nlg.phrases import START, STOPS, Condition

_Ids = tuple[int, ...]
"""The words of a text, or the arcs of its path, by number."""
_Key = TypeVar("_Key", bound=Hashable)

_OPENING = 0
"""The state in which a sentence starts."""
_MAX_TOPICS = 62
"""The search tracks this many topics, as bits of one integer. The check enforces any others."""
_MAX_BEHIND = 12.0
"""In nats: a prefix this far behind a finished text will not end among the best."""
_MAX_COST = 60.0


class Found(NamedTuple):
    """Finished texts, the forward generator's cost of each, and the arcs that each one took."""

    texts: list[_Ids]
    costs: list[float]
    arcs: list[_Ids]


class Paths(NamedTuple):
    """The arcs that one meaning may take, sorted by the state that they leave.

    `first[state]` is the index of a state's first arc. `proves` has one bit for each required topic
    that an arc is evidence of, and `complete` has all those bits set.
    """

    arcs: Ints
    first: Ints
    proves: Ints
    complete: int


class PhraseGraph:
    """The phrase list as an automaton. A state is the last few words, and an arc adds one.

    An arc carries the conditions and the evidence of every phrase that ends on its word. Arc 0 is
    padding. The networks end a text without its closing mark, so that mark's arc has the word
    `EDGE`.
    """

    def __init__(self, check: Check, vocabulary: Vocabulary) -> None:
        listed = {words: row for row, words in enumerate(check.phrases, 1)}
        states: dict[Words, int] = {(START,): _OPENING}
        conditions: dict[frozenset[Condition], int] = {frozenset([frozenset()]): 0}
        evidence: dict[frozenset[str], int] = {frozenset(): 0}
        arcs = [(-1, _OPENING, EDGE, 0, 0, *[0] * check.longest)]
        for words in check.phrases:
            if len(words) < check.longest and words[0] != START:
                continue
            ends = [words[-size:] for size in range(1, len(words) + 1)]
            if not all(end in listed for end in ends):
                continue
            needs = {c for end in ends for c in check.phrases[end].stands_for}
            needs.update(check.bans.short[end] for end in ends if end in check.bans.short)
            proves = frozenset().union(*(check.phrases[end].evidence_of for end in ends))
            source, last = _number(states, words[:-1]), words[-1]
            target = _OPENING if last in STOPS else _number(states, words[1 - check.longest :])
            rest = _number(evidence, proves), *map(listed.__getitem__, ends)
            rest += (0,) * (check.longest - len(ends))
            if last in STOPS:
                closing = _number(conditions, frozenset([*needs, frozenset([last])]))
                arcs.append((source, target, EDGE, closing, *rest))
            if last != "?" and last in vocabulary.word_ids:
                condition = _number(conditions, frozenset(needs))
                arcs.append((source, target, vocabulary.word_ids[last], condition, *rest))
        table = np.array(sorted(arcs), np.int64)
        self._sources, self.targets, self.words, self._needs, self._proves = table.T[:5].copy()
        self.phrases = table[:, 5:].copy()
        self.usage = np.array([0, *(phrase.usage for phrase in check.phrases.values())], np.float32)
        self._states = len(states)
        self._evidence = list(evidence)
        self._conditions = list({condition for needs in conditions for condition in needs})
        self._has_condition = np.array([[c in n for c in self._conditions] for n in conditions]).T
        self.feature_of = np.full(len(vocabulary.words), -1)
        """For each word, the feature that it is the placeholder of, or -1."""
        for feature, token in vocabulary.placeholders.items():
            self.feature_of[vocabulary.encode([token])] = vocabulary.feature_ids[feature]
        self.copied = vocabulary.copied

    def paths(self, topics: frozenset[str], required: Collection[str], features: Floats) -> Paths:
        """Keep the arcs that a turn with these topics and features may take."""
        unmet = [topics.isdisjoint(condition) for condition in self._conditions]
        is_open = ~self._has_condition[unmet].any(axis=0)
        has_value = (self.feature_of < 0) | (features.take(self.feature_of) > 0)
        (arcs,) = (is_open.take(self._needs) & has_value.take(self.words)).nonzero()
        bits = {topic: 1 << index for index, topic in enumerate(sorted(required)[:_MAX_TOPICS])}
        proves = np.array([sum(bits.get(topic, 0) for topic in some) for some in self._evidence])
        sizes = np.bincount(self._sources.take(arcs), minlength=self._states)
        first = np.concatenate([[0], sizes.cumsum()])
        return Paths(arcs, first, proves.take(self._proves.take(arcs)), sum(bits.values()))


def _number(numbers: dict[_Key, int], key: _Key) -> int:
    return numbers.setdefault(key, len(numbers))


def beam_search(
    prefixes: Prefixes, graph: PhraseGraph, paths: Paths, width: int, max_length: int
) -> Found:
    """Find about `width` likely texts that say each value once and give all the evidence."""
    found = Found([], [], [])
    if np.bitwise_or.reduce(paths.proves) != paths.complete:
        return found
    taken: list[_Ids] = [()]
    states, proved, cost = np.array([_OPENING]), np.zeros(1, np.int64), np.zeros(1, np.float32)
    for _ in range(max_length + 1):
        parents, exits = _exits(paths.first, states)
        arcs, proved = paths.arcs.take(exits), proved.take(parents) | paths.proves.take(exits)
        words, pending = graph.words.take(arcs), prefixes.progress.pending
        features = graph.feature_of.take(words)
        is_whole = (proved == paths.complete) & (pending.dot(graph.copied) == 0).take(parents)
        fits = np.where(words == EDGE, is_whole, (features < 0) | (pending[parents, features] > 0))
        costs = cost.take(parents) - prefixes.scores[parents, words]
        limit = min(found.costs) + _MAX_BEHIND if found.costs else _MAX_COST
        (best,) = (fits & (costs < limit)).nonzero()
        best = best[costs[best].argsort(kind="stable")[:width]]
        ends, best = best[words[best] == EDGE], best[words[best] != EDGE]
        for path, end in zip(_extended(taken, parents[ends], arcs[ends]), ends, strict=True):
            found.texts.append(tuple(graph.words.take(path[:-1]).tolist()))
            found.costs.append(costs[end])
            found.arcs.append(path)
        if len(found.texts) >= width or not len(best):
            break
        taken = _extended(taken, parents[best], arcs[best])
        states, proved, cost = graph.targets.take(arcs[best]), proved[best], costs[best]
        prefixes.grow(parents[best], words[best])
    return found


def _exits(first: Ints, states: Ints) -> tuple[Ints, Ints]:
    """List the arcs that leave `states`: the index of each one's state, and its own index."""
    starts, ends = first.take(states), first.take(states + 1)
    sizes = ends - starts
    parents = np.arange(len(states)).repeat(sizes)
    return parents, np.arange(len(parents)) + (ends - sizes.cumsum()).take(parents)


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
