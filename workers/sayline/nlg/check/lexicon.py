"""A domain's words and phrases, indexed for reading."""

from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.knowledge.english import FUNCTION_WORDS
from sayline.nlg.meaning import COPIED, Words, placeholder, slot_of

_IDIOMS: dict[Words, str] = {
    ("whether", "or", "not"): "whether",
    ("with", "or", "without"): "regardless",
}


class Stated(NamedTuple):
    """A slot's value, as a placeholder or a paraphrase gives it."""

    slot: str
    value: str


@lru_cache(4_096)
def stated(word: str) -> Stated | None:
    """What a token of a tagged wording states by itself: `<food>`, or `<stars=5>`."""
    if inside := slot_of(word):
        slot, _, value = inside.partition("=")
        return Stated(slot, value or COPIED)
    return None


class Lexicon:
    """`named` gives the slots that a word names. `nouns` say a constant slot: "laptop"."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain
        self.named: dict[str, list[str]] = {}
        self.nouns: set[str] = set()
        phrases = dict(_IDIOMS)
        self._values: defaultdict[str, list[tuple[Words, str]]] = defaultdict(list)
        for name, slot in domain.slots.items():
            for word in slot.names:
                self.named.setdefault(word, []).append(name)
            for value, wordings in slot.paraphrases.items():
                if slot.constant:
                    self.nouns.update(wordings)
                else:
                    phrases |= {tuple(w.split()): placeholder(f"{name}={value}") for w in wordings}
            for words in filter(None, map(str.split, set(slot.values) - FUNCTION_WORDS)):
                self._values[words[0]].append((tuple(words), name))
        self._phrases: defaultdict[str, list[tuple[Words, str]]] = defaultdict(list)
        for phrase in sorted(filter(None, phrases), key=len, reverse=True):
            self._phrases[phrase[0]].append((phrase, phrases[phrase]))

    def tag(self, words: Words) -> Words:
        """Make one token of each paraphrase and each idiom."""
        tagged = []
        at = 0
        while at < len(words):
            for phrase, token in self._phrases.get(words[at], ()):
                if words[at : at + len(phrase)] == phrase:
                    tagged.append(token)
                    at += len(phrase)
                    break
            else:
                tagged.append(words[at])
                at += 1
        return tuple(tagged)

    def spelled_values(self, words: Words) -> list[Stated]:
        """Values that a wording spells out, where only a placeholder could be trusted."""
        words, found = self.tag(words), []
        for at, word in enumerate(words):
            for value, name in self._values.get(word, ()):
                slot, end, text = self.domain.slots[name], at + len(value), " ".join(value)
                # "A good laptop" is no battery rating, but "a good battery" is.
                telling = text not in slot.ordinary or set(words[end : end + 1]) & set(slot.names)
                if words[at:end] == value and telling:
                    found.append(Stated(name, text))
        return found
