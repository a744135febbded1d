"""What training learned of a domain, kept as `domain.json` in the model folder."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict

from sayline.nlg.meaning import ASKED, COPIED, DONTCARE, UNKNOWN, Fact, Meaning, key, special
from sayline_schemas.acts import Act, Item


class Slot(BaseModel):
    """How texts say a slot's values."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    paraphrased: tuple[str, ...] = ()


class Domain(BaseModel):
    """The slots of a domain."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    slots: dict[str, Slot]

    def delexicalise(self, acts: Sequence[Act]) -> tuple[Meaning, dict[str, list[str]]]:
        """Split a turn into its meaning and, for each slot in order, the values to copy."""
        facts = []
        values: dict[str, list[str]] = {}
        for act in acts:
            for item in act.items:
                fact = Fact(key(act.type), key(item.slot), item.op, self._blank(item))
                facts.append(fact)
                if item.value is not None and fact.value == COPIED:
                    values.setdefault(fact.slot, []).append(item.value)
        types = sorted({key(act.type) for act in acts})
        return Meaning(tuple(types), tuple(sorted(facts))), values

    def _blank(self, item: Item) -> str:
        if item.value is None:
            return ASKED
        value = special(item.value) or item.value.lower()
        slot = self.slots.get(key(item.slot), Slot())
        return value if value in (DONTCARE, UNKNOWN, *slot.paraphrased) else COPIED
