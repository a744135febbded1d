"""The owner's rows as a model. No row is dropped, and its case and marks are kept.

A value that the row's text holds is a blank, which any value can fill. A value that the text
puts in its own words is fixed: the row serves only turns that have that very value.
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
# Scripts from Thai on mostly put no spaces between words, so their letters bound no value.
_LETTER = r"[^\W\u0e00-\u1dff\u2e80-\uffff]"
_APOSTROPHE = "['\N{RIGHT SINGLE QUOTATION MARK}]"
_MOST_COVERS = 200
"""The search for the fewest rows keeps this many partial answers, so its time is bounded."""

_Places = frozenset[tuple[int, int]]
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

    `samples` has each blank that a sample made: its name, the value, and the value as written.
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
    """Add the sample values that the text holds, longest first, where there is no doubt.

    A value that two items share cannot show which goes where. One that the text has twice may be
    an ordinary word or number the second time, unless it is a name. Both stay fixed, and so
    does 0, whose words seldom suit another number.
    """
    samples = {at: i.value for at, i in enumerate(items) if i.value and not names[at]}
    shared = Counter(value.casefold() for value in samples.values())
    taken = list(mentions)
    for at, value in sorted(samples.items(), key=lambda sample: -len(sample[1])):
        pattern = rf"(?<!{_LETTER})(?<!\d[.,:]){_however_typed(value)}(?!{_LETTER})(?![.,:]\d)"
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


def _however_typed(value: str) -> str:
    """A pattern for a value with any kind of space or apostrophe, and accents joined or apart."""
    forms = {re.escape(normalize(form, " ".join(value.split()))) for form in ("NFC", "NFD")}
    either = "|".join(sorted(forms)).replace("\\ ", r"\s+")
    return f"(?:{re.sub(_APOSTROPHE, _APOSTROPHE, either)})"


class _Match(NamedTuple):
    """A row that says some of a turn: what it says, how closely it fits, and its words."""

    said: _Places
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
        """The rows for exactly these facts, if there are any."""
        whole = frozenset(_places(acts))
        drafts = self._wordings(acts).get(whole)
        return self._part(acts, whole, drafts) if drafts else None

    def cover(self, acts: Sequence[Act]) -> tuple[list[Part], list[Act]]:
        """Say as much as the rows can in as few parts as can be. Return them, and what is left."""
        wordings = self._wordings(acts)
        chosen = _fewest(list(wordings))
        said = frozenset().union(*chosen)
        parts = [self._part(acts, places, wordings[places]) for places in chosen]
        return parts, _acts_at(acts, frozenset(_places(acts)) - said)

    def _part(self, acts: Sequence[Act], places: _Places, drafts: list[Draft]) -> Part:
        return Part(tuple(_acts_at(acts, places)), drafts, self._origin, self._in_english)

    def _wordings(self, acts: Sequence[Act]) -> dict[_Places, list[Draft]]:
        """For each set of places that some row says, the rows that fit it most closely."""
        found = defaultdict(list)
        for act_type in dict.fromkeys(key(act.type) for act in acts):
            for example in self._by_type.get(act_type, ()):
                for match in self._matches(example, acts):
                    found[match.said].append(match)
        closest = {said: max(match.fit for match in some) for said, some in found.items()}
        return {s: [m.draft for m in some if m.fit == closest[s]] for s, some in found.items()}

    def _matches(self, example: Example, acts: Sequence[Act]) -> Iterator[_Match]:
        """Try a row from each act of its first type. Its other acts take the first that fits."""
        for start in (n for n, act in enumerate(acts) if key(act.type) == example.acts[0][0]):
            said: set[tuple[int, int]] = set()
            values: dict[str, Item] = {}
            for position, (act_type, patterns) in enumerate(example.acts):
                used = {number for number, _ in said}
                options = (
                    (number, self._fit(patterns, acts[number], values))
                    for number in (self._companions(acts, used) if position else [start])
                    if key(acts[number].type) == act_type
                )
                number, places = next((o for o in options if o[1]), (0, []))
                if not places:
                    break
                said.update((number, place) for place in places)
            else:
                if match := self._match(example, frozenset(said), values):
                    yield match

    def _companions(self, acts: Sequence[Act], used: set[int]) -> Iterator[int]:
        """The acts that a row may say with those `used`: of the same thing, or naming another."""
        named = [names_a_thing(act, self._domain) for act in acts]
        things = [max(count, 1) for count in accumulate(named)]
        for number in range(len(acts)):
            goes = any(things[n] == things[number] or named[n] & named[number] for n in used)
            if goes and number not in used:
                yield number

    def _fit(self, patterns: Sequence[_Pattern], act: Act, values: dict[str, Item]) -> list[int]:
        """The places of the items that the patterns say, if they may be said without the rest."""
        if not patterns:
            return [] if act.items else [0]
        places: list[int] = []
        bound = dict(values)
        for pattern in patterns:
            free = (at for at, i in enumerate(act.items) if at not in places and pattern.fits(i))
            if (place := next(free, None)) is None:
                return []
            item = act.items[place]
            if pattern.blank and bound.setdefault(pattern.blank, item).value != item.value:
                return []
            places.append(place)
        if len(places) < len(act.items) and not is_separable(act, self._domain):
            return []
        if _owners(act.items, self._domain) != _owners(
            [act.items[p] for p in places], self._domain
        ):
            return []
        values |= bound
        return places

    def _match(self, example: Example, said: _Places, values: dict[str, Item]) -> _Match | None:
        """A row fits more closely for each fixed value, and where it agrees on what is 1.

        Then it fits better for each sample that is the turn's own value, since its other words may
        depend on them: "We are closed, so call tomorrow."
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


def _owners(items: Sequence[Item], domain: Domain) -> set[tuple[int, int]]:
    """Which thing each item belongs to, in a list that names several. Otherwise nothing."""
    owners, names = set(), 0
    for item in items:
        names += key(item.slot) == domain.subject
        owners.add((id(item), max(names, 1)))
    return owners if names > 1 else set()


def _places(acts: Sequence[Act]) -> Iterator[tuple[int, int]]:
    """An act with no items has one place, for its type."""
    return ((n, at) for n, act in enumerate(acts) for at in range(max(len(act.items), 1)))


def _acts_at(acts: Sequence[Act], places: _Places) -> list[Act]:
    numbers = sorted({number for number, _ in places})
    return [
        with_items(acts[n], [item for at, item in enumerate(acts[n].items) if (n, at) in places])
        for n in numbers
    ]


def _fewest(
    sets: Sequence[_Places],
) -> tuple[_Places, ...]:
    """The fewest sets that cover all that any covers and, of those, the ones that repeat least."""
    whole = frozenset().union(*sets)
    covers: list[tuple[_Places, ...]] = [()]
    while whole.difference(*covers[0]):
        grown = []
        for cover in covers:
            first = min(whole.difference(*cover))
            grown += [(*cover, each) for each in sets if first in each]
        grown.sort(key=lambda cover: (len(whole.difference(*cover)), sum(map(len, cover))))
        covers = grown[: max(_MOST_COVERS // len(grown[0]), 1)]
    return covers[0]
