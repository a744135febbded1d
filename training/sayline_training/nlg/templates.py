"""The English that training adds to a domain: labels, template wordings and the usual bans."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise, takewhile

from sayline.nlg import english
from sayline.nlg.check import Check
from sayline.nlg.domain import VALUE, Domain
from sayline.nlg.meaning import (
    ASKED,
    COPIED,
    DONTCARE,
    ONE,
    UNKNOWN,
    Function,
    Meaning,
    Words,
    function_of,
    key,
    placeholder,
)
from sayline.nlg.networks import Vocabulary
from sayline.nlg.phrases import phrases_in, sentences
from sayline.nlg.realise import detokenise
from sayline_training.nlg.delexicalise import Example

_PRAISE = (
    "nice, great, lovely, wonderful, fantastic, amazing, awesome, beautiful, charming, delicious, "
    "tasty, excellent, perfect, popular, impressive, superb, fine, decent, best, better, a good, "
    "good <*>, well rated, highly, terrific, outstanding, gorgeous, attractive, stylish, sleek, "
    "ideal, reliable, unbeatable, high quality, top quality"
)
_ADVICE = "recommend, recommended, suggest"
_HEDGES = (
    "around <*>, about <*>, approximately, roughly, almost, nearly, only <*>, just <*>, "
    "mere, over <*>, under <*>, up to <*>, at least, more than, less than, usually, typically, "
    "probably, maybe"
)
_ASSUMPTIONS = (
    "he, she, him, his, her, sir, madam, another, instead, again, cheapest, earliest, "
    "closest, nearest, nearby, the first, the next, the last, today, tomorrow, tonight, my <*>"
)
"""These claim something of a person, of an earlier turn or of the other matches."""
_REPLIES = "^ sure, ^ okay, ^ ok, ^ alright, ^ of course, ^ yes, ^ well, ^ and, ^ so, ^ also"
"""These reply to something, so they sound wrong in the middle of a turn said in parts."""
_SLIPS = {"your welcome": (), "^ can|could|would|do you ... .": (), "near of": (), "dontcare": ()}
_LEAST_WITH_ARTICLE = 0.5
_NAMING_BONUS = 10


def learn_labels(examples: Sequence[Example], domain: Domain) -> dict[str, str]:
    """Return each slot's name in the corpus's words: `pricerange` as "price range"."""
    counts = Counter(word for example in examples for word in example.words)

    @cache
    def split(rest: str) -> tuple[int, Words]:
        """Return the split whose rarest word is the commonest, after that word's count."""
        best: tuple[int, Words] = (counts[rest], (rest,))
        for cut in range(len(rest) - 2, 1, -1):
            count, tail = split(rest[cut:])
            if min(count, counts[rest[:cut]]) > best[0]:
                best = (min(count, counts[rest[:cut]]), (rest[:cut], *tail))
        return best

    items = (item for example in examples for act in example.row.acts for item in act.items)
    spelled = {key(item.slot): english.spaced(item.slot) for item in items}
    return {s: name if " " in name else " ".join(split(s)[1]) for s, name in spelled.items()}


def usual_bans(examples: Sequence[Example], domain: Domain, check: Check) -> dict[str, Words]:
    """Ban the corpus's praise, hedges and assumptions, which are claims that no act makes.

    They are allowed in an act that has no facts ("Have a nice day"), and where they are evidence
    of a fact. Advice is allowed in a recommendation.
    """
    types = {name for example in examples for name in example.meaning.acts}
    with_facts = {fact.act for example in examples for fact in example.meaning.facts}
    free = [f"{t}()" for t in sorted(types - with_facts) if function_of(t) == Function.OTHER]
    free = [topic for topic in free if "success" not in topic]
    worded = {f"{name}={v}": v for name, slot in domain.slots.items() for v in slot.worded}
    bans: dict[str, Words] = dict(_SLIPS)
    for listed in (_PRAISE, _ADVICE, _HEDGES, _ASSUMPTIONS, _REPLIES):
        recommends = ["recommend()"] if listed == _ADVICE and "recommend" in types else []
        for ban in listed.split(", "):
            words = tuple(word for word in ban.split() if word != "<*>")
            if words in check.phrases:
                proves = sorted(check.phrases[words].evidence_of)
                proves += [topic for topic, value in worded.items() if f" {ban} " in f" {value} "]
                bans[ban] = tuple(dict.fromkeys([*free, *recommends, *proves]))
    name = placeholder(domain.subject or "")
    named = [example.words for example in examples if name in example.words]
    with_article = sum(("the", name) in pairwise(words) for words in named)
    if 0 < with_article < _LEAST_WITH_ARTICLE * len(named):
        bans[f"the {name}"] = ()
    if (name, "-s") in check.phrases:  # a possessive that lost its apostrophe
        bans[f"{name} -s"] = ()
    return bans


