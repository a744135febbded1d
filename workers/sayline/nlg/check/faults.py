"""The check that a wording must pass before it is served: does it say its act, and no more?"""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from sayline.nlg.check.lexicon import Lexicon
from sayline.nlg.check.listener import Mention, Reading
from sayline.nlg.check.reading import read
from sayline.nlg.knowledge.clauses import clauses, sentences
from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.knowledge.english import is_question
from sayline.nlg.meaning import ASKED, COPIED, Meaning, Words, placeholder, slot_of


class Check:
    """Each method lists what is wrong, in words. A wording passes if `faults` lists nothing."""

    def __init__(self, domain: Domain) -> None:
        self._domain = domain
        self._lexicon = Lexicon(domain)

    def faults(self, words: Words, meaning: Meaning) -> list[str]:
        return [*self.disagreements(words, meaning), *self._novelties(words, meaning)]

    def disagreements(self, words: Words, meaning: Meaning) -> list[str]:
        """Where what the wording says is not what the act holds."""
        if not meaning.facts:
            return list(self._facts_in_greeting(words, meaning))
        reading = read(words, self._lexicon)
        asked = {fact.slot for fact in meaning.facts if fact.value == ASKED}
        spelled = sorted(set(self._lexicon.spelled_values(words)))
        # Listing the possible answers is a way to ask: "lunch or dinner?"
        listed = {s for s, count in Counter(v.slot for v in spelled).items() if count > 1} & asked
        for slot in listed - {slot for mention in reading.mentions for slot in mention.slots}:
            reading.mentions.append(Mention([slot], ASKED, clause=0))
        return [
            *self._wrong_facts(reading, meaning),
            *reading.doubts,
            *self._wrong_traits(reading, meaning),
            *(f"it adds {slot}={value}" for slot, value in spelled if slot not in listed),
        ]

    def _facts_in_greeting(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """A text with no facts may list slots ("ask me about food or prices"), but not pick one."""
        yield from (f"it invents the {slot}" for slot in filter(None, map(slot_of, words)))
        yield from (f"it adds {s}={value}" for s, value in self._lexicon.spelled_values(words))
        named = {self._lexicon.named[word][0] for word in words if word in self._lexicon.named}
        asks = "question" in self._domain.act(meaning.type).needs
        if len(named) == 1 and (asks or is_question(words)):
            yield f"it adds a question about {named.pop()}"

    def _wrong_facts(self, reading: Reading, meaning: Meaning) -> Iterator[str]:
        domain = self._domain
        unsaid = Counter(
            (fact.entity, fact.slot, fact.value)
            for fact in meaning.facts
            if not domain.slot(fact.slot).constant
        )
        subjects = 0
        for mention in reading.mentions:
            subjects += mention.slots == [domain.subject]
            readings = [(max(subjects - 1, 0), slot, mention.value) for slot in mention.slots]
            if fact := next((fact for fact in readings if unsaid[fact]), None):
                unsaid[fact] -= 1
            elif not _introduces_choice(mention, reading):
                yield f"it adds {_describe(*readings[0])}"
        yield from (f"it leaves out {_describe(*fact)}" for fact in +unsaid)

    def _wrong_traits(self, reading: Reading, meaning: Meaning) -> Iterator[str]:
        act = self._domain.act(meaning.type)
        # A question mark makes a question of "you want thai food".
        excused = {"question", "choice"} if len(reading.mentions) < 2 else {"question"}
        for trait in sorted(set(act.needs) - reading.traits - excused):
            yield f"it lacks the {trait} of {meaning.type}"
        for trait in sorted(reading.traits - {*act.needs, *act.allows}):
            yield f"it adds the {trait} to {meaning.type}"

    def _novelties(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """Where a wording uses the domain's words as no text that passed in training did."""
        domain, topics = self._domain, meaning.topics
        for word in words:
            if word in domain.words and topics.isdisjoint(domain.words[word]):
                yield f'"{word}" speaks of {" or ".join(domain.words[word])}'
        for before, word in pairwise((".", *words)):
            if (slot := slot_of(word)) and before not in domain.slot(slot).follows:
                yield f'the {slot} never follows "{before}"'
        for fact in meaning.facts:
            known = domain.slot(fact.slot)
            if known.constant and set(known.paraphrases.get(fact.value, ())).isdisjoint(words):
                yield f"it leaves out {fact.feature}"
            if known.beside and not is_beside(fact.slot, known.beside, words):
                yield f"it does not say that the value is the {fact.slot}"


def is_beside(slot: str, cues: Words, words: Words) -> bool:
    """Whether a slot's first placeholder has one of the cues in the same clause."""
    for sentence in sentences(words):
        for clause in clauses(sentence):
            if placeholder(slot) in clause.words:
                return (
                    not set(cues).isdisjoint(clause.words) or sentence.count(placeholder(slot)) > 1
                )
    return True


def _introduces_choice(mention: Mention, reading: Reading) -> bool:
    """As in "which area would you like, <area> or <area>"."""
    options = (m for m in reading.mentions if m.value != ASKED and m.slots[0] in mention.slots)
    return mention.value == ASKED and "choice" in reading.traits and any(options)


def _describe(entity: int, slot: str, value: str) -> str:
    fact = {COPIED: f"the {slot}", ASKED: f"a question about {slot}"}.get(value, f"{slot}={value}")
    return f"{fact} of thing {entity + 1}" if entity else fact
