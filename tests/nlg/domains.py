"""A small domain of guest houses, written out as training would learn it."""

from sayline.nlg.knowledge.domain import ActType, Domain, Slot

YES_NO = {"yes": (), "no": ()}
SOME = {"most": {"area": 2}}
GUEST_HOUSES = Domain(
    subject="name",
    counter="count",
    slots={
        "name": Slot(values=("elm lodge",)),
        "count": Slot(values=("7",)),
        "area": Slot(label="area", names=("area",), values=("north", "harbour")),
        "price": Slot(
            label="price", names=("price",), values=("cheap", "fair"), ordinary=("fair",)
        ),
        "dogs": Slot(label="dogs", names=("dogs",), paraphrases=YES_NO),
        "parking": Slot(label="parking", names=("parking",), paraphrases=YES_NO),
        "stars": Slot(label="stars", paraphrases={"5": ("five stars",), "1": ("one star",)}),
    },
    acts={
        "inform": ActType(**SOME),
        "compare": ActType(allows=("question", "choice"), **SOME),
        "nomatch": ActType(needs=("denial",), **SOME),
        "onlymatch": ActType(needs=("exclusion",), **SOME),
        "request": ActType(needs=("question",), **SOME),
        "confirm": ActType(needs=("question",), **SOME),
        "select": ActType(needs=("question", "choice"), **SOME),
    },
    templates={
        "area={value}": "it is in the {value} area",
        "price={value}": "it has a {value} price",
        "dogs=yes": "it allows dogs",
        "dogs=no": "it does not allow dogs",
        "goodbye()": "Sleep well.",
    },
)
