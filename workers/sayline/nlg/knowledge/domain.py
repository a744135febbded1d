"""What training learned of a domain. It is kept as `domain.json`, for its user to correct."""

from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel, ConfigDict

from sayline.nlg.knowledge.english import NEGATIONS
from sayline.nlg.knowledge.phrasebook import Phrasebook
from sayline.nlg.meaning import (
    ASKED,
    COPIED,
    DONTCARE,
    NO,
    UNKNOWN,
    YES,
    Fact,
    Meaning,
    Words,
    key,
    special,
)
from sayline_schemas.acts import Act, Item

Trait = Literal["question", "denial", "exclusion", "generality", "choice"]
"""What a text does besides giving facts: ask, "there is no", "the only", "all", "this or that"."""


class _Knowledge(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Slot(_Knowledge):
    """How texts speak of a slot. `docs/own-domain.md` explains each field."""

    label: str = ""
    names: Words = ()
    beside: Words = ()
    constant: bool = False
    paraphrases: dict[str, Words] = {}
    follows: Words = ()
    values: Words = ()
    ordinary: Words = ()

    @property
    def is_yes_no(self) -> bool:
        return YES in self.paraphrases or NO in self.paraphrases

    def of_named(self, value: str) -> str:
        """From a value to what it says of the named thing, or back: `no_smoking=yes` is a no."""
        label = self.label.split()
        if value not in (YES, NO) or NEGATIONS.isdisjoint(label):
            return value
        # Texts may name a `non_stop` train by "stops", or the right way round by "direct".
        if {w.removesuffix("s") for w in label} & {w.removesuffix("s") for w in self.names}:
            return NO if value == YES else YES
        return value


class ActType(_Knowledge):
    """What the texts of an act type do, and which acts of the type training has seen."""

    needs: tuple[Trait, ...] = ()
    allows: tuple[Trait, ...] = ()
    always: Words = ()
    most: dict[str, int] = {}
    kinds: Words = ()


class Domain(_Knowledge):
    """`subject` is the slot that names a thing, and `counter` the one that says how many match."""

    subject: str | None = None
    counter: str | None = None
    slots: dict[str, Slot] = {}
    acts: dict[str, ActType] = {}
    words: dict[str, Words] = {}
    templates: Phrasebook = {}

    def slot(self, name: str) -> Slot:
        return self.slots.get(name, _UNKNOWN_SLOT)

    def act(self, name: str) -> ActType:
        return self.acts.get(name, _UNKNOWN_ACT)

    def delexicalise(self, acts: Sequence[Act]) -> tuple[Meaning, dict[str, list[str]]]:
        """Split a turn into its meaning and, for each slot in order, the values to copy."""
        facts = []
        values: dict[str, list[str]] = {}
        for act in acts:
            for item in act.items:
                slot, value = key(item.slot), self.blank(item)
                if item.value is not None and value == COPIED:
                    values.setdefault(slot, []).append(item.value)
                entity = max(len(values.get(self.subject or "", ())) - 1, 0)
                facts.append(Fact(entity, key(act.type), slot, item.op, value))
        types = sorted({key(act.type) for act in acts})
        return Meaning(tuple(types), tuple(sorted(facts))), values

    def blank(self, item: Item) -> str:
        """What the networks see of an item's value."""
        if item.value is None:
            return ASKED
        name, spelled = key(item.slot), special(item.value)
        value = spelled or item.value.lower()
        if value in (DONTCARE, UNKNOWN) or value in self.slot(name).paraphrases:
            return value
        # A thing may well be called "No".
        return value if spelled and name != self.subject else COPIED


_UNKNOWN_SLOT = Slot()
_UNKNOWN_ACT = ActType()
