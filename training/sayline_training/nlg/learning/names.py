"""The words that name a slot: "price" for `pricerange`, "kids" and "children" for `kidsallowed`."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence

from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.meaning import ASKED, COPIED, NO, Words, placeholder, special
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.learning.association import Ownership, cover, is_content

_LEAST_PRECISION = 0.85
_LEAST_LABEL_PRECISION = 0.7
_LEAST_EVIDENCE = 10.0
_LEAST_GAIN = 0.04
_LEAST_TEXTS = 3
_VERB_SHARE = 0.1


def learn_names(
    examples: Sequence[Example], domain: Domain, owned: Mapping[str, Ownership]
) -> dict[str, Words]:
    """A slot is named by the words of its label, and by the synonyms that its texts need."""
    examples = [example for example in examples if example.meaning.facts]
    nouns = owned.keys() - _verbs(examples, domain)
    names = {}
    for name, slot in domain.slots.items():
        if not slot.constant and name not in (domain.subject, domain.counter):
            chosen = _from_label(name, examples, domain, nouns)
            chosen = _with_synonyms(name, chosen, examples, domain, {w: owned[w] for w in nouns})
            names[name] = tuple(sorted(nouns & {form for w in chosen for form in _forms(w)}))
    return names


def _from_label(
    name: str, examples: Sequence[Example], domain: Domain, nouns: Collection[str]
) -> list[str]:
    """A word that labels share names only the slots that it opens: "price", but not "range"."""
    label = list(filter(is_content, domain.slots[name].label.split()))
    chosen: list[str] = []
    for word in label:
        sharing = {n for n, slot in domain.slots.items() if word in slot.label.split()}
        users = [e for e in examples if not _forms(word).isdisjoint(e.words)]
        precise = sum(not sharing.isdisjoint(e.meaning.topics) for e in users)
        if len(label) == 1 or precise >= _LEAST_LABEL_PRECISION * len(users):
            chosen += _forms(word) & {*nouns} if len(sharing) == 1 or word == label[0] else []
    return chosen


def _with_synonyms(
    name: str,
    chosen: list[str],
    examples: Sequence[Example],
    domain: Domain,
    owned: Mapping[str, Ownership],
) -> list[str]:
    """Where no placeholder gives the slot away, a text must have named it somehow."""
    values = {e: {fact.value for fact in e.meaning.facts if fact.slot == name} for e in examples}
    no = domain.slots[name].model_copy(update={"names": chosen}).of_named(NO)

    def is_synonym(word: str) -> bool:
        owners, _, evidence = owned[word]
        if owners[0].partition("=")[0] != name or evidence < _LEAST_EVIDENCE:
            return False
        held = [values[e] for e in examples if word in e.words]
        is_precise = sum(map(bool, held)) >= _LEAST_PRECISION * len(held)
        says_no = sum(no in some for some in held) >= _LEAST_PRECISION * len(held)  # "personal"
        return is_precise and not says_no and word not in domain.slots[name].values

    usable = {*chosen, *filter(is_synonym, owned)}
    texts = [
        usable.intersection(example.words)
        for example, held in values.items()
        if COPIED not in held and any(special(value) or value == ASKED for value in held)
    ]
    return cover(texts, chosen, max(_LEAST_GAIN * len(texts), _LEAST_TEXTS))


def _verbs(examples: Sequence[Example], domain: Domain) -> set[str]:
    """Every form of the words that follow a subject. "Allows" names nothing without its object."""
    subjects = {"it", "that", "which", placeholder(domain.subject or "")}
    counts = Counter(word for example in examples for word in example.words)
    triples = (t for e in examples for t in zip(e.words, e.words[1:], e.words[2:], strict=False))
    after = Counter(b for a, b, c in triples if a in subjects and c not in english.AUXILIARIES)
    verbs = (
        word
        for word, count in after.items()
        if word.endswith("s") and count > _VERB_SHARE * (counts[word] + counts[word[:-1]])
    )
    return {verb[:-1] + ending for verb in verbs for ending in ("", "s", "d", "ed", "ing")}


def _forms(word: str) -> set[str]:
    stem = word if word.endswith("ss") else word.removesuffix("s")
    return {stem, stem + "s", word.removesuffix("y") + "ies", word.replace("ies", "y")}
