"""A turn as the benchmark sees it."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sayline_schemas.acts import Act, Item

PLACEHOLDER = "slot_"

_SPECIAL = {"yes": "yes", "true": "yes", "no": "no", "false": "no", "none": "none"}
_SPECIAL |= {"dontcare": "dontcare", "dont_care": "dontcare"}

Signature = tuple[str, tuple[str, ...]]


class Frame(NamedTuple):
    """Rows with one signature share their references: they differ in literal values alone."""

    signature: Signature
    literals: tuple[tuple[str, str], ...]
    """Each value to be said as it is spelled, after its placeholder, in the act's order."""
    special_slots: tuple[str, ...]
    """The slot of each yes, no, dontcare and none."""

    @property
    def type(self) -> str:
        return self.signature[0]


def frame_of(acts: Sequence[Act]) -> Frame:
    """Several acts count as one, of a joint type."""
    items = [item for act in acts for item in act.items]
    valued = [(_slot(item), item.value) for item in items if item.value is not None]
    return Frame(
        ("|".join(act.type for act in acts), tuple(sorted(map(_blanked, items)))),
        tuple((PLACEHOLDER + slot, value) for slot, value in valued if value not in _SPECIAL),
        tuple(slot for slot, value in valued if value in _SPECIAL),
    )


def _slot(item: Item) -> str:
    return re.sub(r"[\W_]", "", item.slot.lower())


def _blanked(item: Item) -> str:
    if item.value is None:
        return _slot(item)
    return _slot(item) + item.op + _SPECIAL.get(item.value, "")
