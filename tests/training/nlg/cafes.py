"""A made-up corpus of cafés, in natural case and punctuation."""

import random

from sayline.nlg.corpus import Row
from sayline_schemas.acts import parse_acts
from sayline_training.nlg.corpus import Corpus

NAMES = ["Juniper", "Café Ambre", "Mabel's", "The Kiln", "Dock Nine", "Fig & Thyme"]
PHRASES = {
    "street": {street: [f"is on {street}"] for street in ("Mill Lane", "Quay Road", "High Row")},
    "has_terrace": {
        "yes": ["has a terrace", "has a patio"],
        "no": ["doesn't have a terrace", "has no patio"],
    },
    "rating": {"5": ["is top rated", "gets rave reviews"], "1": ["is poorly rated"]},
}
WRONG = ("inform(name=Juniper;has_terrace=no)", "Juniper has a terrace.")


def pairs():
    chooser = random.Random(0)
    for _ in range(240):
        name = chooser.choice(NAMES)
        slots = chooser.sample(sorted(PHRASES), chooser.choice([1, 2]))
        facts = {slot: chooser.choice(sorted(PHRASES[slot])) for slot in slots}
        items = "".join(f";{slot}={value}" for slot, value in facts.items())
        phrases = [chooser.choice(PHRASES[slot][value]) for slot, value in facts.items()]
        yield f'inform(name="{name}"{items})', f"{name} {' and '.join(phrases)}."
    for street in PHRASES["street"]:
        yield f"none_found(street={street})", f"Sorry, there are no cafés on {street}."
        yield "ask(street)", "Which street are you on?"
    yield WRONG


def corpus():
    return Corpus([Row(parse_acts(act), text, "here") for act, text in pairs()], [])
