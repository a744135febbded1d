"""A back-off n-gram language model, held in arrays so that one call scores many n-grams.

A gap's window holds all that its n-grams can: `order` words, up to the next, and then the marks.
A pattern is an n-gram written as places in a window. Every gap needs the same patterns, so they
are worked out once.
"""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from sayline.punctuation.model import Floats, Ids, Mask

Pattern = tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class Level:
    """The patterns of one length, in terms of those that are a token shorter."""

    contexts: Ids  # each without its last token, as a row of the level before
    endings: Ids  # each without its first token, likewise
    tokens: Ids  # the place of each one's last token


def arc_patterns(order: int, marks: int) -> tuple[list[Pattern], Ids]:
    """The distinct patterns, and those that predict each arc's mark and word: [2, state, event]."""
    needed = []
    for events in product(range(1 + marks), repeat=order - 1):
        tokens = [0]
        for word, event in enumerate(events, 1):
            tokens += [order + event - 1, word] if event else [word]
        word_ngram = tokens[-order:]
        needed.append((tokens[-order - 1 : -1] if events[-1] else word_ngram, word_ngram))
    patterns, chosen = np.unique(np.reshape(needed, (-1, order)), axis=0, return_inverse=True)
    return list(map(tuple, patterns.tolist())), chosen.reshape(-1, 2).T.reshape(2, -1, 1 + marks)


def levels_of(patterns: Sequence[Pattern]) -> list[Level]:
    """The bigrams first and the patterns last. What several have in common is listed once."""
    if len(patterns[0]) == 1:
        return []
    shorter = sorted({part for each in patterns for part in (each[:-1], each[1:])})
    # A unigram's row is its place in the window.
    rows = {each: row if each[1:] else each[0] for row, each in enumerate(shorter)}
    level = np.array([(rows[each[:-1]], rows[each[1:]], each[-1]) for each in patterns])
    return [*levels_of(shorter), Level(*level.T.copy())]


_SLOTS_A_KEY = 4
_SHARED = -2


class KeyIndex:
    """A hash table. The few keys that share a slot are left to a binary search."""

    def __init__(self, keys: Ids) -> None:
        self._keys = keys
        self._places = np.zeros(_SLOTS_A_KEY * len(keys) + 1, np.int32)
        slots, places = keys % len(self._places), np.arange(len(keys), dtype=np.int32)
        self._places[slots] = places
        self._places[slots[self._places[slots] != places]] = _SHARED

    def find(self, wanted: Ids) -> tuple[Ids, Mask]:
        """A place for each key, and whether it is the key's. If not, the key is nowhere."""
        places = self._places.take(wanted % len(self._places)).astype(np.int64)
        [shared] = (places.ravel() == _SHARED).nonzero()
        places.put(shared, self._keys[:-1].searchsorted(wanted.take(shared)))
        return places, self._keys.take(places) == wanted


START, END, UNKNOWN = RESERVED = ("<s>", "</s>", "<unk>")
MIN_ORDER, MAX_ORDER = 2, 5

_VOCABULARY, _TABLES = "vocabulary.txt", "ngrams.npz"
_NO_NODE = -2  # as a context it makes negative keys, which no n-gram has


@dataclass(frozen=True, eq=False)
class Ngrams:
    """A trie, stored level by level. Scores are log10, as in an ARPA file.

    Node i is token i's unigram. The key of a longer n-gram is `key(its context's node, its last
    token)`, so the keys ascend and finding one takes a step down the trie. A node that is
    there only as a context has the log probability -inf. The vocabulary holds `RESERVED`.
    """

    order: int
    vocabulary: tuple[str, ...]
    keys: Ids
    log_probabilities: Floats
    backoffs: Floats

    def score(self, windows: Ids, levels: Sequence[Level]) -> Floats:
        """log P(last token | those before it) of each pattern: [place, ...] to [pattern, ...]."""
        nodes = windows
        scores, backoffs = self.log_probabilities.take(nodes), self.backoffs.take(nodes)
        for level in levels:
            backed_off = scores.take(level.endings, axis=0) + backoffs.take(level.contexts, axis=0)
            contexts, tokens = nodes.take(level.contexts, 0), windows.take(level.tokens, 0)
            places, found = self._index.find(key(contexts, tokens, len(self.vocabulary)))
            listed = self.log_probabilities.take(places)
            scores = np.where(found & (listed > -np.inf), listed, backed_off)
            if level is not levels[-1]:
                nodes = np.where(found, places, _NO_NODE)
                backoffs = np.where(found, self.backoffs.take(places), 0)
        return scores

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def to_files(self) -> dict[str, bytes]:
        """The files of a model folder. Steps and half precision take under 5 bytes an n-gram."""
        tables = io.BytesIO()
        np.savez_compressed(
            tables,
            order=self.order,
            key_steps=np.diff(self.keys, prepend=0),
            log_probabilities=self.log_probabilities.astype(np.float16),
            backoffs=self.backoffs.astype(np.float16),
        )
        return {_VOCABULARY: "\n".join([*self.vocabulary, ""]).encode(), _TABLES: tables.getvalue()}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        """Read what `to_files` wrote."""
        with np.load(io.BytesIO(files[_TABLES])) as tables:
            return cls(
                order=int(tables["order"]),
                vocabulary=tuple(files[_VOCABULARY].decode().split()),
                keys=tables["key_steps"].cumsum(),
                log_probabilities=tables["log_probabilities"].astype(np.float64),
                backoffs=tables["backoffs"].astype(np.float64),
            )


def key(context: Ids, tokens: Ids, vocabulary_size: int) -> Ids:
    """One number for a context's node and a token. The context of a unigram is node -1."""
    return (context + 1) * vocabulary_size + tokens
