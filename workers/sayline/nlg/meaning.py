"""A turn as the networks and the check see it: its act types and facts, without copied values.

A value is *copied* if a text holds it as it is, like a name. A value is *worded* if a text says it
in other words, as "does not allow kids" says `kidsallowed=no`. A *thing* is what a turn names and
describes, such as one restaurant.
"""

import re
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple

from sayline_schemas.acts import Item

Words = tuple[str, ...]
"""The tokens of a wording or a phrase: words, marks and placeholders such as `<food>`."""

# What a fact holds instead of a value. The value 1 has its own token, as it takes the singular.
COPIED = "<value>"
ONE = "<one>"
ASKED = "?"

YES = "yes"
NO = "no"
DONTCARE = "dontcare"
UNKNOWN = "none"
EITHER = "*=either"
"""The topic of a turn that offers both yes and no for one slot."""

_SPECIAL = {"true": YES, "false": NO, **{value: value for value in (YES, NO, DONTCARE, UNKNOWN)}}


class Function(Enum):
    """What an act does, as far as the name of its type tells."""

    STATEMENT = auto()
    COUNT = auto()
    REQUEST = auto()
    CONFIRMATION = auto()
    CHOICE = auto()
    FAILURE = auto()
    QUESTION = auto()
    OTHER = auto()


SEPARABLE = (Function.STATEMENT, Function.REQUEST, Function.CONFIRMATION)
"""In acts with these functions, each fact is still true when it is said by itself."""

_FUNCTIONS = {
    Function.STATEMENT: "inform|offer|recommend|compare|informnoinfo|implconf",
    Function.COUNT: "informcount",
    Function.REQUEST: "request|ask",
    Function.CONFIRMATION: "confirm|explconf",
    Function.CHOICE: "select|suggest",
    Function.FAILURE: "cant.*|(inform)?no(match|offer|book|results?)|.*(fail|error|soldout).*",
    Function.QUESTION: "reqmore|offerintent|offerbook|repeat|confirmdomain",
}
_MULTIWOZ_DOMAIN = re.compile(
    r"^(attraction|booking|bus|general|hospital|hotel|police|restaurant|taxi|train)(?=(inform"
    r"|request|recommend|select|nooffer|(no|offer)?book|offerbooked|reqmore|bye|greet|welcome)$)"
)
_OTHER_NAMES = {"bookinginform": "offerbook", "onlymatch": "informonlymatch"}


@lru_cache(4_096)
def key(name: str) -> str:
    """Normalise the name of a slot or an act type: `Price_Range` becomes `pricerange`."""
    return re.sub(r"[\W_]", "", name.lower())


@lru_cache(4_096)
def usual_name(act_type: str) -> str:
    """Return an act type's key without MultiWOZ's domain: `Hotel-NoOffer` becomes `nooffer`."""
    name = key(act_type)
    return _OTHER_NAMES.get(name) or _MULTIWOZ_DOMAIN.sub("", name)


@lru_cache(4_096)
def function_of(act_type: str) -> Function:
    """Return what an act type does, going by the names that dialogue managers commonly use."""
    name = usual_name(act_type)
    found = (function for function, types in _FUNCTIONS.items() if re.fullmatch(types, name))
    return next(found, Function.OTHER)


def special(value: str) -> str | None:
    """Return which of yes, no, dontcare and none a value spells, or None."""
    return _SPECIAL.get(value.lower().replace("_", "").replace(" ", "").replace("'", ""))


def stance(item: Item) -> str | None:
    """Return `ASKED`, yes, no, dontcare or none for an item, or None if its value is ordinary."""
    if item.value is None:
        return ASKED
    spelled = special(item.value)
    return spelled if item.special or spelled == DONTCARE else None


def placeholder(slot: str, value: str = COPIED) -> str:
    """Return the token that stands for a copied value. No word of a text can look like one."""
    return f"<{slot}=1>" if value == ONE else f"<{slot}>"


@lru_cache(4_096)
def slot_of(token: str) -> str | None:
    """Return the slot of a placeholder, or None for any other token."""
    is_placeholder = len(token) > 2 and token[0] + token[-1] == "<>"
    return token[1:-1].removesuffix("=1") if is_placeholder else None


class Fact(NamedTuple):
    """An item of an act. `value` is `COPIED`, `ONE`, `ASKED` or a worded value.

    `thing` numbers the things of a turn from 0. In a comparison, the second one's facts have 1.
    """

    thing: int
    act: str
    slot: str
    op: str
    value: str

    @property
    def feature(self) -> str:
        return f"{self.slot}{self.op}{self.value}"

    @property
    def placeholder(self) -> str | None:
        return placeholder(self.slot, self.value) if self.value in (COPIED, ONE) else None


class Meaning(NamedTuple):
    """A turn's act types, facts and closing mark. Turns with one meaning share their wordings."""

    acts: tuple[str, ...]
    facts: tuple[Fact, ...]
    mark: str = "."

    @property
    def type(self) -> str:
        """`inform`, or for a turn of several acts `inform|offer`."""
        return "|".join(self.acts)

    @property
    def features(self) -> tuple[str, ...]:
        """The networks' input: the act types, and each fact's slot and value."""
        return (*self.acts, *[fact.feature for fact in self.facts])

    @property
    def topics(self) -> frozenset[str]:
        """All that a phrase may stand for here: `confirm()`, `?`, `area`, `area=none`, `*=none`."""
        return _topics(self)

    def offers_either(self, fact: Fact) -> bool:
        """Whether a fact is a yes or a no that the turn gives beside its opposite."""
        opposite = {YES: NO, NO: YES}.get(fact.value)
        return opposite is not None and fact._replace(value=opposite) in self.facts

    def things(self) -> list["Meaning"]:
        """Return a meaning for each thing of a comparison, or else only this meaning."""
        numbers = {fact.thing for fact in self.facts}
        if len(numbers) < 2:
            return [self]
        groups = (tuple(f for f in self.facts if f.thing == n) for n in sorted(numbers))
        return [self._replace(facts=facts) for facts in groups]


@lru_cache(16)  # the check asks for one meaning's topics many times in a row
def _topics(meaning: Meaning) -> frozenset[str]:
    topics = {meaning.mark, *(f"{act}()" for act in meaning.acts)}
    for fact in meaning.facts:
        topics |= {fact.slot, fact.feature}
        if fact.value in (DONTCARE, UNKNOWN):
            topics.add(f"*={fact.value}")
        if meaning.offers_either(fact):
            topics.add(EITHER)
    return frozenset(topics)
