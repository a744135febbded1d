"""Seeded acts for the RNNLG domains, mostly combinations of slots that training never saw."""

import json
from collections import defaultdict
from random import Random

from sayline_schemas.acts import Act, Item, parse_acts
from tests.meaning.reading import SPECIAL, slot_key

FRAME = ("name", "count", "type")  # kept as a training act of the type has them
FEW_COMBINATIONS = 0.15  # damps the share of the types that training all but exhausts
TRIES = 20


def training_acts(domain, data):
    lines = (data / "rnnlg" / domain / "train.json").read_text(encoding="utf-8").splitlines()
    rows = json.loads("".join(line for line in lines if not line.startswith("#")))
    return [parse_acts(row[0])[0] for row in rows]


def signature(act):
    """The act's type and items, without their order and their literal values."""
    items = [
        (slot_key(item.slot), SPECIAL.get(item.value, "_") if item.value else "?")
        for item in act.items
    ]
    return act.type, tuple(sorted(items))


def random_acts(domain, data, count, seed):
    """`count` turns of one act each."""
    random = Random(seed)
    acts = training_acts(domain, data)
    seen = {signature(act) for act in acts}
    values = defaultdict(lambda: defaultdict(list))  # by act type and slot, with their repeats
    longest = defaultdict(int)
    for act in acts:
        longest[act.type] = max(longest[act.type], len(_facts(act)))
        for item in act.items:
            if _is_single(item):
                values[act.type][item.slot].append(item.value)
    weights = [1 if _is_combined(act) else FEW_COMBINATIONS for act in acts]
    turns = []
    for model in random.choices(acts, weights, k=count):
        for _ in range(TRIES):
            act = _vary(model, values[model.type], longest[model.type], random)
            if signature(act) not in seen:
                break
        turns.append((act,))
    return turns


def _facts(act):
    return [item for item in act.items if item.slot not in FRAME]


def _is_single(item):
    """Leaves out lists of options, and the bare slots that a few statements hold."""
    return item.value is not None and " or " not in item.value


def _is_combined(act):
    return bool(_facts(act)) and act.type not in ("?request", "?select", "suggest")


def _vary(model, values, longest, random):
    slots = [slot for slot in values if slot not in FRAME]
    if model.type == "?request" or not _facts(model):
        return model
    if model.type in ("?select", "suggest"):
        slot = random.choice(slots)
        options = sorted(set(values[slot]))
        if len(options) < 2:
            return model
        size = min(len(options), max(2, len(model.items)))
        pairs = [(slot, value) for value in random.sample(options, size)]
    elif model.type == "?compare":
        chosen = random.sample(slots, random.randint(1, 3))
        pairs = []
        for name in random.sample(sorted(set(values["name"])), 2):
            pairs += [("name", name), *((slot, random.choice(values[slot])) for slot in chosen)]
    else:
        frame = dict.fromkeys(item.slot for item in model.items if item.slot in FRAME)
        if model.type in ("inform", "recommend"):
            frame = {"name": None} | frame
        size = random.randint(2 if model.type == "inform_all" else 1, longest + 1)
        chosen = random.sample(slots, min(size, len(slots)))
        pairs = [(slot, random.choice(values[slot])) for slot in [*frame, *chosen]]
    items = (Item(slot=slot, value=value, special=value in SPECIAL) for slot, value in pairs)
    return Act(type=model.type, items=tuple(items))
