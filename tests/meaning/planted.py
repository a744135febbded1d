"""Wrong pairs of act and text, made from a right one. Nothing here consults the rules."""

import re

from sayline_schemas.acts import Item
from tests.meaning.reading import SPECIAL, slot_key

KINDS = ("flipped", "dropped", "swapped", "invented")
OPPOSITES = {"yes": "no", "no": "yes", "true": "false", "false": "true"}
# slot, a value, and a sentence that states it
EXTRAS = {
    "restaurant": [
        ("kidsallowed", "yes", "Children are welcome."),
        ("goodformeal", "brunch", "It is good for brunch."),
        ("food", "korean", "It serves korean food."),
        ("phone", "4155550142", "Call 4155550142."),
    ],
    "hotel": [
        ("dogsallowed", "no", "It does not allow dogs."),
        ("hasinternet", "yes", "It has internet."),
        ("acceptscreditcards", "yes", "Credit cards are accepted."),
        ("pricerange", "pricey", "It is pricey."),
    ],
    "laptop": [
        ("isforbusinesscomputing", "true", "It is for business computing."),
        ("memory", "12 gb", "It has 12 gb of memory."),
        ("batteryrating", "standard", "The battery rating is standard."),
        ("weightrange", "heavy", "It is heavy."),
    ],
    "tv": [
        ("hasusbport", "false", "It has no usb port."),
        ("hdmiport", "3", "It has 3 hdmi ports."),
        ("ecorating", "b", "Its eco rating is b."),
        ("resolution", "720p", "It shows 720p."),
    ],
    "e2e": [
        ("familyFriendly", "yes", "It is family-friendly."),
        ("area", "riverside", "It is by the riverside."),
        ("customer rating", "low", "Its customer rating is low."),
        ("priceRange", "cheap", "It is cheap."),
    ],
    "dstc2": [
        ("pricerange", "cheap", "It is cheap."),
        ("area", "west", "It is in the west of town."),
        ("food", "korean", "It serves korean food."),
    ],
}
# Values that say what they are ("thai", "cheap") can change places and still be understood,
# so only these pairs of slots, whose values look alike, are exchanged.
CONFUSABLE = [
    {"phone", "postcode"},
    {"area", "near"},
    {"name", "near"},
    {"memory", "drive"},
    {"count", "hdmiport"},
    {"batteryrating", "driverange"},
    {"dogsallowed", "hasinternet", "acceptscreditcards"},
]


def plant(domain, acts, text, random):
    """At most one (kind, acts, text) of each kind: the kinds that this pair allows."""
    makers = (_flipped, _dropped, _swapped, _invented)
    options = [list(make(domain, acts, text)) for make in makers]
    return [
        (kind, *random.choice(pairs)) for kind, pairs in zip(KINDS, options, strict=True) if pairs
    ]


def _items(acts):
    return [
        ((a, i), item)
        for a, act in enumerate(acts)
        for i, item in enumerate(act.items)
        if item.slot != "type" and item.value and act.type != "canthelp.exception"
    ]


def _with_items(acts, index, items):
    changed = acts[index].model_copy(update={"items": tuple(items)})
    return (*acts[:index], changed, *acts[index + 1 :])


def _with_value(acts, place, value):
    items = list(acts[place[0]].items)
    items[place[1]] = items[place[1]].model_copy(update={"value": value})
    return _with_items(acts, place[0], items)


def _is_choice(acts):
    return any(act.type.lstrip("?") in ("select", "suggest") for act in acts)


def _extras(domain, acts):
    held = {slot_key(item.slot) for act in acts for item in act.items}
    return [extra for extra in EXTRAS[domain] if slot_key(extra[0]) not in held]


def _flipped(domain, acts, text):
    """The act says the opposite of the text."""
    if not _is_choice(acts):
        for place, item in _items(acts):
            if item.value in OPPOSITES:
                yield _with_value(acts, place, OPPOSITES[item.value]), text


def _dropped(domain, acts, text):
    """The text loses a value, or the act gains a fact."""
    for _, item in _items(acts):
        if item.value not in SPECIAL and slot_key(item.slot) in ("name", "near", "count", "phone"):
            shorter, found = re.subn(rf"(?i)\b{re.escape(item.value)}\b ?", "", text)
            if found:
                yield acts, shorter
    if _items(acts) and not _is_choice(acts) and acts[0].type != "?compare":
        for slot, value, _ in _extras(domain, acts):
            yield _with_items(acts, 0, [*acts[0].items, Item(slot=slot, value=value)]), text


def _swapped(domain, acts, text):
    """Two slots exchange values, or two compared items do; or another slot is asked for."""
    items = _items(acts)
    for index, (here, one) in enumerate(items):
        for there, other in items[index + 1 :]:
            keys = {slot_key(one.slot), slot_key(other.slot)}
            if len(keys) == 1:
                fits = acts[0].type == "?compare" and keys != {"name"}
            else:
                alike = (one.value in SPECIAL) == (other.value in SPECIAL)
                fits = alike and any(keys <= group for group in CONFUSABLE)
            if fits and one.value != other.value:
                yield _with_value(_with_value(acts, here, other.value), there, one.value), text
    if [item.value for item in acts[0].items] == [None]:
        for slot, _, _ in _extras(domain, acts):
            yield _with_items(acts, 0, [Item(slot=slot)]), text


def _invented(domain, acts, text):
    """The text gains a fact, or the act loses one that the text states."""
    if _items(acts):
        for _, _, sentence in _extras(domain, acts):
            yield acts, f"{text} {sentence}"
    for (a, i), item in _items(acts):
        if item.value in OPPOSITES and not _is_choice(acts) and acts[a].type != "?compare":
            yield _with_items(acts, a, acts[a].items[:i] + acts[a].items[i + 1 :]), text
