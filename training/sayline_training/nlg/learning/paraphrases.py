"""The phrases that say a value which texts do not copy."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from sayline.nlg.knowledge import english
from sayline.nlg.meaning import Words, slot_of
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.learning.association import cover, is_content
from sayline_training.nlg.tokens import words_of

_LEAST_GAIN = 0.03
_LONGEST_PHRASE = 4
_LEAST_PRECISION = 0.95
_LEAST_PHRASE_ROWS = 3


def learn_phrases(
    feature: str, examples: Sequence[Example], taboo: Collection[str], named: Collection[str]
) -> Words:
    """Phrases that say one value and no other: "under £20", or "personal" for business=no.

    No phrase holds a `taboo` word. Texts with a word in `named` need no phrase.
    """
    own = [example for example in examples if feature in example.meaning.features]
    texts = [_phrases(e.words, taboo) for e in own if not any(word in named for word in e.words)]
    seen = Counter(phrase for phrases in texts for phrase in phrases)
    counts: defaultdict[Words, Counter[bool]] = defaultdict(Counter)
    frequent = {phrase for phrase, count in seen.items() if count >= _LEAST_PHRASE_ROWS}
    openers = {phrase[0] for phrase in frequent}
    for example in (e for e in examples if not openers.isdisjoint(e.words)):
        for phrase in _phrases(example.words, taboo) & frequent:
            counts[phrase][feature in example.meaning.features] += 1
    precise = {p for p, count in counts.items() if count[True] >= _LEAST_PRECISION * count.total()}
    value = words_of(feature.partition("=")[2])
    # A number must be the value's own: "20" is not "£20", and might be followed by "euros".
    precise = {p for p in precise if all(w in value or not any(map(str.isdigit, w)) for w in p)}
    chosen = [value] if len(value) > 1 and value in seen else []
    usable = [phrases & {*precise, *chosen} for phrases in texts]
    chosen = cover(usable, chosen, _LEAST_GAIN * len(own), weight=len)
    # "£20" is precise too, but only "less than £20" says the value.
    whole = [" ".join(phrase) for phrase in chosen]
    return tuple(p for p in whole if not any(f" {p} " in f" {q} " for q in whole if q != p))


def _phrases(words: Words, taboo: Collection[str]) -> set[Words]:
    """The runs of words that could stand for a value on their own."""
    spans = (words[at : at + n] for n in range(1, _LONGEST_PHRASE + 1) for at in range(len(words)))
    return {
        span
        for span in spans
        if (span == ("one",) or (is_content(span[0]) and is_content(span[-1])))  # "one star"
        and not any(w in taboo or w in english.JOINTS or slot_of(w) for w in span)
    }
