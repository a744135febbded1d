"""A back-off n-gram language model, held in arrays so that one call scores many n-grams."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from sayline.punctuation.model import Floats, Ids
from sayline.punctuation.ngram.key_index import KeyIndex
from sayline.punctuation.ngram.patterns import Level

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
