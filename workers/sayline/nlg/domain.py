"""What training learned of a domain. It is kept as `domain.json`, for its owner to correct."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict

from sayline.nlg import english
from sayline.nlg.meaning import (
    ASKED,
    COPIED,
    DONTCARE,
    NO,
    ONE,
    UNKNOWN,
    YES,
    Fact,
    Function,
    Meaning,
    Words,
    function_of,
    key,
    placeholder,
    special,
    stance,
)
from sayline_schemas.acts import Act, Item

VALUE = "{value}"
FACTS = "{facts}"
NO_ITEMS = "no items"


def _normalise(templates: dict[str, str]) -> dict[str, str]:
    """Give each template its normal key, and refuse two templates with the same key."""
    spelled: dict[str, str] = {}
    for pattern, wording in templates.items():
        if (
            first := spelled.setdefault(_template_key(pattern.strip(), wording), pattern)
        ) != pattern:
            raise ValueError(f"{first} and {pattern} are the same key; keep one of the two")
    return {name: " ".join(templates[pattern].split()) for name, pattern in spelled.items()}


def _template_key(pattern: str, wording: str) -> str:
    """Check that a wording suits its pattern, and return the pattern's normal form."""
    if not wording.strip():
        raise ValueError(f"the wording of {pattern} is empty")
    if "\0" in wording:
        raise ValueError(f"the wording of {pattern} has a null character")
    if pattern.endswith("()"):
        return f"{key(pattern)}()"
    if not (item := re.fullmatch(r"([^!=]+)(!?=)\s*(.+)", pattern)):
        raise ValueError(f"{pattern} is not like food={VALUE}, parking=no, area=? or goodbye()")
    slot, op, value = item.groups()
    if wording.count(VALUE) != (value == VALUE):
        rule = "once" if value == VALUE else "only if its pattern does"
        raise ValueError(f"the wording of {pattern} must hold {VALUE} {rule}")
    return f"{key(slot)}{op}{special(value) or value.lower()}"


Templates = Annotated[dict[str, str], AfterValidator(_normalise)]
"""From `food={value}`, `parking=no` or `area=?` to a clause, and from `goodbye()` to a sentence."""


