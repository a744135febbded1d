"""Choosing the words and features of a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from sayline.nlg.candidates.usage import MAX_WORDS
from sayline.nlg.knowledge.vocabulary import RESERVED, Vocabulary
from sayline.nlg.meaning import slot_of
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.tokens import tokenise

_WORDS_PER_SIGHTING = 15_000
"""A word must be seen once more for each this many words of corpus, or it may be a typing slip."""
_MOST_SIGHTINGS = 4


def build_vocabulary(examples: Sequence[Example]) -> Vocabulary:
    counts = Counter(word for example in examples for word in example.words)
    least = min(1 + counts.total() // _WORDS_PER_SIGHTING, _MOST_SIGHTINGS)
    words = sorted(
        w for w, n in counts.most_common(MAX_WORDS - len(RESERVED)) if n >= least or slot_of(w)
    )
    written: defaultdict[str, Counter[str]] = defaultdict(Counter)
    raw: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for before, token in pairwise(tokenise(example.row.text)):
            if before.word not in ".?!":  # a sentence's first capital says nothing
                written[token.word][token.written] += 1
                raw[token.word][token.raw] += 1
    corpus = "\n".join(example.row.text for example in examples).lower()
    hyphenated = Counter(re.findall(r"\b(?=([^\W\d]+-[^\W\d]+))", corpus))
    return Vocabulary(
        words=(*RESERVED, *words),
        features=tuple(sorted({f for example in examples for f in example.meaning.features})),
        written=_usual_spellings(words, written),
        raw=_usual_spellings(words, raw),
        hyphenated=tuple(
            p
            for p, n in sorted(hyphenated.items())
            if n >= least and n > corpus.count(p.replace("-", " "))
        ),
    )


def _usual_spellings(words: Sequence[str], seen: dict[str, Counter[str]]) -> dict[str, str]:
    usual = {word: seen[word].most_common(1)[0][0] for word in words if word in seen}
    return {word: spelling for word, spelling in usual.items() if spelling != word}
