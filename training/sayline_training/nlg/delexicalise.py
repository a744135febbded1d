"""Replacing the values in training texts with placeholders.

`describe_slots` first learns which values the texts copy, and which they put in other words.
The networks never see a copied value, so they must not learn words that give one away.
`SpelledValues` and `hint_words` find such words.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, permutations, product
from typing import NamedTuple

from sayline.nlg import english
from sayline.nlg.corpus import Row
from sayline.nlg.domain import Domain, Slot
from sayline.nlg.meaning import (
    ASKED,
    COPIED,
    DONTCARE,
    NO,
    UNKNOWN,
    YES,
    Meaning,
    Words,
    key,
    slot_of,
    special,
)
from sayline_schemas.acts import Item
from sayline_training.nlg.tokenise import MARKS, Token, tokenise, without_last_marks, words_of

_LEAST_ROWS = 5
_LEAST_COPIED = 0.6
_MOST_WORDED = 12
"""A slot with more values than this is open: its values are names, addresses or the like."""
_LEAST_ROWS_OF_CONSTANT = 20
_LEAST_ROWS_OF_ONE = 15
_LEAST_OVERLAP = 0.25
_MOST_REORDERED = 4
_CLEAR_MARGIN = math.log(8)
_NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]

_LEAST_MEANT = 0.5
_FEW_VALUES = 12
_HINT_SHARE = 0.85
_HINT_PRESENCE = 0.25
_MOST_USUAL = 0.75
_LEAST_HINT_EVIDENCE = 10.0
_ANY_WORD = ""


@dataclass(frozen=True, eq=False)
class Example:
    """A row with placeholders for its copied values.

    `mark` is the mark that closed its text, if any. `doubt` says why the placeholders may be
    wrong, and is empty if they are sure.
    """

    row: Row
    meaning: Meaning
    words: Words
    mark: str = ""
    doubt: str = ""


class _Span(NamedTuple):
    """Where a text holds a value, and the suffix that it added: `moderate` + `-ly`."""

    start: int
    end: int
    suffix: Words


class _Parsed(NamedTuple):
    """A row, and each of its values to copy: the placeholder, the value, and its mentions."""

    row: Row
    tokens: list[Token]
    meaning: Meaning
    values: list[tuple[str, str, list[_Span]]]


def delexicalise(rows: Sequence[Row], domain: Domain) -> list[Example]:
    """Replace one mention of each copied value with its placeholder.

    A value may also occur as an ordinary word ("a *good* laptop with a *good* battery"), or be
    shared by two slots. Then the mention is chosen whose neighbouring words are the most usual
    for that slot. Only values with one mention and one slot count towards what is usual.
    """
    parsed = [_parse(row, domain) for row in rows]
    usual: Counter[Words] = Counter()
    for each in parsed:
        for token, value, spans in each.values:
            if len(spans) == 1 and sum(value == other for _, other, _ in each.values) == 1:
                usual.update(_neighbours(token, spans[0], each.tokens))
    return [_replace(each, usual) for each in parsed]


def describe_slots(rows: Sequence[Row]) -> dict[str, Slot]:
    """Learn which values of each slot are put in words, and which slots could be confused."""
    given: defaultdict[str, Counter[str]] = defaultdict(Counter)
    copied: Counter[tuple[str, str]] = Counter()
    for row in rows:
        for item in (item for act in row.acts for item in act.items):
            values = given[key(item.slot)]
            if item.value is not None:
                value = special(item.value) or item.value.lower()
                values[value] += 1
                copied[key(item.slot), value] += bool(_find(value, words_of(row.text)))
    slots = {
        name: _describe(values, {value: copied[name, value] for value in values})
        for name, values in sorted(given.items())
    }

    def is_copied(name: str, value: str) -> bool:
        return not special(value) and value not in slots[name].worded

    # Two slots are rivals if their values look alike, as all times do, whatever their digits.
    shapes = {
        name: Counter(re.sub(r"\d", "0", v) for v in values.elements() if is_copied(name, v))
        for name, values in given.items()
    }
    for one, other in combinations(slots, 2):
        shared = shapes[one].keys() & shapes[other].keys()
        shares = [
            sum(shapes[s][v] for v in shared) / (shapes[s].total() or 1) for s in (one, other)
        ]
        if max(shares) >= _LEAST_OVERLAP:
            for name, rival in ((one, other), (other, one)):
                slots[name] = slots[name].model_copy(
                    update={"rivals": (*slots[name].rivals, rival)}
                )
    return slots


def _describe(given: Counter[str], copied: dict[str, int]) -> Slot:
    """Describe a slot by how often each value was given, and how often the text copied it."""
    literal = sorted(value for value in given if value not in (YES, NO, DONTCARE, UNKNOWN))
    if len(given) == len(literal) == 1 and given.total() >= _LEAST_ROWS_OF_CONSTANT:
        is_noun = len(words_of(literal[0])) == 1 and copied[literal[0]] >= given.total() / 4
        if is_noun:  # "laptop" is no news in a shop for laptops
            return Slot(constant=True, worded=(literal[0],))
    seldom_copied = sum(copied[v] for v in literal) < _LEAST_COPIED * sum(given[v] for v in literal)
    worded = [
        value
        for value in literal
        if len(literal) <= _MOST_WORDED
        and copied[value] < _LEAST_COPIED * given[value]
        and (given[value] >= _LEAST_ROWS or seldom_copied)
        and not re.search(r"[;|\t\n]", value)  # these separate topics in the phrase list
    ]
    is_yes_no = given[YES] + given[NO] > sum(given[value] for value in literal) / 10
    return Slot(
        worded=(*([YES, NO] if is_yes_no else []), *worded),
        counted=given["1"] >= _LEAST_ROWS_OF_ONE and "1" not in worded,
    )


def _parse(row: Row, domain: Domain) -> _Parsed:
    tokens = tokenise(row.text)
    words = tuple(token.word for token in tokens)
    turn = domain.resolve(row.acts, lambda slot: domain.is_yes_no(slot) or english.is_yes_no(slot))
    meaning, copied = domain.delexicalise(turn)
    values = [
        (token, value, [_with_its_dot(span, value, tokens) for span in _find(value, words)])
        for token, items in copied.items()
        for value in map(_value, items)
    ]
    return _Parsed(row, tokens, meaning, values)


def _value(item: Item) -> str:
    return (item.value or "").lower()


def _with_its_dot(span: _Span, value: str, tokens: Sequence[Token]) -> _Span:
    """Extend a span over the dot of "Acme Inc.", unless a new sentence starts after it."""
    dot, *following = [token.written for token in tokens[span.end : span.end + 2]] or [""]
    if value.endswith(".") and dot == "." and following and not following[0][0].isupper():
        return span._replace(end=span.end + 1)
    return span


def _find(value: str, words: Words) -> list[_Span]:
    """Return every mention of a value, with or without a suffix."""
    spans = []
    for *head, last in _wordings(value):
        endings: dict[str, Words] = {last + suffix: (f"-{suffix}",) for suffix in ("s", "ly")}
        # After other words, the last may be cut short: "12 mill st".
        shortened = [last[:2], last[:3]] if head and last.isalpha() else []
        endings = (endings if len(last) > 2 else {}) | dict.fromkeys([last, *shortened], ())
        for end in range(len(head), len(words)):
            if words[end] in endings and list(words[end - len(head) : end]) == head:
                spans.append(_Span(end - len(head), end + 1, endings[words[end]]))
    if not spans and value in map(str, range(len(_NUMBERS))):
        return _find(_NUMBERS[int(value)], words)
    return sorted(set(spans))


@lru_cache(maxsize=10_000)
def _wordings(value: str) -> list[Words]:
    """Return a value's words, and for "a or b" its parts in every order with "and" or "or"."""
    parts = re.split(" (?:and|or) ", value)
    orders = permutations(parts) if 1 < len(parts) <= _MOST_REORDERED else ()
    texts = {value, *(joint.join(order) for order in orders for joint in (" and ", " or "))}
    return [words for words in map(words_of, texts) if words]


