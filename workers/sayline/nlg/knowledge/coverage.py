"""Which turns the networks may try. For any other, their guess could not be trusted or checked."""

from collections import Counter

from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.knowledge.vocabulary import Vocabulary
from sayline.nlg.meaning import ASKED, DONTCARE, UNKNOWN, Fact, Meaning

NO_ITEMS = "no items"


def kinds(meaning: Meaning) -> set[str]:
    """The kinds of item in a turn: `value`, `dontcare`, `none` or `?`."""
    special = (ASKED, DONTCARE, UNKNOWN)
    return {f.value if f.value in special else "value" for f in meaning.facts} or {NO_ITEMS}


def slot_counts(meaning: Meaning) -> Counter[str]:
    """How often each slot occurs. In a turn of several act types, it goes with its type."""

    def name(fact: Fact) -> str:
        return fact.slot if len(meaning.acts) == 1 else f"{fact.act}.{fact.slot}"

    return Counter(map(name, meaning.facts))


def beyond_training(meaning: Meaning, domain: Domain, vocabulary: Vocabulary) -> str | None:
    """What training has not seen the like of, if anything."""
    if (act := domain.acts.get(meaning.type)) is None:
        return f"the act type {meaning.type}"
    if unknown := [f for f in meaning.features if f not in vocabulary.feature_ids]:
        return unknown[0]
    if any(fact.op == "!=" for fact in meaning.facts):
        return "!="
    counts = slot_counts(meaning)
    for slot, count in counts.items():
        if count > act.most.get(slot, 0):
            return f"{meaning.type} with {count} of {slot}"
    if absent := [slot for slot in act.always if slot not in counts]:
        return f"{meaning.type} without {absent[0]}"
    if [*counts] == [domain.subject] and len(act.most) > 1 and "choice" not in act.needs:
        return f"{meaning.type} with nothing to say of the {domain.subject}"
    if [slot for slot in counts if not domain.slot(slot).constant] == [domain.counter]:
        return "a count of nothing in particular"
    if unseen := sorted(kinds(meaning) - set(act.kinds)):
        return f"{meaning.type} with {unseen[0]}"
    if sum(fact.value == ASKED for fact in meaning.facts) > 1:
        return "several questions"  # the networks would run them into one
    entities = {fact.entity for fact in meaning.facts}
    if len({tuple(f.slot for f in meaning.facts if f.entity == e) for e in entities}) > 1:
        return "things that have different slots"  # the check could not tell whose a value is
    return None