class _Strict(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Slot(_Strict):
    """How texts speak of a slot. `docs/own-domain.md` explains each field."""

    label: str = ""
    worded: tuple[str, ...] = ()
    constant: bool = False
    counted: bool = False
    rivals: tuple[str, ...] = ()


class ActType(_Strict):
    """Whether an act type's texts are questions, and which acts of the type training saw.

    `most` is how often each slot occurred in one act at most, and `always` has the slots that every
    act had. `kinds` has the kinds of item, and `longest` is the most items in one act.
    """

    asks: bool = False
    most: dict[str, int] = {}
    always: tuple[str, ...] = ()
    kinds: tuple[str, ...] = ()
    longest: int | None = None


class Domain(_Strict):
    """A domain's slots, act types, bans and templates.

    `subject` is the slot that names a thing, and `counter` is the one that says how many match.
    """

    subject: str | None = None
    counter: str | None = None
    bans: dict[str, Words] = {}
    templates: Templates = {}
    slots: dict[str, Slot] = {}
    acts: dict[str, ActType] = {}

    def slot(self, name: str) -> Slot:
        return self.slots.get(name, _UNKNOWN_SLOT)

    def is_yes_no(self, slot: str) -> bool:
        worded = self.slot(key(slot)).worded
        return YES in worded or NO in worded

    def resolve(self, turn: Sequence[Act], is_yes_no: Callable[[str], bool]) -> tuple[Act, ...]:
        """Mark which values are special. A quoted yes or no is special only in a yes/no slot."""
        resolved = []
        for act in turn:
            items = tuple([self._resolve_item(act, item, is_yes_no) for item in act.items])
            resolved.append(act if items == act.items else act.model_copy(update={"items": items}))
        return tuple(resolved)

    def _resolve_item(self, act: Act, item: Item, is_yes_no: Callable[[str], bool]) -> Item:
        if key(act.type) == "informnoinfo" and special(item.value or UNKNOWN) == UNKNOWN:
            return item.model_copy(update={"value": UNKNOWN, "special": True})
        if not (spelled := special(item.value or "")):
            return item
        if key(item.slot) == self.subject and spelled != UNKNOWN:  # it may be called "No"
            is_special = False
        else:
            is_special = item.special or is_yes_no(item.slot)
        return (
            item if is_special == item.special else item.model_copy(update={"special": is_special})
        )

    def delexicalise(self, acts: Sequence[Act]) -> tuple[Meaning, dict[str, list[Item]]]:
        """Split a turn into its meaning and, for each placeholder, the items to copy in order."""
        types, facts, names = set(), [], 0
        copied: dict[str, list[Item]] = {}
        for act in acts:
            types.add(act_type := key(act.type))
            for item in act.items:
                slot, value = key(item.slot), self.blank(item)
                names += value == COPIED and slot == self.subject
                facts.append(Fact(max(names - 1, 0), act_type, slot, item.op, value))
                if value in (COPIED, ONE):
                    copied.setdefault(placeholder(slot, value), []).append(item)
        return self.meaning(types, facts), copied

    def meaning(self, types: set[str], facts: Sequence[Fact]) -> Meaning:
        acts = tuple(sorted(types))
        known = self.acts.get("|".join(acts))
        return Meaning(acts, tuple(sorted(facts)), "?" if known and known.asks else ".")

    def blank(self, item: Item) -> str:
        """Return what the networks see of an item's value."""
        if held := stance(item):
            return held
        slot, value = self.slot(key(item.slot)), (item.value or "").lower()
        if value in slot.worded and not special(value):
            return value
        return ONE if slot.counted and english.is_one(value) else COPIED

    def beyond_training(self, meaning: Meaning) -> str | None:
        """Name what a meaning has that training never saw, or return None.

        The networks' wording of such a meaning cannot be trusted.
        """
        if (act := self.acts.get(meaning.type)) is None:
            return f"the act type {meaning.type}"
        if any(fact.op == "!=" for fact in meaning.facts):
            return "!="
        counts = slot_counts(meaning)
        for slot, count in counts.items():
            if count > act.most.get(slot, 0):
                return f"{meaning.type} with {count} of {slot}"
        if absent := [slot for slot in act.always if slot not in counts]:
            return f"{meaning.type} without {absent[0]}"
        if unseen := sorted(kinds(meaning) - set(act.kinds)):
            return f"{meaning.type} with {unseen[0]}"
        if act.longest is not None and len(meaning.facts) > act.longest:
            return f"{meaning.type} with more than {act.longest} items"
        if sum(fact.value == ASKED for fact in meaning.facts) > 1:
            return "several questions in one"
        is_bare = counts.total() == 1 and self.subject in counts and len(act.most) > 1
        if is_bare and function_of(meaning.type) == Function.STATEMENT:
            return f"{meaning.type} with nothing to say of the {self.subject}"
        if len({tuple(fact.slot for fact in thing.facts) for thing in meaning.things()}) > 1:
            return "things that have different slots"
        return None


_UNKNOWN_SLOT = Slot()


def kinds(meaning: Meaning) -> set[str]:
    """Return the kinds of item in a turn: `value`, `dontcare`, `none` or `?`."""
    apart = (ASKED, DONTCARE, UNKNOWN)
    return {f.value if f.value in apart else "value" for f in meaning.facts} or {NO_ITEMS}


def slot_counts(meaning: Meaning) -> Counter[str]:
    """Count each slot. In a turn of several act types, the keys are `type.slot`."""
    alone = len(meaning.acts) == 1
    return Counter(fact.slot if alone else f"{fact.act}.{fact.slot}" for fact in meaning.facts)
