"""Choosing the words and features of a model."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise

from sayline.nlg.meaning import ASKED, COPIED, ONE, Words, slot_of
from sayline.nlg.phrases import Phrases
from sayline.nlg.vocabulary import RESERVED, Vocabulary
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.tokens import tokenise

_WORDS_PER_SIGHTING = 15_000
"""A word must be seen once more for each this many words of corpus, or it may be a typing slip."""
_MOST_SIGHTINGS = 4


def build_vocabulary(examples: Sequence[Example], phrases: Phrases) -> Vocabulary:
    counts = Counter(word for example in examples for word in example.words)
    least = min(1 + counts.total() // _WORDS_PER_SIGHTING, _MOST_SIGHTINGS)
    words = sorted(word for word, count in counts.items() if count >= least or slot_of(word))
    features = sorted({feature for example in examples for feature in example.meaning.features})
    written: defaultdict[str, Counter[str]] = defaultdict(Counter)
    raw: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        own = set(example.words)  # the capitals of a value say nothing, nor does a sentence's first
        for before, token in pairwise(tokenise(example.row.text)):
            if before.word not in ".?!" and token.word in own:
                written[token.word][token.written] += 1
                raw[token.word][token.raw] += 1
    corpus = "\n".join(example.row.text for example in examples).lower()
    hyphenated = Counter(re.findall(r"\b(?=([^\W\d]+-[^\W\d]+))", corpus))
    return Vocabulary(
        words=(*RESERVED, *words),
        features=tuple(features),
        written=_usual_spellings(words, written),
        raw=_usual_spellings(words, raw),
        hyphenated=tuple(
            p
            for p, n in sorted(hyphenated.items())
            if n >= least and n > corpus.count(p.replace("-", " "))
        ),
        cues={f: cues for f in features if (cues := _cues(f, phrases))},
    )


def _cues(feature: str, phrases: Phrases) -> Words:
    """The single words that show that a slot with no placeholder has been spoken of."""
    slot, _, value = feature.partition("=")
    if value in (COPIED, ONE, ""):
        return ()
    topics = {feature} if value == ASKED else {slot}
    return tuple(
        w[0] for w, phrase in phrases.items() if len(w) == 1 and topics & phrase.evidence_of
    )


def _usual_spellings(words: Sequence[str], seen: dict[str, Counter[str]]) -> dict[str, str]:
    usual = {word: seen[word].most_common(1)[0][0] for word in words if word in seen}
    return {word: spelling for word, spelling in usual.items() if spelling != word}
