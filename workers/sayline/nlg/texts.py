"""Batches of texts as the networks read them: word ids, (steps, texts), padded with `EDGE`."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from sayline.nlg.vocabulary import EDGE, Ints


def pad(texts: Sequence[Sequence[int]]) -> Ints:
    """Stack texts so that at least one `EDGE` closes each."""
    words = np.full((max(map(len, texts)) + 1, len(texts)), EDGE, np.int64)
    for column, text in enumerate(texts):
        words[: len(text), column] = text
    return words


def lengths(words: Ints) -> Ints:
    """The number of words in each text."""
    counts: Ints = (words != EDGE).sum(axis=0)
    return counts


def reverse(words: Ints) -> Ints:
    """Turn each text round, leaving the padding at the end."""
    source = lengths(words) - 1 - np.arange(len(words))[:, None]
    return np.where(source >= 0, np.take_along_axis(words, source, axis=0), EDGE)


def previous(words: Ints) -> Ints:
    """What a generator has just read when it predicts each word."""
    return np.roll(words, 1, axis=0)  # the last step is all padding, and so opens each text


def predicted(words: Ints) -> NDArray[np.bool_]:
    """The steps that count towards a text's probability: its words and its end."""
    return np.arange(len(words))[:, None] <= lengths(words)