def _neighbours(token: str, span: _Span, tokens: Sequence[Token]) -> list[Words]:
    before = [each.word for each in tokens[max(span.start - 2, 0) : span.start]]
    after = [each.word for each in tokens[span.end : span.end + 1]]
    return [
        (token, "after", *before),
        (token, "just after", *before[-1:]),
        (token, "before", *after),
    ]


def _replace(parsed: _Parsed, usual: Counter[Words]) -> Example:
    """Choose the likeliest mention of each value, and put its placeholder there."""

    def likelihood(token: str, span: _Span) -> float:
        return sum(math.log(usual[n] + 0.5) for n in _neighbours(token, span, parsed.tokens))

    by_value = defaultdict(list)
    for number, (_, value, _) in enumerate(parsed.values):
        by_value[value].append(number)
    chosen: dict[int, _Span] = {}
    doubt = ""
    # Longest first, so that `castro` is not taken out of `inn on castro`.
    for value, numbers in sorted(by_value.items(), key=lambda entry: -len(entry[0])):
        tokens = [parsed.values[number][0] for number in numbers]
        free = [s for s in parsed.values[numbers[0]][2] if _is_clear_of(s, chosen.values())]
        options = sorted(
            (-sum(map(likelihood, tokens, spans)), spans) for spans in _assignments(tokens, free)
        )
        if options:
            chosen.update(zip(numbers, options[0][1], strict=True))
        if len({*tokens}) > 1 and options[1:] and options[1][0] - options[0][0] < _CLEAR_MARGIN:
            doubt = f'it does not show which "{value}" is {tokens[0]} and which is {tokens[-1]}'
    in_order = sorted(chosen, key=chosen.__getitem__)
    for token in {token for token, _, _ in parsed.values if len(parsed.meaning.things()) > 1}:
        # Placeholders are filled in the act's order, so another order would mix the things up.
        said = [parsed.values[n][1] for n in in_order if parsed.values[n][0] == token]
        if said != [value for each, value, _ in parsed.values if each == token]:
            doubt = "it does not give the things' values in the order of the act"
    words = tuple(token.word for token in parsed.tokens)
    for number in reversed(in_order):
        start, end, suffix = chosen[number]
        words = (*words[:start], parsed.values[number][0], *suffix, *words[end:])
    text = without_last_marks(words)
    closing = words[len(text) :]
    mark = "?" if "?" in closing else "." if "." in closing else ""
    return Example(parsed.row, parsed.meaning, tuple(_single_marks(text)), mark, doubt)


