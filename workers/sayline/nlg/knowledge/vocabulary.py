"""The words and features that the networks know, kept as `vocabulary.json`."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict

from sayline.nlg.knowledge.english import JOINTS
from sayline.nlg.meaning import COPIED, Meaning, Words, slot_of

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

RESERVED = ("[edge]", "[rare]")
EDGE = 0
"""Opens a text, closes it and pads it."""
RARE = 1
"""Stands for the words that training saw too seldom to learn. It is never generated."""


class Vocabulary(BaseModel):
    """Lower-case words, and the other spellings of those that have them.

    `written` has a word's usual letter case (`USB`) and `raw` its form in the corpus (`child -s`).
    `hyphenated` has the pairs of words that the corpus joins (`wi-fi`).
    """

    model_config = ConfigDict(frozen=True)

    words: tuple[str, ...]
    features: tuple[str, ...]
    written: dict[str, str]
    raw: dict[str, str]
    hyphenated: tuple[str, ...] = ()

    @cached_property
    def word_ids(self) -> dict[str, int]:
        return {word: index for index, word in enumerate(self.words)}

    @cached_property
    def feature_ids(self) -> dict[str, int]:
        return {feature: index for index, feature in enumerate(self.features)}

    @cached_property
    def joints(self) -> NDArray[np.bool_]:
        """For each word, whether it joins clauses."""
        return np.array([word in JOINTS for word in self.words])

    @cached_property
    def copied(self) -> NDArray[np.bool_]:
        """For each feature, whether a placeholder says it."""
        return np.array([feature.endswith(f"={COPIED}") for feature in self.features])

    @cached_property
    def placeholders(self) -> dict[str, int]:
        """By slot."""
        return {slot: index for word, index in self.word_ids.items() if (slot := slot_of(word))}

    @cached_property
    def suffixes(self) -> list[int]:
        return [index for index, word in enumerate(self.words) if word[0] == "-"]

    def encode(self, words: Sequence[str]) -> list[int]:
        return [self.word_ids.get(word, RARE) for word in words]

    def decode(self, ids: Sequence[int]) -> Words:
        return tuple([self.words[index] for index in ids])

    def count_features(self, meaning: Meaning) -> Floats:
        """The vector `f`: how often the meaning holds each act type and each slot's value."""
        ids = [self.feature_ids[feature] for feature in meaning.features]
        return np.bincount(ids, minlength=len(self.features)).astype(np.float32)
