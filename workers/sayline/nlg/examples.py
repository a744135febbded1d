"""Say a turn with rows of acts and texts. No row is dropped, and its case and marks are kept.

A value that the row's text holds is a blank, which any value can fill. A value that the text puts
in its own words is fixed: the row serves only turns that have that same value.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate
from typing import NamedTuple
from unicodedata import normalize

from sayline.nlg import english
from sayline.nlg.compose import Origin, Part, is_separable, merge, names_a_thing, with_items
from sayline.nlg.corpus import Row
from sayline.nlg.domain import Domain
from sayline.nlg.meaning import ASKED, NO, YES, key, special, stance
from sayline.nlg.realise import Draft
from sayline_schemas.acts import Act, Item
from sayline_schemas.errors import InputError

_BRACES = re.compile(r"\{\s*(\w[\w .-]*?)\s*\}")
# A value may not touch a letter, except in scripts such as Thai and Chinese, which use no spaces.
_LETTER = r"[^\W\u0e00-\u1dff\u2e80-\uffff]"
_APOSTROPHE = "['\N{RIGHT SINGLE QUOTATION MARK}]"
_MAX_COVERS = 200
"""The search for the fewest rows keeps this many partial answers, so its time is bounded."""

_Positions = frozenset[tuple[int, int]]
"""Items of a turn, each as the number of its act and its number in the act."""


class _Pattern(NamedTuple):
    """An item of a row. It has a `fixed` value, or is a `blank` with that name."""

    slot: str
    op: str
    fixed: str | None
    special: bool = False
    blank: str | None = None

    def fits(self, item: Item) -> bool:
        if (key(item.slot), item.op) != (self.slot, self.op):
            return False
        if self.fixed is None:
            return stance(item) is None
        return self.fixed == _spelling(item) and (not self.special or stance(item) is not None)


@dataclass(frozen=True)
class Example:
    """A row: its acts as patterns, and its text cut at the blanks.

    `samples` has each blank that was made from a sample value: the blank's name, the value in the
    act, and the value as the text writes it.
    """

    acts: tuple[tuple[str, tuple[_Pattern, ...]], ...]
    text: tuple[str, ...]
    blanks: tuple[str, ...]
    samples: tuple[tuple[str, str, str], ...]

    @property
    def ones(self) -> set[str]:
        """The blanks whose sample is 1."""
        return {name for name, value, _ in self.samples if value == "1"}

    @classmethod
    def read(cls, row: Row) -> "Example":
        acts = merge(row.acts)
        items = [item for act in acts for item in act.items]
        text = row.text.strip()
        try:
            names, mentions = _named_blanks(items, text)
        except InputError as error:
            raise InputError(f"{row.location}: {error}") from None
        _find_samples(items, text, names, mentions)
        edges = [0, *(edge for span in sorted(mentions) for edge in span), len(text)]
        patterns = iter(map(_pattern, items, names))
        written = {name: text[start:end] for (start, end), name in mentions.items()}
        sampled = ((n, i.value or "") for n, i in zip(names, items, strict=True) if n)
        return cls(
            tuple((key(act.type), tuple(next(patterns) for _ in act.items)) for act in acts),
            tuple(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)),
            tuple(mentions[span] for span in sorted(mentions)),
            tuple((name, value, written[name]) for name, value in sampled if name[0] == "#"),
        )


def _pattern(item: Item, blank: str | None) -> _Pattern:
    if blank:
        return _Pattern(key(item.slot), item.op, None, blank=blank)
    return _Pattern(key(item.slot), item.op, _spelling(item), stance(item) is not None)


def _spelling(item: Item) -> str:
    return ASKED if item.value is None else special(item.value) or item.value.casefold()


_Mentions = dict[tuple[int, int], str]


def _named_blanks(items: Sequence[Item], text: str) -> tuple[list[str | None], _Mentions]:
    """Tie each `{name}` of a text to the item with that value, or else to the slot of that name."""
    mentions = {found.span(): key(found[1]) for found in _BRACES.finditer(text)}
    given = [_BRACES.fullmatch(item.value or "") for item in items]
    names = [key(found[1]) if found else None for found in given]
    for name in mentions.values():
        slots = [at for at, item in enumerate(items) if key(item.slot) == name and not names[at]]
        if name not in names and len(slots) != 1:
            raise InputError(f"the text has {{{name}}}; give one item of the act that value")
        if name not in names:
            names[slots[0]] = name
    if unsaid := [name for name in names if name and name not in mentions.values()]:
        raise InputError(f"the act has {{{unsaid[0]}}}, but the text does not; add it to the text")
    return names, mentions


def _find_samples(
    items: Sequence[Item], text: str, names: list[str | None], mentions: _Mentions
) -> None:
    """Make a blank of each sample value that the text clearly holds, longest first.

    The blanks are added to `names` and `mentions`. Three kinds of value stay fixed. One that two
    items share does not show which item goes where. One that the text has twice may be an ordinary
    word or number the second time, unless it is a name. And the words for 0 seldom suit another
    number.
    """
    samples = {at: i.value for at, i in enumerate(items) if i.value and not names[at]}
    shared = Counter(value.casefold() for value in samples.values())
    taken = list(mentions)
    for at, value in sorted(samples.items(), key=lambda sample: -len(sample[1])):
        pattern = rf"(?<!{_LETTER})(?<!\d[.,:]){_value_pattern(value)}(?!{_LETTER})(?![.,:]\d)"
        found = [
            match
            for match in re.finditer(pattern, text, re.IGNORECASE)
            if all(match.end() <= start or end <= match.start() for start, end in taken)
        ]
        spans = [m.span() for m in found if m[0] == value] or [m.span() for m in found]
        taken += spans
        is_clear = len(spans) == 1 or (spans and len(value) > 2 and value != value.lower())
        if is_clear and shared[value.casefold()] == 1 and not special(value) and value != "0":
            names[at] = f"#{at}"
            mentions |= dict.fromkeys(spans, f"#{at}")


def _value_pattern(value: str) -> str:
    """Return a regex for a value with any kind of space, apostrophe or accent encoding."""
    forms = {re.escape(normalize(form, " ".join(value.split()))) for form in ("NFC", "NFD")}
    either = "|".join(sorted(forms)).replace("\\ ", r"\s+")
    return f"(?:{re.sub(_APOSTROPHE, _APOSTROPHE, either)})"


class _Match(NamedTuple):
    """A row that says some of a turn: which items, how closely it fits, and its draft."""

    said: _Positions
    fit: tuple[int, ...]
    draft: Draft


class Examples:
    """Rows, and the search for the fewest of them that say a turn."""

    def __init__(self, rows: Sequence[Row], origin: Origin, domain: Domain) -> None:
        self._origin = origin
        self._domain = domain
        self._in_english = english.is_english([row.text for row in rows])
        self._by_type: defaultdict[str, list[Example]] = defaultdict(list)
        self.yes_no_slots: set[str] = set()
        for example in dict.fromkeys(map(Example.read, rows)):
            self._by_type[example.acts[0][0]].append(example)
            patterns = (pattern for _, patterns in example.acts for pattern in patterns)
            self.yes_no_slots.update(p.slot for p in patterns if p.fixed in (YES, NO))

    def exactly(self, acts: Sequence[Act]) -> Part | None:
        """Return the rows that say exactly these acts, as one part, or None."""
        if not self._by_type:
            return None
        whole = frozenset(_positions(acts))
        drafts = self._wordings(acts).get(whole)
        return self._part(acts, whole, drafts) if drafts else None

    def cover(self, acts: Sequence[Act]) -> tuple[list[Part], list[Act]]:
        """Say as much as the rows can, in the fewest parts. Return them and the acts left."""
        if not self._by_type or not (wordings := self._wordings(acts)):
            return [], list(acts)
        chosen = _smallest_cover(list(wordings))
        said = frozenset().union(*chosen)
        parts = [self._part(acts, positions, wordings[positions]) for positions in chosen]
        return parts, _acts_at(acts, frozenset(_positions(acts)) - said)

    def _part(self, acts: Sequence[Act], positions: _Positions, drafts: list[Draft]) -> Part:
        return Part(tuple(_acts_at(acts, positions)), drafts, self._origin, self._in_english)

    def _wordings(self, acts: Sequence[Act]) -> dict[_Positions, list[Draft]]:
        """Map each set of items that some row says to the drafts that fit it best."""
        found = defaultdict(list)
        for act_type in dict.fromkeys(key(act.type) for act in acts):
            for example in self._by_type.get(act_type, ()):
                for match in self._matches(example, acts):
                    found[match.said].append(match)
        closest = {said: max(match.fit for match in some) for said, some in found.items()}
        return {s: [m.draft for m in some if m.fit == closest[s]] for s, some in found.items()}

    def _matches(self, example: Example, acts: Sequence[Act]) -> Iterator[_Match]:
        """Yield the ways in which a row fits a turn.

        The row's first act is tried on each act of that type. Each of its other acts takes the
        first act that fits.
        """
        for start in (n for n, act in enumerate(acts) if key(act.type) == example.acts[0][0]):
            said: set[tuple[int, int]] = set()
            values: dict[str, Item] = {}
            for nth, (act_type, patterns) in enumerate(example.acts):
                used = {number for number, _ in said}
                options = (
                    (number, self._fit(patterns, acts[number], values))
                    for number in (self._companions(acts, used) if nth else [start])
                    if key(acts[number].type) == act_type
                )
                number, positions = next((o for o in options if o[1]), (0, []))
                if not positions:
                    break
                said.update((number, index) for index in positions)
            else:
                if match := self._match(example, frozenset(said), values):
                    yield match

    def _companions(self, acts: Sequence[Act], used: set[int]) -> Iterator[int]:
        """Yield the acts that may share a row with those `used`.

        Such an act is about the same thing, or both acts name a thing.
        """
        named = [names_a_thing(act, self._domain) for act in acts]
        things = [max(count, 1) for count in accumulate(named)]
        for number in range(len(acts)):
            goes = any(things[n] == things[number] or named[n] & named[number] for n in used)
            if goes and number not in used:
                yield number

    def _fit(self, patterns: Sequence[_Pattern], act: Act, values: dict[str, Item]) -> list[int]:
        """Return the indexes of the items that the patterns say, and add their blanks to `values`.

        Return no indexes if a pattern fits no item, or if the items may not be said without the
        rest.
        """
        if not patterns:
            return [] if act.items else [0]
        positions: list[int] = []
        bound = dict(values)
        for pattern in patterns:
            free = (at for at, i in enumerate(act.items) if at not in positions and pattern.fits(i))
            if (index := next(free, None)) is None:
                return []
            item = act.items[index]
            if pattern.blank and bound.setdefault(pattern.blank, item).value != item.value:
                return []
            positions.append(index)
        if len(positions) < len(act.items) and not is_separable(act, self._domain):
            return []
        if _thing_numbers(act.items, self._domain) != _thing_numbers(
            [act.items[p] for p in positions], self._domain
        ):
            return []
        values |= bound
        return positions

    def _match(self, example: Example, said: _Positions, values: dict[str, Item]) -> _Match | None:
        """Score how closely a row fits. Return None if it says "1 ticket" of another number.

        Rows are compared by their number of fixed values, then by agreeing on which values are 1,
        then by the samples that equal the turn's values. A row's other words may depend on its
        sample: "We are closed, so call tomorrow."
        """
        ones = {name for name, item in values.items() if item.value == "1"}
        for at, name in enumerate(example.blanks):
            is_counted = self._in_english and english.counts(*example.text[at : at + 2])
            if is_counted and name in example.ones - ones:
                return None
        alike = [(n, written) for n, value, written in example.samples if values[n].value == value]
        for name, written in alike:
            if written != values[name].value:
                values[name] = values[name].model_copy(update={"value": written})
        fixed = sum(p.fixed is not None for _, patterns in example.acts for p in patterns)
        draft = Draft(example.text, [values[name] for name in example.blanks])
        return _Match(said, (fixed, -len(ones ^ example.ones), len(alike)), draft)


def _thing_numbers(items: Sequence[Item], domain: Domain) -> set[tuple[int, int]]:
    """Pair each item's id with its thing's number. The set is empty unless several are named."""
    numbers, names = set(), 0
    for item in items:
        names += key(item.slot) == domain.subject
        numbers.add((id(item), max(names, 1)))
    return numbers if names > 1 else set()


def _positions(acts: Sequence[Act]) -> Iterator[tuple[int, int]]:
    """Yield the position of each item. An act with no items has one position, for its type."""
    return ((n, at) for n, act in enumerate(acts) for at in range(max(len(act.items), 1)))


def _acts_at(acts: Sequence[Act], positions: _Positions) -> list[Act]:
    numbers = sorted({number for number, _ in positions})
    return [
        with_items(acts[n], [item for at, item in enumerate(acts[n].items) if (n, at) in positions])
        for n in numbers
    ]


def _smallest_cover(sets: Sequence[_Positions]) -> tuple[_Positions, ...]:
    """Return the fewest sets that cover the union of all, with the least overlap."""
    whole = frozenset().union(*sets)
    covers: list[tuple[_Positions, ...]] = [()]
    while whole.difference(*covers[0]):
        grown = []
        for cover in covers:
            first = min(whole.difference(*cover))
            grown += [(*cover, each) for each in sets if first in each]
        grown.sort(key=lambda cover: (len(whole.difference(*cover)), sum(map(len, cover))))
        covers = grown[: max(_MAX_COVERS // len(grown[0]), 1)]
    return covers[0]
