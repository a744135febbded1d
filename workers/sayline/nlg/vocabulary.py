"""The words and features that the networks know, and batches of texts as they read them.

A batch is an array of word ids, (steps, texts), padded with `EDGE`.
"""

from collections.abc import Sequence
from functools import cached_property
from itertools import zip_longest

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from sayline.nlg.meaning import COPIED, ONE, Meaning, Words, placeholder

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

RESERVED = ("[edge]", "[rare]")
EDGE = 0
"""Opens a text, closes it and pads it."""
RARE = 1
"""Stands for the words that training saw too seldom to learn. It is never generated."""


class Vocabulary(BaseModel):
    """Lower-case words, and the other spellings of those that have them: `vocabulary.json`.

    `written` has a word's usual letter case (`USB`) and `raw` its form in the corpus (`child -s`).
    `hyphenated` has the pairs of words that the corpus joins (`wi-fi`). `cues` has the words
    that close the gate on a feature with no placeholder, as "kids" does on `kidsallowed=no`.
    """

    model_config = ConfigDict(frozen=True)

    words: Words
    features: Words
    written: dict[str, str]
    raw: dict[str, str]
    hyphenated: Words = ()
    cues: dict[str, Words] = {}

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def feature_ids(self) -> dict[str, int]:
        return {feature: index for index, feature in enumerate(self.features)}

    @cached_property
    def placeholders(self) -> dict[str, str]:
        """The placeholder of each feature that has one."""
        parts = {feature: feature.partition("=") for feature in self.features}
        return {f: placeholder(slot, v) for f, (slot, _, v) in parts.items() if v in (COPIED, ONE)}

    @cached_property
    def copied(self) -> NDArray[np.bool_]:
        """For each feature, whether a placeholder says it."""
        return np.array([feature in self.placeholders for feature in self.features])

    def encode(self, words: Sequence[str]) -> list[int]:
        return [self.word_ids.get(word, RARE) for word in words]

    def decode(self, ids: Sequence[int]) -> Words:
        return tuple([self.words[index] for index in ids])

    def count_features(self, meaning: Meaning) -> Floats:
        """The vector `f`: how often the meaning holds each act type and each slot's value."""
        ids = [self.feature_ids[feature] for feature in meaning.features]
        return np.bincount(ids, minlength=len(self.features)).astype(np.float32)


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
