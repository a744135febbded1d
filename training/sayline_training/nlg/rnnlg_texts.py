"""Acts and texts as the RNNLG benchmark sees them.

Texts are compared as lower-case tokens with one space between them, after a fixed list of words
has been rewritten. `corpus_form`, `output_form` and `readable_form` differ in the details.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice, permutations
from typing import NamedTuple

from sayline_schemas.acts import Act, Item

PLACEHOLDER = "slot_"

_SPECIAL = {"yes": "yes", "true": "yes", "no": "no", "false": "no", "none": "none"}
_SPECIAL |= {"dontcare": "dontcare", "dont_care": "dontcare"}

Signature = tuple[str, tuple[str, ...]]

_MOST_ORDERS = 720  # all those of six parts; a user's value may have dozens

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


class Frame(NamedTuple):
    """A turn. Turns with one signature differ only in literal values, and share references."""

    signature: Signature
    literals: tuple[tuple[str, str], ...]
    """Each value to be said as it is spelled, after its placeholder, in the act's order."""
    special_slots: tuple[str, ...]
    """The slot of each yes, no, dontcare and none."""

    @property
    def type(self) -> str:
        return self.signature[0]


def frame_of(acts: Sequence[Act]) -> Frame:
    """Return a turn's frame. Several acts count as one, of a joint type."""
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


def orderings(value: str) -> Iterator[str]:
    """Yield the ways to say a value: `a or b` in any order, and with `and` too."""
    parts = re.split(" and | or ", value)
    for word in (" and ", " or "):
        yield from (word.join(order) for order in islice(permutations(parts), _MOST_ORDERS))
    yield value


def replace_first(text: str, phrases: Iterable[str], token: str) -> str:
    """Put `token` for the first whole-token mention of the first phrase that the text has."""
    padded = f" {text} "
    for phrase in phrases:
        if f" {phrase} " in padded:
            return padded.replace(f" {phrase} ", f" {token} ", 1)[1:-1]
    return text


def delexicalise(
    text: str, frame: Frame, spellings: Callable[[str], Iterable[str]] = orderings
) -> str:
    """Replace each value that the text has. Longer ones go first, as one may hold another."""
    for placeholder, value in sorted(frame.literals, key=lambda pair: len(pair[1]), reverse=True):
        text = replace_first(text, spellings(value), placeholder)
    return text


def lexicalise(template: str, frame: Frame) -> str:
    """Put each slot's values in from left to right. Surplus placeholders stay."""
    for placeholder, value in frame.literals:
        template = replace_first(template, [placeholder], value)
    return template


def _join_suffixes(text: str) -> str:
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
    return {_join_suffixes(words): words for words in split} | expanded | _OTHERS


_REWRITES = _rewrites()


def corpus_form(text: str) -> str:
    """Normalise a reference. It loses a final mark that stands apart at the very end."""
    return output_form(re.sub(r" [.?!]\Z", "", text))


def output_form(text: str) -> str:
    """Normalise a system's text. It keeps its final mark, which costs it BLEU."""
    glued = text.replace(" - ", "")
    return re.sub(r"(?<!\S)\d+( \d+)+(?!\S)", lambda run: run[0].replace(" ", ""), _tokens(glued))


def readable_form(text: str) -> str:
    """Normalise a text, ignoring case, spacing, final marks, a or an, and split suffixes."""
    text = text.lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    tokens = _tokens(_join_suffixes(re.sub(r" 's\b", "'s", text)))
    return re.sub(r"(?<!\S)an(?!\S)", "a", tokens).rstrip(" .?!")


def _tokens(text: str) -> str:
    text = re.sub(r"\(?(\d{3})\)?[-.\s]?(\d{3})[-.\s]?(\d{4})", r"\1\2\3", text.lower())
    text = re.sub(r'[":<>@]', "", text).replace(";", ",").replace("/", " and ")
    text = re.sub(r"(?!(?<=\d).\d)([?.,!])", r" \1 ", text)
    words = (word.strip("'") for word in text.split())
    text = " ".join(_REWRITES.get(word, word) for word in words)
    return " ".join(text.replace(". .", ".").replace("'s", " 's").split())
