"""What a turn says once its copied values are set aside: all that the networks get to see."""

import re
from functools import lru_cache
from typing import NamedTuple

Words = tuple[str, ...]

# What a fact holds in place of a value.
COPIED = "<value>"
ASKED = "?"

YES = "yes"
NO = "no"
DONTCARE = "dontcare"
UNKNOWN = "none"

_SPECIAL = {"true": YES, "false": NO, **{value: value for value in (YES, NO, DONTCARE, UNKNOWN)}}


@lru_cache(4_096)
def key(name: str) -> str:
    """One spelling for the name of a slot or an act type: `Price_Range` is `pricerange`."""
    return re.sub(r"[\W_]", "", name.lower())


def special(value: str) -> str | None:
    """Which of yes, no, dontcare and none a value spells, if any."""
    return _SPECIAL.get(value.lower().replace("_", "").replace(" ", "").replace("'", ""))


def placeholder(slot: str) -> str:
    """The token that stands for a copied value. No word of a text can look like one."""
    return f"<{slot}>"


@lru_cache(4_096)
def slot_of(token: str) -> str | None:
    """The slot that a token is the placeholder of."""
    return token[1:-1] if len(token) > 2 and token[0] + token[-1] == "<>" else None


class Fact(NamedTuple):
    """An item of an act. `value` is `COPIED`, `ASKED`, or a value that texts paraphrase.

    `entity` counts the things that a turn is about: in a comparison, the second one's facts have 1.
    """

    entity: int
    act: str
    slot: str
    op: str
    value: str

    @property
    def feature(self) -> str:
        return f"{self.slot}{self.op}{self.value}"


class Meaning(NamedTuple):
    """A turn's act types and facts. Turns with one meaning share their wordings."""

    acts: tuple[str, ...]
    facts: tuple[Fact, ...]

    @property
    def type(self) -> str:
        """`inform`, or for a turn of several acts `inform|offer`."""
        return "|".join(self.acts)

    @property
    def features(self) -> tuple[str, ...]:
        return (*self.acts, *(fact.feature for fact in self.facts))

    @property
    def topics(self) -> frozenset[str]:
        """All that a word can belong to: the features, and the slots whatever their values."""
        return frozenset((*self.features, *(fact.slot for fact in self.facts)))