def without_embellishments(text: str) -> str:
    """Take out an opening "Sure," and the praise in "a nice place", which the bans would refuse."""
    replies, praise = (each.replace("^ ", "").replace(", ", "|") for each in (_REPLIES, _PRAISE))
    text = re.sub(rf"(?i)^(?:{replies}) ?, *(.)", lambda found: found[1].upper(), text)
    return re.sub(
        rf"\ban? (?:{praise}) (\w+)", lambda found: f"{english.article(found[1])} {found[1]}", text
    )


def learn_templates(
    examples: Sequence[Example], domain: Domain, vocabulary: Vocabulary, check: Check
) -> dict[str, str]:
    """Return the commonest clause for each fact alone, and the text of each bare act."""
    wordings: defaultdict[str, Counter[Words]] = defaultdict(Counter)
    marks = {}
    for example in examples:
        meaning = example.meaning
        if not meaning.facts and len(meaning.acts) == 1:
            marks[f"{meaning.type}()"] = meaning.mark
            wordings[f"{meaning.type}()"][example.words] += not check.faults(example.words, meaning)
        elif function_of(meaning.type) == Function.STATEMENT:
            for clause in _predicates(example, domain):
                for fact in meaning.facts:
                    if fact.value not in (ASKED, DONTCARE, UNKNOWN, ONE):
                        alone = Meaning(("inform",), (fact._replace(thing=0),))
                        wordings[fact.feature][clause] += _says(clause, alone, check)
    templates = {}
    for name, counts in sorted(wordings.items()):
        slot = name.partition("=")[0]
        # "It costs <price>" says what the value is, and "it is <price>" does not.
        usable = [
            words
            for words, count in counts.items()
            if count > 1
            and (COPIED not in name or len(words) > 3 or _names_slot(words, slot, check))
        ]
        if usable and slot != domain.subject:
            best = max(
                usable,
                key=lambda w: counts[w] * (_NAMING_BONUS if _names_slot(w, slot, check) else 1),
            )
            text = VALUE.join(detokenise(best, marks.get(name, "."), vocabulary).spoken)
            templates[name.replace(COPIED, VALUE)] = text if name in marks else f"i{text[1:-1]}"
    for name, known in domain.slots.items():
        for noun in known.worded if known.constant else ():
            templates[f"{name}={noun}"] = f"it is {english.article(noun)} {noun}"
    return templates


def _says(clause: Words, meaning: Meaning, check: Check) -> bool:
    """Return whether a clause says a meaning and breaks no ban.

    Its phrases need not be listed, since the corpus may never open that clause with "it".
    """
    found = (phrase for _, phrase in phrases_in(clause, meaning.mark))
    banned = (*check.bans.short_in(found, meaning), *check.bans.long_in(clause, meaning))
    return not banned and not check.disagreements(clause, meaning)


def _names_slot(words: Words, slot: str, check: Check) -> bool:
    """Whether one of the words stands for a slot."""
    phrases = (check.phrases[word,] for word in words if (word,) in check.phrases)
    topics = (topic for phrase in phrases for condition in phrase.stands_for for topic in condition)
    return any(topic.partition("=")[0] == slot for topic in topics)


def _predicates(example: Example, domain: Domain) -> Iterator[Words]:
    """Yield the clauses about the subject, each as "it ..."."""
    subjects = ("it", placeholder(domain.subject or ""))
    for sentence in sentences(example.words, example.mark):
        for at, word in enumerate(sentence[:-2]):
            verb = sentence[at + 1]
            if word in subjects and english.is_third_person(verb):
                rest = tuple(takewhile(lambda w: w not in english.JOINTS, sentence[at + 2 : -1]))
                if {"is", "are", "has"}.isdisjoint(rest):  # "<name> address is" has no verb there
                    yield ("it", verb, *rest)
