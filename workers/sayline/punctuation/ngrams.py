"""A back-off n-gram language model, held in arrays so that one call scores many n-grams.

The n-grams around a gap are drawn from its window: the `order` words up to the next word, and then
the marks. A pattern is an n-gram written as indices into a window. Every gap needs the same
patterns, so they are computed once.
"""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Self

import numpy as np

from sayline.punctuation.model import Floats, Ids, Mask

START, END, UNKNOWN = RESERVED = ("<s>", "</s>", "<unk>")
MIN_ORDER, MAX_ORDER = 2, 5

_VOCABULARY, _TABLES = "vocabulary.txt", "ngrams.npz"
_NO_NODE = -2  # as a context it makes negative keys, which no n-gram has
_SLOTS_PER_KEY = 4
_SHARED = -2  # in a slot that several keys hash to

_Pattern = tuple[int, ...]


@dataclass(frozen=True, slots=True, eq=False)
class _Level:
    """The patterns of one length, each described by the patterns that are one token shorter."""

    contexts: Ids  # each without its last token, as a row of the level before
    endings: Ids  # each without its first token, likewise
    tokens: Ids  # the index in the window of each one's last token


class KeyIndex:
    """A hash table of sorted keys. The few keys that share a slot are found by binary search."""

    def __init__(self, keys: Ids) -> None:
        self._keys = keys
        self._indices = np.zeros(_SLOTS_PER_KEY * len(keys) + 1, np.int32)
        slots, indices = keys % len(self._indices), np.arange(len(keys), dtype=np.int32)
        self._indices[slots] = indices
        self._indices[slots[self._indices[slots] != indices]] = _SHARED

    def find(self, wanted: Ids) -> tuple[Ids, Mask]:
        """Return an index for each key, and whether the key was found there."""
        indices = self._indices.take(wanted % len(self._indices)).astype(np.int64)
        [shared] = (indices.ravel() == _SHARED).nonzero()
        indices.put(shared, self._keys[:-1].searchsorted(wanted.take(shared)))
        return indices, self._keys.take(indices) == wanted


@dataclass(frozen=True, eq=False)
class Ngrams:
    """The n-grams as a trie, stored level by level. Scores are log10, as in an ARPA file.

    Node i is token i's unigram. A longer n-gram has the key `key(its context's node, its last
    token)`. So the keys ascend, and each look-up is one step down the trie. A node that exists only
    as a context has the log probability -inf. The vocabulary includes `RESERVED`.
    """

    order: int
    vocabulary: tuple[str, ...]
    keys: Ids
    log_probabilities: Floats
    backoffs: Floats

    def score(self, windows: Ids, levels: Sequence[_Level]) -> Floats:
        """Return log P(last token

        earlier tokens) for each pattern of each window.

        `windows` is [index, ...], and the result is [pattern, ...].
        """
        nodes = windows
        scores, backoffs = self.log_probabilities.take(nodes), self.backoffs.take(nodes)
        for level in levels:
            backed_off = scores.take(level.endings, axis=0) + backoffs.take(level.contexts, axis=0)
            contexts, tokens = nodes.take(level.contexts, 0), windows.take(level.tokens, 0)
            indices, found = self._index.find(key(contexts, tokens, len(self.vocabulary)))
            listed = self.log_probabilities.take(indices)
            scores = np.where(found & (listed > -np.inf), listed, backed_off)
            if level is not levels[-1]:
                nodes = np.where(found, indices, _NO_NODE)
                backoffs = np.where(found, self.backoffs.take(indices), 0)
        return scores

    @cached_property
    def _index(self) -> KeyIndex:
        return KeyIndex(self.keys)

    def to_files(self) -> dict[str, bytes]:
        """Return the files for a model folder.

        Keys are stored as differences and scores at half precision: under 5 bytes for each n-gram.
        """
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
    """Combine a context's node and a token into one number. A unigram's context is node -1."""
    return (context + 1) * vocabulary_size + tokens


def arc_patterns(order: int, marks: int) -> tuple[list[_Pattern], Ids]:
    """Return the distinct patterns, and which of them predicts each arc's mark and its word.

    The second result has the shape [2, state, event].
    """
    needed = []
    for events in product(range(1 + marks), repeat=order - 1):
        tokens = [0]
        for word, event in enumerate(events, 1):
            tokens += [order + event - 1, word] if event else [word]
        word_ngram = tokens[-order:]
        needed.append((tokens[-order - 1 : -1] if events[-1] else word_ngram, word_ngram))
    patterns, chosen = np.unique(np.reshape(needed, (-1, order)), axis=0, return_inverse=True)
    return list(map(tuple, patterns.tolist())), chosen.reshape(-1, 2).T.reshape(2, -1, 1 + marks)


def levels_of(patterns: Sequence[_Pattern]) -> list[_Level]:
    """Return the levels that lead up to the patterns, bigrams first. Shared parts appear once."""
    if len(patterns[0]) == 1:
        return []
    shorter = sorted({part for each in patterns for part in (each[:-1], each[1:])})
    # A unigram's row is its index in the window.
    rows = {each: row if each[1:] else each[0] for row, each in enumerate(shorter)}
    level = np.array([(rows[each[:-1]], rows[each[1:]], each[-1]) for each in patterns])
    return [*levels_of(shorter), _Level(*level.T.copy())]
