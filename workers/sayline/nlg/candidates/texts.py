"""Batches of texts as the networks read them: word ids, (steps, texts), padded with `EDGE`."""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray

from sayline.nlg.knowledge.vocabulary import EDGE, Ints


def pad(texts: Sequence[Sequence[int]]) -> Ints:
    """Stack texts so that at least one `EDGE` closes each."""
    return np.array([*zip_longest(*texts, fillvalue=EDGE), [EDGE] * len(texts)], np.int64)


def lengths(words: Ints) -> Ints:
    """The number of words in each text."""
    counts: Ints = (words != EDGE).sum(axis=0)
    return counts


def reverse(words: Ints) -> Ints:
    """Turn each text round, leaving the padding at the end."""
    source = lengths(words) - 1 - np.arange(len(words))[:, None]
    return np.where(source >= 0, words[source, np.arange(words.shape[1])], EDGE)


def previous(words: Ints) -> Ints:
    """What a generator has just read when it predicts each word."""
    return np.concatenate([words[-1:], words[:-1]])  # the last step, all padding, opens each text


def predicted(words: Ints) -> NDArray[np.bool_]:
    """The steps that count towards a text's probability: its words and its end."""
    return np.arange(len(words))[:, None] <= lengths(words)
