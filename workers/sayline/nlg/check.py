"""The check: a wording passes only if the corpus vouches for it. It knows no grammar.

Every phrase of the wording must be listed, none may stand for something outside the act, and
every fact of the act must be said: a copied value by its placeholder, anything else by a phrase
that is evidence of it.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from sayline.nlg.domain import Domain
from sayline.nlg.meaning import (
    ASKED,
    DONTCARE,
    EITHER,
    SEPARABLE,
    UNKNOWN,
    YES,
    Function,
    Meaning,
    Words,
    function_of,
    placeholder,
    slot_of,
)
from sayline.nlg.phrases import Bans, Phrase, Phrases, phrases_in, sentences

_NEED_EVIDENCE = (Function.FAILURE, Function.QUESTION, Function.OTHER)
"""Acts with any other function are told by their facts and their closing mark."""
_UNLISTED = Phrase()


def rival_topic(slot: str, rival: str) -> str:
    """The topic of words that show a value to be of one slot, and not of another like it."""
    return f"{placeholder(slot)} not {placeholder(rival)}"


def required_evidence(meaning: Meaning, domain: Domain) -> set[str]:
    """The topics that a wording must give evidence of."""
    due = {f"{act}()" for act in meaning.acts if function_of(act) in _NEED_EVIDENCE}
    offered = {fact.slot for fact in meaning.facts if fact.placeholder}
    for fact in meaning.facts:
        if fact.placeholder:
            due.update(rival_topic(fact.slot, rival) for rival in domain.slot(fact.slot).rivals)
        elif fact.value == ASKED:
            if fact.slot not in offered:  # "Tea or coffee?" asks for the drink
                due.add(fact.feature)
        elif meaning.offers_either(fact):
            due |= {fact.slot, EITHER}
        elif fact.value in (DONTCARE, UNKNOWN):
            due |= {fact.slot, f"*={fact.value}"}
            if domain.is_yes_no(fact.slot):  # to name it might be to say yes
                due.add(fact.feature)
        elif fact.value == YES:  # words that would say otherwise stand for another value
            due.add(fact.slot)
        else:
            due |= {fact.slot, fact.feature}
    return due


class Check:
    """A phrase list, with a domain's bans laid over it."""

    def __init__(self, phrases: Phrases, domain: Domain) -> None:
        self.phrases = phrases
        self.longest = max(map(len, phrases), default=1)
        self.bans = Bans(domain.bans, phrases, self.longest)
        self._domain = domain

    def faults(self, words: Words, meaning: Meaning) -> list[str]:
        """Why a wording may not be served. With no faults, it may."""
        return list(self.find_faults(words, meaning))

    def find_faults(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """The same, one at a time. Long bans come first, as the search lets most of those by."""
        yield from (f'"{ban}" is banned' for ban in self.bans.long_in(words, meaning))
        yield from self.disagreements(words, meaning)
        yield from self._unvouched(words, meaning)

    def disagreements(self, words: Words, meaning: Meaning) -> list[str]:
        """What a wording adds to its meaning or leaves out. Each thing is checked by itself."""
        things = meaning.things()
        subject = placeholder(self._domain.subject or "")
        names = [at for at, word in enumerate(words) if word == subject]
        if len(things) > 1 and len(names) != len(things):
            return ["it does not name each thing once"]
        turns = (_turn_to(words, *pair) for pair in pairwise(names[: len(things)]))
        starts = [0, *turns, len(words) + 1]
        found = list(phrases_in(words, meaning.mark, self.longest))
        faults = []
        for thing, (start, end) in zip(things, pairwise(starts), strict=True):
            faults += placeholder_faults(words[start:end], thing)
            faults += self._misread([phrase for at, phrase in found if start <= at < end], thing)
        return list(dict.fromkeys(faults))

    def evidence_in(self, words: Words, mark: str) -> set[str]:
        """The topics that a wording gives evidence of."""
        listed = (self.phrases.get(phrase, _UNLISTED) for _, phrase in phrases_in(words, mark))
        return {topic for phrase in listed for topic in phrase.evidence_of}

    def _misread(self, found: list[Words], meaning: Meaning) -> Iterator[str]:
        topics, due = meaning.topics, required_evidence(meaning, self._domain)
        for phrase in found:
            stands_for, evidence_of, _ = self.phrases.get(phrase, _UNLISTED)
            due -= evidence_of
            for condition in filter(topics.isdisjoint, stands_for):
                what = " or ".join(sorted(condition)) or "another slot or value"
                yield f"{_quoted(phrase)} stands for {what}"
        for topic in sorted(due):
            yield (
                f"nothing tells that it means {topic}"
                if slot_of(topic)
                else f"it leaves out {topic}"
            )

    def _unvouched(self, words: Words, meaning: Meaning) -> Iterator[str]:
        found = [phrase for _, phrase in phrases_in(words, meaning.mark, self.longest)]
        if "?" in words:
            yield "it goes on after a question"
        if "." in words:
            yield from self._scattered(words, meaning)
        yield from self._false_denials(words, meaning)
        yield from self._strays(words, meaning)
        yield from self._out_of_scope(words, meaning)
        yield from self._repeats(found, meaning)
        if unlisted := [phrase for phrase in found if phrase not in self.phrases]:
            yield f"{_quoted(min(unlisted, key=len))} is not in the phrase list"
        yield from (f'"{ban}" is banned' for ban in self.bans.short_in(found, meaning))

    def _false_denials(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """A failure that has no facts may share no sentence with a value, which it would deny."""
        bare = set(meaning.acts) - {fact.act for fact in meaning.facts}
        for act in (act for act in sorted(bare) if function_of(act) == Function.FAILURE):
            for *said, mark in sentences(words, meaning.mark):
                if any(map(slot_of, said)) and f"{act}()" in self.evidence_in((*said,), mark):
                    yield f"it says a value in the sentence of {act}"

    def _strays(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """A word that stands for one value may not lead up to another from out of a phrase's reach.

        No phrase is long enough to see the fault in "the phone number for <name> is <price>".
        """
        subject, topics = self._domain.subject, meaning.topics
        copied = {fact.slot for fact in meaning.facts if fact.placeholder} - {subject}
        for sentence in sentences(words, meaning.mark):
            slots = [slot if (slot := slot_of(word)) in copied else None for word in sentence]
            for at, word in enumerate(sentence):
                if any(slots[at : at + self.longest]) or not any(slots[at:]):
                    continue
                for condition in self.phrases.get((word,), _UNLISTED).stands_for:
                    meant = {topic.partition("=")[0] for topic in condition & topics}
                    sides = (reversed(slots[:at]), slots[at:])
                    beside = {next(filter(None, side), None) for side in sides}
                    if meant and meant <= copied and meant.isdisjoint(beside):
                        yield f'"{word}" stands for {min(meant)}, which is elsewhere'

    def _out_of_scope(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """No value may come between a slot that does not matter and the words that say so.

        Else "if the size does not matter, there are <count> with a rating" would cover the rating.
        """
        idle = {
            f.slot for f in meaning.facts if f.value == DONTCARE and not meaning.offers_either(f)
        }
        runs = groupby(words, lambda word: bool(slot_of(word)) or word == ".") if idle else ()
        for is_value, run in runs:
            if not is_value and f"*={DONTCARE}" in (
                said := self.evidence_in((*run,), meaning.mark)
            ):
                idle -= said
        return (f"it does not say that {slot} does not matter" for slot in sorted(idle))

    def _repeats(self, found: list[Words], meaning: Meaning) -> Iterator[str]:
        """A phrase that names a slot or an act may come once for each fact that it could mean.

        A copied value is counted by its placeholder, but nothing else stops a worded fact twice.
        """
        for phrase, count in Counter(found).items():
            if count > 1 and (listed := self.phrases.get(phrase)):
                named = listed.evidence_of.union(*listed.stands_for)
                facts = [fact for fact in meaning.facts if fact.slot in named]
                worded = (fact.slot for fact in facts if not fact.placeholder)
                is_news = not all(self._domain.slot(slot).constant for slot in worded)
                is_news |= any(f"{act}()" in listed.evidence_of for act in meaning.acts)
                if is_news and len(facts) < count:
                    yield f"it says {_quoted(phrase)} too often"

    def _scattered(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """Facts that depend on each other must share a sentence. Two denials deny more than one."""
        counter, subject = self._domain.counter, placeholder(self._domain.subject or "")
        if len(meaning.acts) == 1 and subject in words and words.index(".") < words.index(subject):
            yield "it speaks of a thing before it names it"
        for act in meaning.acts if len(meaning.things()) == 1 else ():
            facts = tuple(fact for fact in meaning.facts if fact.act == act)
            if function_of(act) not in SEPARABLE or any(fact.slot == counter for fact in facts):
                due = {fact.placeholder for fact in facts if fact.placeholder}
                due |= required_evidence(Meaning((act,), facts), self._domain)
                said = (
                    {*each, *self.evidence_in(each[:-1], each[-1])}
                    for each in sentences(words, meaning.mark)
                )
                if len(facts) > 1 and not any(due <= topics for topics in said):
                    yield f"it spreads the facts of {act} over several sentences"


def placeholder_faults(words: Words, meaning: Meaning) -> list[str]:
    """The placeholders that a wording has too few or too many of."""
    said = Counter(filter(slot_of, words))
    due = Counter(fact.placeholder for fact in meaning.facts if fact.placeholder)
    return [*(f"it leaves out {t}" for t in due - said), *(f"it adds {t}" for t in said - due)]


def _turn_to(words: Words, name_before: int, name: int) -> int:
    """Where a comparison turns to a thing: with its sentence, or at its name if it shares one."""
    return max((at + 1 for at in range(name_before, name) if words[at] == "."), default=name)


def _quoted(phrase: Words) -> str:
    return f'"{" ".join(phrase)}"'
