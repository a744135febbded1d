"""Wordings for the templates, taken from training texts that passed the check."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile

from sayline.nlg.check.faults import Check
from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.clauses import sentences
from sayline.nlg.knowledge.domain import ActType, Domain
from sayline.nlg.knowledge.phrasebook import VALUE
from sayline.nlg.knowledge.vocabulary import Vocabulary
from sayline.nlg.meaning import ASKED, COPIED, DONTCARE, UNKNOWN, Meaning, Words, placeholder
from sayline.nlg.surface.realise import spoken_text
from sayline_training.nlg.delexicalise import Example

_TELLING = 10


def learn_phrasebook(
    examples: Sequence[Example], domain: Domain, vocabulary: Vocabulary
) -> dict[str, str]:
    """For each fact the commonest clause that says it alone, and for each bare act its text."""
    check = Check(domain)
    clauses: defaultdict[str, Counter[Words]] = defaultdict(Counter)
    bare: defaultdict[str, Counter[Words]] = defaultdict(Counter)
    for example in examples:
        meaning = example.meaning
        if not meaning.facts and len(meaning.acts) == 1:
            bare[meaning.type][example.words] += 1
        elif domain.acts[meaning.type].needs == ():
            for clause in _predicates(example.words, domain):
                for fact in meaning.facts:
                    alone = Meaning((), (fact._replace(entity=0),))
                    is_told = fact.value not in (ASKED, DONTCARE, UNKNOWN)
                    if is_told and not domain.slot(fact.slot).constant:
                        clauses[fact.feature][clause] += not check.faults(clause, alone)

    def spell(words: Words, act: ActType) -> str:
        values = {slot: [VALUE] for slot in domain.slots}
        return spoken_text(words, values, vocabulary, "question" in act.needs)

    phrasebook = {
        f"{name}()": spell(max(c, key=c.__getitem__), domain.acts[name]) for name, c in bare.items()
    }
    for feature, counts in clauses.items():
        slot = feature.partition("=")[0]
        # "It costs <price>" says what the value is, and "it is <price>" does not.
        own = {word for word, owners in domain.words.items() if slot in owners}
        usable = [
            c for c in +counts if len(c) > 3 or not own.isdisjoint(c) or COPIED not in feature
        ]
        if usable and slot != domain.subject:
            best = max(usable, key=lambda c: counts[c] * (1 if own.isdisjoint(c) else _TELLING))
            phrasebook[feature.replace(COPIED, VALUE)] = "i" + spell(best, ActType())[1:-1]
    for name, known in domain.slots.items():
        for value in known.paraphrases if known.constant else ():
            phrasebook[f"{name}={value}"] = f"it is {english.article(value)} {value}"
    return dict(sorted(phrasebook.items()))


def learn_label(slot: str, spelled: str, words: Counter[str]) -> str:
    """A slot's name in words: `pricerange` as "price range", if the corpus prefers that."""

    @cache
    def split(rest: str) -> tuple[int, Words]:
        """The split whose rarest word is the commonest, and that word's count."""
        best: tuple[int, Words] = (words[rest], (rest,))
        for cut in range(len(rest) - 2, 1, -1):
            count, tail = split(rest[cut:])
            if min(count, words[rest[:cut]]) > best[0]:
                best = (min(count, words[rest[:cut]]), (rest[:cut], *tail))
        return best

    return spelled if " " in spelled else " ".join(split(slot)[1])


def _predicates(words: Words, domain: Domain) -> Iterator[Words]:
    """Clauses about the subject, each as "it ..."."""
    subjects = ("it", placeholder(domain.subject or ""))
    for sentence in sentences(words):
        for at, word in enumerate(sentence[:-1]):
            verb = sentence[at + 1]
            if word in subjects and verb.endswith("s") and verb.isalpha():
                rest = tuple(takewhile(lambda w: w not in english.JOINTS, sentence[at + 2 :]))
                if {"is", "are", "has"}.isdisjoint(rest):  # "<name> address is" has no verb there
                    yield ("it", verb, *rest)
