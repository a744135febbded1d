"""From rows to a domain, and to the examples whose texts the check reads as their acts."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import TypeVar

from sayline.nlg.check.faults import Check, is_beside
from sayline.nlg.check.lexicon import Lexicon
from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.clauses import sentences
from sayline.nlg.knowledge.domain import ActType, Domain, Slot
from sayline.nlg.meaning import NO, YES, Words, key, placeholder, slot_of
from sayline.nlg.model import MAX_LENGTH
from sayline.nlg.surface.items import spaced
from sayline_training.nlg.corpus import Row
from sayline_training.nlg.delexicalise import Example, delexicalise
from sayline_training.nlg.learning.acts import learn_coverage, learn_traits
from sayline_training.nlg.learning.association import hints_at_values, ownerships
from sayline_training.nlg.learning.names import learn_names
from sayline_training.nlg.learning.paraphrases import learn_phrases
from sayline_training.nlg.learning.phrasebook import learn_label
from sayline_training.nlg.learning.values import sort_values

Known = TypeVar("Known", Domain, Slot)

_LEAST_COVERED = 0.97
_NEARLY_ALWAYS = 0.8
_LEAST_EVIDENCE = 10.0
_LEAST_OPENINGS = 0.25


@dataclass(frozen=True)
class Sifted:
    """The examples to learn from, and the rows left out, each with the reasons."""

    kept: list[Example]
    left_out: list[tuple[Row, list[str]]]


def learn_domain(rows: Sequence[Row]) -> tuple[Domain, Sifted]:
    """Learn to read from all the rows, then learn the rest from those that read right."""
    domain = Domain(slots=sort_values(rows))
    domain = _with_roles(domain, delexicalise(rows, domain))
    examples = delexicalise(rows, domain)
    domain = _with_cues(domain, examples)

    # What a type's texts do is best seen in those that have their facts right.
    lenient = ActType(allows=("question", "denial", "exclusion", "generality", "choice"))
    domain = _updated(domain, acts={example.meaning.type: lenient for example in examples})
    domain = _updated(domain, acts=learn_traits(sift(examples, domain).kept, domain))

    sifted = sift(examples, domain)
    domain = _with_bans(_with_habits(domain, sifted.kept), examples)
    return _updated(domain, acts=learn_coverage(sifted.kept, domain)), sifted


def sift(examples: Sequence[Example], domain: Domain) -> Sifted:
    check = Check(domain)
    sifted = Sifted([], [])
    for example in examples:
        faults = check.disagreements(example.words, example.meaning)
        if not example.words or example.meaning.type not in domain.acts:
            faults = faults or ["no text of its act type could be used"]
        if len(example.words) > MAX_LENGTH:
            faults = [f"it is longer than {MAX_LENGTH} words"]
        if not faults:
            sifted.kept.append(example)
        elif offer := _with_both_options(example, check):
            sifted.kept.append(offer)
        else:
            sifted.left_out.append((example.row, faults))
    return sifted


def _with_both_options(example: Example, check: Check) -> Example | None:
    """People offer yes and no by asking about yes. "Or not" makes the second option heard."""
    words = (*example.words, "or", "not")
    is_offer = {YES, NO} <= {fact.value for fact in example.meaning.facts}
    if (
        is_offer
        and 0 < len(example.words) < MAX_LENGTH - 1
        and english.is_question(sentences(example.words)[-1])
    ):
        return (
            None if check.disagreements(words, example.meaning) else replace(example, words=words)
        )
    return None


def _with_roles(domain: Domain, examples: Sequence[Example]) -> Domain:
    """The subject is the slot that texts open with, and the counter follows "there are"."""

    def likeliest(is_in_place: Callable[[Words], bool]) -> str | None:
        uses: Counter[str] = Counter()
        in_place: Counter[str] = Counter()
        for words in (example.words for example in examples):
            for at, slot in enumerate(map(slot_of, words)):
                if slot:
                    uses[slot] += 1
                    in_place[slot] += is_in_place(words[:at])
        slots = (s for s, count in in_place.most_common() if count >= _LEAST_OPENINGS * uses[s])
        return next(slots, None)

    counter = likeliest(lambda before: before[-2:] == ("there", "are"))
    subject = likeliest(lambda before: before in ((), ("the",)))
    return _updated(domain, subject=subject if subject != counter else None, counter=counter)


def _with_cues(domain: Domain, examples: Sequence[Example]) -> Domain:
    owned = ownerships(examples)
    words = Counter(word for example in examples for word in example.words)
    spellings = {key(i.slot): spaced(i.slot) for e in examples for a in e.row.acts for i in a.items}
    labels = {name: learn_label(name, spellings[name], words) for name in domain.slots}
    slots = {name: _updated(slot, label=labels[name]) for name, slot in domain.slots.items()}
    for name, names in learn_names(examples, _updated(domain, slots=slots), owned).items():
        slots[name] = _updated(slots[name], names=names)
    taboo = {w for s in slots.values() for w in (*s.names, *s.values) if w not in s.ordinary}
    taboo |= Lexicon(domain).nouns
    for name, slot in slots.items():
        if not slot.constant:
            phrases = {
                value: learn_phrases(
                    f"{name}={value}", examples, taboo, slot.names * slot.is_yes_no
                )
                for value in slot.paraphrases
            }
            slots[name] = _updated(slot, paraphrases=phrases)
    owners: defaultdict[str, list[str]] = defaultdict(list)
    for name, slot in slots.items():
        for word in slot.names:
            owners[word] += [name, *owned[word].owners]
    return _updated(domain, slots=slots, words={w: tuple(sorted({*o})) for w, o in owners.items()})


def _with_habits(domain: Domain, examples: Sequence[Example]) -> Domain:
    """Where the texts that read right put the domain's words and the placeholders."""
    nouns = Lexicon(domain).nouns
    words = {
        word: ownership.owners
        for word, ownership in ownerships(examples).items()
        if ownership.covered >= _LEAST_COVERED and word not in nouns
    }
    follows = defaultdict(set)
    for example in examples:
        for before, word in pairwise((".", *example.words)):
            follows[slot_of(word)].add(before)
    slots = {}
    for name, slot in domain.slots.items():
        texts = [example.words for example in examples if placeholder(name) in example.words]
        own = tuple(sorted({*slot.names, *(word for word in words if name in words[word])}))
        usual = (
            cues
            for cues in (slot.names, own)
            if sum(is_beside(name, cues, text) for text in texts) > _NEARLY_ALWAYS * len(texts)
        )
        beside = () if name == domain.subject else next(usual, ())
        slots[name] = _updated(slot, follows=tuple(sorted(follows[name])), beside=beside)
    return _updated(domain, slots=slots, words=dict(sorted((words | domain.words).items())))


def _with_bans(domain: Domain, examples: Sequence[Example]) -> Domain:
    """It takes the rows left out to show what some words mean: they use them for the value.

    In the rows kept, "mid priced" is rare, and mostly where the act has no price at all.
    """
    lexicon = Lexicon(domain)
    phrases = (p for slot in domain.slots.values() for ps in slot.paraphrases.values() for p in ps)
    needed = {*lexicon.named, *(word for phrase in phrases for word in phrase.split())}
    mostly_owned = {
        word: owners
        for word, (owners, covered, evidence) in ownerships(examples).items()
        if covered >= _NEARLY_ALWAYS and evidence >= _LEAST_EVIDENCE and word not in needed
    }
    banned = dict.fromkeys(hints_at_values(examples, domain) - needed, ())
    return _updated(domain, words=dict(sorted((domain.words | mostly_owned | banned).items())))


def _updated(known: Known, **changes: object) -> Known:
    return known.model_copy(update=changes)
