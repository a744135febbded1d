"""Each item of an act as a plain clause: "it allows dogs", "the colour is not red"."""

import re

from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.knowledge.phrasebook import VALUE, Phrasebook
from sayline.nlg.meaning import ASKED, DONTCARE, NO, UNKNOWN, YES, key
from sayline_schemas.acts import Item


class Items:
    """The phrasebook's wording where it has one, and else one made from the slot's name."""

    def __init__(self, domain: Domain, phrasebook: Phrasebook) -> None:
        self._domain = domain
        self._phrasebook = phrasebook

    def clause(self, item: Item) -> str:
        slot, value, label = key(item.slot), self._domain.blank(item), self.label(item)
        op = item.op
        if op == "!=" and value in (YES, NO):
            op, value = "=", NO if value == YES else YES
        if own := self._phrasebook.get(f"{slot}{op}{value}") if value != ASKED else None:
            return own
        question = self._indirect_question(item)
        topic = question or f"the {label}"
        if value == ASKED:
            return f"I need to know {topic}"
        if value == DONTCARE:
            verb = "does not matter" if op == "=" else "matters"
            return f"it {verb} {topic}" if question else f"{topic} {verb}"
        if value == UNKNOWN:
            return f"I do not know {topic}" if op == "=" else f"I know {topic}"
        if value in (YES, NO):
            return _yes_no(label, value == YES) or f"the answer on {label} is {value}"
        default = f"the {label} is {VALUE}" if op == "=" else f"the {label} is not {VALUE}"
        return _fill(self._phrasebook.get(f"{slot}{op}{VALUE}", default), item.value or "")

    def holds(self, item: Item) -> str | None:
        """The clause for yes, if the item's slot is one of yes and no."""
        return self._phrasebook.get(f"{key(item.slot)}={YES}") or _yes_no(self.label(item), True)

    def _indirect_question(self, item: Item) -> str | None:
        """For a slot whose label is no noun: "whether it allows dogs", "what it is near"."""
        if holds := self.holds(item):
            return f"whether {holds}"
        label = self.label(item)
        wording = self._phrasebook.get(f"{key(item.slot)}={VALUE}", "")
        if label in english.RELATIONS and wording.endswith(f" {label} {VALUE}"):
            return f"what {wording.removesuffix(f' {VALUE}')}"
        return None

    def label(self, item: Item) -> str:
        return self._domain.slot(key(item.slot)).label or spaced(item.slot)


def _yes_no(label: str, holds: bool) -> str | None:
    """Slots are often named like half a sentence: `is_open`, `has_garden`, `dogs_allowed`."""
    words = label.split()
    plain = [word for word in words if word not in ("no", "not")]
    if not holds and len(plain) < len(words):  # not "it has no no wifi"
        words, holds = plain, True
    if len(words) < 2:
        return None
    negation, rest = "" if holds else "not ", " ".join(words[1:])
    if words[0] == "is":
        return f"it is {negation}{rest}"
    if words[0] == "has":
        return f"it has {'' if holds else 'no '}{rest}"
    if words[-1] in english.PERMISSIONS:
        verb = "are" if words[-2].endswith("s") else "is"
        return f"{' '.join(words[:-1])} {verb} {negation}{words[-1]}"
    return None


def _fill(wording: str, value: str) -> str:
    before, after = wording.split(VALUE)
    return re.sub(r"\ban? $", f"{english.article(value)} ", before) + value + after


def spaced(name: str) -> str:
    """`priceRange` and `price_range` as `price range`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return " ".join(words).lower() or name
