"""A back-off n-gram language model, held in arrays so that one call scores many n-grams."""

import io
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sayline.punctuation.key_index import KeyIndex
from sayline.punctuation.patterns import Level, levels_of

START, END, UNKNOWN = RESERVED = ("<s>", "</s>", "<unk>")
MIN_ORDER, MAX_ORDER = 2, 5

Ids: TypeAlias = NDArray[np.int64]
Floats: TypeAlias = NDArray[np.float64]

_VOCABULARY, _TABLES = "vocabulary.txt", "ngrams.npz"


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

    def score(self, ngrams: Ids) -> Floats:
        """log P(last token | the tokens before it), for token ids of shape [..., order]."""
        whole = levels_of([tuple(range(self.order))])
        scores: Floats = self.score_patterns(np.moveaxis(ngrams, -1, 0), whole)[0]
        return scores

    def score_patterns(self, windows: Ids, levels: Sequence[Level]) -> Floats:
        """The same for each pattern in each window, from [place, ...] to [pattern, ...]."""
        nodes, scores = windows, self.log_probabilities.take(windows)
        for level in levels:
            backoffs = np.where(nodes < 0, 0, self.backoffs.take(nodes))
            backed_off = scores.take(level.endings, axis=0) + backoffs.take(level.contexts, axis=0)
            contexts = nodes.take(level.contexts, axis=0)
            nodes = self._child(contexts, windows.take(level.tokens, axis=0))
            listed = self.log_probabilities.take(nodes)
            scores = np.where((nodes >= 0) & (listed > -np.inf), listed, backed_off)
        return scores

    def _child(self, context: Ids, tokens: Ids) -> Ids:
        """The node of each context followed by its token; -1 where either is not in the trie."""
        node = self._index.find(key(context, tokens, len(self.vocabulary)))
        return np.where(context < 0, -1, node)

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
