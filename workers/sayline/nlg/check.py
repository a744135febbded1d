"""The check: a candidate passes only if the corpus supports it. The check knows no grammar.

Every phrase of the wording must be in the phrase list, and none may stand for something outside the
act. Every fact of the act must be said: a copied value by its placeholder, and anything else by a
phrase that is evidence of it.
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
"""A wording must show these functions by a phrase. Facts and a closing mark show the others."""
_UNLISTED = Phrase()


class Check:
    """Finds the faults of a wording, from a phrase list and a domain's bans."""

    def __init__(self, phrases: Phrases, domain: Domain) -> None:
        self.phrases = phrases
        self.longest = max(map(len, phrases), default=1)
        self.bans = Bans(domain.bans, phrases, self.longest)
        self._domain = domain

    def faults(self, words: Words, meaning: Meaning) -> list[str]:
        """Return the reasons why a wording may not be served. With none, it may be."""
        return list(self.find_faults(words, meaning))

    def find_faults(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """Yield the faults lazily. Long bans come first, since the search cannot avoid them."""
        yield from (f'"{ban}" is banned' for ban in self.bans.long_in(words, meaning))
        found = phrases_in(words, meaning.mark, self.longest)
        yield from self._disagreements(words, found, meaning)
        yield from self._form_faults(words, [phrase for _, phrase in found], meaning)

    def disagreements(self, words: Words, meaning: Meaning) -> list[str]:
        """Return what a wording adds to its meaning or leaves out, checking each thing apart."""
        return self._disagreements(words, phrases_in(words, meaning.mark, self.longest), meaning)

    def _disagreements(
        self, words: Words, found: list[tuple[int, Words]], meaning: Meaning
    ) -> list[str]:
        things = meaning.things()
        subject = placeholder(self._domain.subject or "")
        names = [at for at, word in enumerate(words) if word == subject]
        if len(things) > 1 and len(names) != len(things):
            return ["it does not name each thing once"]
        switches = (_start_of_thing(words, *pair) for pair in pairwise(names[: len(things)]))
        starts = [0, *switches, len(words) + 1]
        faults = []
        for thing, (start, end) in zip(things, pairwise(starts), strict=True):
            faults += placeholder_faults(words[start:end], thing)
            faults += self._topic_faults(
                [phrase for at, phrase in found if start <= at < end], thing
            )
        return list(dict.fromkeys(faults))

    def evidence_in(self, words: Words, mark: str) -> set[str]:
        """Return the topics that a wording gives evidence of."""
        listed = (self.phrases.get(phrase, _UNLISTED) for _, phrase in phrases_in(words, mark))
        return {topic for phrase in listed for topic in phrase.evidence_of}

    def _topic_faults(self, found: list[Words], meaning: Meaning) -> Iterator[str]:
        """Report phrases that stand for something else, and topics that lack evidence."""
        topics, required = meaning.topics, required_evidence(meaning, self._domain)
        for phrase in found:
            stands_for, evidence_of, _ = self.phrases.get(phrase, _UNLISTED)
            if evidence_of:
                required -= evidence_of
            for condition in stands_for:
                if topics.isdisjoint(condition):
                    what = " or ".join(sorted(condition)) or "another slot or value"
                    yield f"{_quoted(phrase)} stands for {what}"
        for topic in sorted(required):
            yield (
                f"nothing tells that it means {topic}"
                if slot_of(topic)
                else f"it leaves out {topic}"
            )

    def _form_faults(self, words: Words, found: list[Words], meaning: Meaning) -> Iterator[str]:
        """Report misplaced, repeated, unlisted and banned phrases."""
        if "?" in words:
            yield "it goes on after a question"
        if "." in words:
            yield from self._scattered_facts(words, meaning)
        yield from self._false_denials(words, meaning)
        yield from self._misplaced_words(words, meaning)
        yield from self._out_of_scope(words, meaning)
        yield from self._repeats(found, meaning)
        if unlisted := [phrase for phrase in found if phrase not in self.phrases]:
            yield f"{_quoted(min(unlisted, key=len))} is not in the phrase list"
        yield from (f'"{ban}" is banned' for ban in self.bans.short_in(found, meaning))

    def _false_denials(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """Report a value in the sentence of a failure with no facts: it would be denied."""
        bare = set(meaning.acts) - {fact.act for fact in meaning.facts}
        for act in (act for act in sorted(bare) if function_of(act) == Function.FAILURE):
            for *said, mark in sentences(words, meaning.mark):
                if any(map(slot_of, said)) and f"{act}()" in self.evidence_in((*said,), mark):
                    yield f"it says a value in the sentence of {act}"

    def _misplaced_words(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """Report a word that stands for one slot, but leads up to the value of another.

        No listed phrase is long enough to show the fault in "the phone number for <name> is
        <price>".
        """
        subject, topics = self._domain.subject, meaning.topics
        copied = {fact.slot for fact in meaning.facts if fact.placeholder} - {subject}
        for sentence in sentences(words, meaning.mark):
            slots = [slot if (slot := slot_of(word)) in copied else None for word in sentence]
            for at, word in enumerate(sentence):
                stands_for = self.phrases.get((word,), _UNLISTED).stands_for
                if not stands_for or any(slots[at : at + self.longest]) or not any(slots[at:]):
                    continue
                for condition in stands_for:
                    meant = {topic.partition("=")[0] for topic in condition & topics}
                    sides = (reversed(slots[:at]), slots[at:])
                    beside = {next(filter(None, side), None) for side in sides}
                    if meant and meant <= copied and meant.isdisjoint(beside):
                        yield f'"{word}" stands for {min(meant)}, which is elsewhere'

    def _out_of_scope(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """Report a dontcare slot that a value or a full stop parts from "does not matter".

        Otherwise "if the size does not matter, there are <count> with a rating" would count as
        saying that the rating does not matter.
        """
        ignored = {
            f.slot for f in meaning.facts if f.value == DONTCARE and not meaning.offers_either(f)
        }
        runs = groupby(words, lambda word: bool(slot_of(word)) or word == ".") if ignored else ()
        for is_value, run in runs:
            said = set() if is_value else self.evidence_in((*run,), meaning.mark)
            if f"*={DONTCARE}" in said:
                ignored -= said
        return (f"it does not say that {slot} does not matter" for slot in sorted(ignored))

    def _repeats(self, found: list[Words], meaning: Meaning) -> Iterator[str]:
        """Report a phrase that names a slot or an act more often than there are such facts.

        Placeholders count the copied values, but only this rule stops a worded fact from being said
        twice.
        """
        for phrase, count in Counter(found).items():
            if count > 1 and (listed := self.phrases.get(phrase)):
                named = listed.evidence_of.union(*listed.stands_for)
                facts = [fact for fact in meaning.facts if fact.slot in named]
                worded = (fact.slot for fact in facts if not fact.placeholder)
                is_informative = not all(self._domain.slot(slot).constant for slot in worded)
                is_informative |= any(f"{act}()" in listed.evidence_of for act in meaning.acts)
                if is_informative and len(facts) < count:
                    yield f"it says {_quoted(phrase)} too often"

    def _scattered_facts(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """Report facts that depend on each other but stand in different sentences.

        Two denials deny more than one does. A thing must also be named in the first sentence.
        """
        counter, subject = self._domain.counter, placeholder(self._domain.subject or "")
        if len(meaning.acts) == 1 and subject in words and words.index(".") < words.index(subject):
            yield "it speaks of a thing before it names it"
        for act in meaning.acts if len(meaning.things()) == 1 else ():
            facts = tuple(fact for fact in meaning.facts if fact.act == act)
            if function_of(act) not in SEPARABLE or any(fact.slot == counter for fact in facts):
                required = {fact.placeholder for fact in facts if fact.placeholder}
                required |= required_evidence(Meaning((act,), facts), self._domain)
                said = (
                    {*each, *self.evidence_in(each[:-1], each[-1])}
                    for each in sentences(words, meaning.mark)
                )
                if len(facts) > 1 and not any(required <= topics for topics in said):
                    yield f"it spreads the facts of {act} over several sentences"


def rival_topic(slot: str, rival: str) -> str:
    """Return the topic of phrases that show a value to be of `slot`, and not of its rival."""
    return f"{placeholder(slot)} not {placeholder(rival)}"


def required_evidence(meaning: Meaning, domain: Domain) -> set[str]:
    """Return the topics that a wording must give evidence of."""
    required = {f"{act}()" for act in meaning.acts if function_of(act) in _NEED_EVIDENCE}
    offered = {fact.slot for fact in meaning.facts if fact.placeholder}
    for fact in meaning.facts:
        if fact.placeholder:
            required.update(
                rival_topic(fact.slot, rival) for rival in domain.slot(fact.slot).rivals
            )
        elif fact.value == ASKED:
            if fact.slot not in offered:  # "Tea or coffee?" asks for the drink
                required.add(fact.feature)
        elif meaning.offers_either(fact):
            required |= {fact.slot, EITHER}
        elif fact.value in (DONTCARE, UNKNOWN):
            required |= {fact.slot, f"*={fact.value}"}
            if domain.is_yes_no(fact.slot):  # naming the slot alone might be heard as a yes
                required.add(fact.feature)
        elif fact.value == YES:  # a phrase that denies it stands for `=no`, and fails anyway
            required.add(fact.slot)
        else:
            required |= {fact.slot, fact.feature}
    return required


def placeholder_faults(words: Words, meaning: Meaning) -> list[str]:
    """Report the placeholders that a wording has too few or too many of."""
    tokens = [*filter(slot_of, words)]
    expected = [token for fact in meaning.facts if (token := fact.placeholder)]
    if sorted(tokens) == sorted(expected):
        return []
    said, required = Counter(tokens), Counter(expected)
    missing = [f"it leaves out {token}" for token in required - said]
    return missing + [f"it adds {token}" for token in said - required]


def _start_of_thing(words: Words, name_before: int, name: int) -> int:
    """Return where a comparison starts on a thing: at its sentence, or else at its name."""
    return max((at + 1 for at in range(name_before, name) if words[at] == "."), default=name)


def _quoted(phrase: Words) -> str:
    return f'"{" ".join(phrase)}"'
