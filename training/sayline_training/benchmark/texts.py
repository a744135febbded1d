"""The benchmark's fixed list of words that it writes another way."""

import re

_PLURALS = (
    "accessory area breakfast business card child computer constraint dimension dinner drive "
    "driver factor family hotel hour inch include kid laptop location lunch machine meal place "
    "policy port price range rating requirement restaurant restriction specification television "
    "use venue"
)
_ADVERBS = (
    "actual certain cheap definite expensive extreme moderate most nice sure total true typical"
)
_CONTRACTED = (
    "it's that's there's what's there're they're you're i'm i'd you'd i've we've you'll "
    "aren't couldn't didn't doesn't don't isn't wasn't weren't"
)
_ENDINGS = {"'s": "is", "'re": "are", "'m": "am", "'d": "would", "'ve": "have", "'ll": "will"}
_ENDINGS |= {"n't": "not"}
_OTHERS = {
    "won't": "will not",
    "can't": "cannot",
    "cheaper": "cheap -er",
    "batterylife": "battery life",
    "batteryrating": "battery rating",
    "driverange": "drive range",
    "ecorating": "eco rating",
    "harddrive": "hard drive",
    "kidfriendly": "kid friendly",
    "pricerange": "price range",
    "weightrange": "weight range",
    "st": "street",
    "ave": "avenue",
    "teh": "the",
    "upmarket": "expensive",
    "inpricey": "cheap",
    "#": "number",
    "&": "and",
}
_SPELLINGS = (
    (r"\bchild -s\b", "children"),
    (r"\btrue -ly\b", "truly"),
    (r"(?<=[^aeiou\W])y -s\b", "ies"),
    (r"([sxz]|[cs]h) -s\b", r"\1es"),
    (r"(?<=\w) -(s|ly|er)\b", r"\1"),
)


def join_suffixes(text: str) -> str:
    """Spell `family -s` as `families`."""
    if " -" in text:
        for split, joined in _SPELLINGS:
            text = re.sub(split, joined, text)
    return text


def _rewrites() -> dict[str, str]:
    split = [f"{stem} -s" for stem in _PLURALS.split()]
    split += [f"{stem} -ly" for stem in _ADVERBS.split()]
    expanded = {
        word: f"{word.removesuffix(ending)} {full}"
        for word in _CONTRACTED.split()
        for ending, full in _ENDINGS.items()
        if word.endswith(ending)
    }
    return {join_suffixes(words): words for words in split} | expanded | _OTHERS


REWRITES = _rewrites()
