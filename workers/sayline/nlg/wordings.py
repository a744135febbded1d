"""List every wording that callers could hear, as rows for the owner to edit and give back."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from sayline.nlg.corpus import Row
from sayline.nlg.examples import Example
from sayline.nlg.generator import Generator
from sayline_schemas.acts import Act, format_acts

HEADER = ("act", "text", "source", "turns", "check")

_ARTICLE = re.compile(r"\b(an?|the) $", re.IGNORECASE)


@dataclass
class Wording:
    """A text with one turn's values as samples, and how many turns could get this wording."""

    act: str
    text: str
    origins: tuple[str, ...]
    turns: int = 0

    def cells(self) -> tuple[str, str, str, int, str]:
        flag = "PLAIN" if "plain" in self.origins else ""
        return self.act, self.text, " + ".join(self.origins), self.turns, flag


def list_wordings(generator: Generator, turns: Iterable[tuple[Act, ...]]) -> list[Wording]:
    """Return the wordings of some turns, most frequent first. One row stands for all values."""
    wordings: dict[object, Wording] = {}
    for turn, count in Counter(turns).most_common():
        act = format_acts(turn)
        for utterance in generator.alternatives(turn):
            origins = tuple(dict.fromkeys(utterance.origins))
            shape = _shape(Example.read(Row(turn, utterance.text, act)))
            wordings.setdefault(shape, Wording(act, utterance.text, origins)).turns += count
    return sorted(wordings.values(), key=lambda wording: -wording.turns)


def _shape(example: Example) -> object:
    """Return a key that is equal for rows that differ only in their sample values."""
    items = [(act, pattern) for act, patterns in example.acts for pattern in patterns]
    slots = {pattern.blank: pattern.slot for _, pattern in items}
    return (
        frozenset(act for act, _ in example.acts),
        frozenset((act, p.slot, p.op, p.fixed, p.blank in example.ones) for act, p in items),
        tuple(_ARTICLE.sub("", piece) for piece in example.text),  # articles follow the value
        tuple(slots[blank] for blank in example.blanks),
    )
