"""Counting how usual each run of words is."""

from collections.abc import Sequence

import numpy as np

from sayline.nlg.candidates import texts
from sayline.nlg.candidates.usage import JUNCTION, Usage, runs
from sayline.nlg.knowledge.vocabulary import Vocabulary
from sayline_training.nlg.delexicalise import Example

_NEEDED = 0.9
"""A run needs the topics that this share of its texts have."""


def count_usage(examples: Sequence[Example], vocabulary: Vocabulary) -> Usage:
    topics = sorted({topic for example in examples for topic in example.meaning.topics})
    holds = np.array([[t in held for t in topics] for held in (e.meaning.topics for e in examples)])
    all_runs = runs(texts.pad([vocabulary.encode(example.words) for example in examples]))
    _, _, owners = np.nonzero(all_runs >= 0)
    pairs = np.unique(np.stack([all_runs[all_runs >= 0], owners]), axis=1)
    codes, starts, counts = np.unique(pairs[0], return_index=True, return_counts=True)
    needs = np.add.reduceat(holds[pairs[1]], starts, dtype=np.int32) >= _NEEDED * counts[:, None]

    kept = (counts > 1) | np.isin(codes, all_runs[JUNCTION - 1])
    needs &= counts[:, None] > 1
    conditions, condition_of = np.unique(needs[kept], axis=0, return_inverse=True)
    chances = np.array([holds[:, condition].all(axis=1).sum() for condition in conditions])
    # One text proves nothing. The rate is the chance that either of two writers uses the run.
    rate = (counts[kept] - 1) / np.maximum(chances[condition_of], counts[kept])
    rates = (1 - (1 - rate) ** 2).astype(np.float16)
    return Usage(codes[kept], rates, np.packbits(needs[kept], axis=1), np.array(topics))