def _assignments(tokens: Sequence[str], spans: Sequence[_Span]) -> Iterator[tuple[_Span, ...]]:
    """Yield the ways to give each placeholder of one value a mention of its own."""
    assign = permutations if len({*tokens}) > 1 else combinations
    return iter(assign(spans[: _MOST_REORDERED + 2], len(tokens)))


def _is_clear_of(span: _Span, others: Iterable[_Span]) -> bool:
    return all(other.end <= span.start or span.end <= other.start for other in others)


def _single_marks(words: Words) -> Iterator[str]:
    """Keep only the first mark of each run of marks, and none at the start of the text."""
    pairs = zip((".", *words), words, strict=False)
    return (word for before, word in pairs if not (before in MARKS and word in MARKS))


class SpelledValues:
    """Finds a value or a number that is still in a text after it was delexicalised."""

    def __init__(self, examples: Sequence[Example], domain: Domain) -> None:
        given = [_copied(example, domain) for example in examples]
        values = {words_of(value) for some in given for _, value in some} - {()}
        self._lengths = sorted({len(value) for value in values})
        self._values = values
        meant = Counter(words_of(value) for some in given for _, value in some)
        # A question may list its possible answers, so it does not make a word ordinary.
        told = (e for e in examples if all(fact.value != ASKED for fact in e.meaning.facts))
        written = Counter(value for example in told for value in self._found(example.words))
        # A value such as "good" is mostly an ordinary word, unless it holds a digit.
        self._values = {
            value
            for value in values
            if meant[value] >= _LEAST_MEANT * (meant[value] + written[value])
        }

    def first_in(self, example: Example) -> str | None:
        worded = {word for fact in example.meaning.facts for word in words_of(fact.value)}
        numbers = ((w,) for w in example.words if not slot_of(w) and any(map(str.isdigit, w)))
        found = (*self._found(example.words), *numbers)
        return next((" ".join(value) for value in found if not worded.issuperset(value)), None)

    def _found(self, words: Words) -> Iterator[Words]:
        runs = (words[at : at + n] for n in self._lengths for at in range(len(words) - n + 1))
        return (run for run in runs if run in self._values)


def _copied(example: Example, domain: Domain) -> set[tuple[str, str]]:
    items = (item for act in example.row.acts for item in act.items)
    pairs = {(key(item.slot), item.value.lower()) for item in items if item.value}
    return {(s, v) for s, v in pairs if not special(v) and v not in domain.slot(s).worded}


def hint_words(examples: Sequence[Example], domain: Domain) -> set[str]:
    """Return the words that go with one of a slot's few values, as "river" with riverside."""
    given = [_copied(example, domain) for example in examples]
    variety = Counter(slot for slot, _ in set().union(*given))
    texts: Counter[str] = Counter()
    slots: Counter[tuple[str, str]] = Counter()
    values: Counter[tuple[str, tuple[str, str]]] = Counter()
    for example, pairs in zip(examples, given, strict=True):
        words = {_ANY_WORD, *(word for word in example.words if word.isalpha())}
        texts.update(words)
        slots.update(product(words, {slot for slot, _ in pairs}))
        facts = Counter(fact.slot for fact in example.meaning.facts if fact.value == COPIED)
        alone = [(s, value) for s, value in pairs if facts[s] == 1 and variety[s] <= _FEW_VALUES]
        values.update(product(words, alone))

    def is_hint(word: str, pair: tuple[str, str]) -> bool:
        hits, tries = values[word, pair], slots[word, pair[0]]
        usual = values[_ANY_WORD, pair] / slots[_ANY_WORD, pair[0]]
        is_bound = hits >= max(_HINT_SHARE * tries, _HINT_PRESENCE * texts[word])
        evidence = hits * math.log(hits / tries / usual)
        return is_bound and usual <= _MOST_USUAL and evidence >= _LEAST_HINT_EVIDENCE

    needed = {word for slot in domain.slots.values() for v in slot.worded for word in words_of(v)}
    return {word for word, pair in values if is_hint(word, pair)} - needed
