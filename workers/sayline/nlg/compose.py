"""Say a turn in parts: where it may be split, and in which order the parts are said.

A split is safe only where the facts are independent. "No buses to York on Sunday" does not mean "No
buses to York. No buses on Sunday."
"""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from sayline.nlg import english
from sayline.nlg.domain import Domain
from sayline.nlg.meaning import SEPARABLE, UNKNOWN, Function, function_of, key, stance
from sayline.nlg.realise import Draft
from sayline_schemas.acts import Act, Item

Origin = Literal["owner", "examples", "networks", "plain"]
"""Who worded a part: `--templates`, the rows of the model, its networks, or the slots' names."""

_COUNTS = ("count", "choice")
_QUESTION_MARKS = ("?", "？", "؟")
_OPENING_RANKS = {Function.FAILURE: 0, Function.COUNT: 1}
_MIDDLE, _LAST = 2, 3
# The last clause or sentence, where it asks: ", is that right?"
_CLOSING_QUESTION = re.compile(r"(?<![.,，。])(?:[.,，。]) ?[^.,，。]*[?？؟]\s*$")


class Part(NamedTuple):
    """Some of a turn's items, and the drafts that say them, best first."""

    acts: tuple[Act, ...]
    drafts: Sequence[Draft]
    origin: Origin
    in_english: bool = True


def with_items(act: Act, items: Sequence[Item]) -> Act:
    return act.model_copy(update={"items": tuple(items)})


def merge(acts: Sequence[Act]) -> list[Act]:
    """Join neighbouring acts that make one thought: `select(a=x)|select(a=y)`."""
    merged = [acts[0]]
    for act in acts[1:]:
        if joint_type := _joint_type(merged[-1], act):
            items = merged[-1].items + act.items
            merged[-1] = act.model_copy(update={"type": joint_type, "items": items})
        else:
            merged.append(act)
    return merged


def _joint_type(first: Act, second: Act) -> str | None:
    """Return the type of the act that two acts merge into, or None if they stay apart."""
    former, latter = ({key(item.slot) for item in act.items} for act in (first, second))
    function = function_of(first.type)
    if not (former and latter):
        return None
    if key(second.type).endswith("exception"):  # said apart, the denial before it would be false
        is_denial = function == Function.FAILURE or key(first.type) == "informonlymatch"
        return "inform_only_match" if is_denial else None
    if key(first.type) != key(second.type):
        return None
    if function == Function.CHOICE:
        return first.type if former == latter else None
    # The facts beside a count are true of all matches, and those beside a name of one.
    is_one_thought = not former & latter and (former | latter).isdisjoint(_COUNTS)
    return first.type if function in SEPARABLE and is_one_thought else None


def split_by_name(act: Act, domain: Domain) -> list[Act]:
    """Split a statement about several named things into one act for each."""
    names = [at for at, item in enumerate(act.items) if key(item.slot) == domain.subject]
    if len(names) < 2 or function_of(act.type) != Function.STATEMENT or _has_count(act, domain):
        return [act]
    bounds = zip([0, *names[1:]], [*names[1:], None], strict=True)
    return [with_items(act, act.items[start:end]) for start, end in bounds]


def names_a_thing(act: Act, domain: Domain) -> bool:
    return any(key(item.slot) == domain.subject and not stance(item) for item in act.items)


def is_separable(act: Act, domain: Domain) -> bool:
    """Whether each of an act's items is still true when said without the others."""
    slots = {key(item.slot) for item in act.items}
    denies = any(key(i.slot) == domain.subject and stance(i) == UNKNOWN for i in act.items)
    is_simple = len(slots) == len(act.items) and not denies and not _has_count(act, domain)
    return is_simple and function_of(act.type) in SEPARABLE


def _has_count(act: Act, domain: Domain) -> bool:
    return any(key(item.slot) in (domain.counter, *_COUNTS) and item.value for item in act.items)


def pair_requests_with_options(acts: Sequence[Act]) -> Iterator[tuple[Act, ...]]:
    """Yield each requested slot as an act, with the act that offers its options.

    Every other act is yielded alone.
    """
    choices = {
        key(act.items[0].slot): act
        for act in acts
        if function_of(act.type) == Function.CHOICE and len({i.slot for i in act.items}) == 1
    }
    paired: list[Act] = []
    for act in acts:
        if function_of(act.type) == Function.REQUEST and act.items and not _has_values(act):
            for item in act.items:
                options = [choices.pop(key(item.slot))] if key(item.slot) in choices else []
                paired += options
                yield (with_items(act, [item]), *options)
        elif not any(act is choice for choice in paired):
            choices = {slot: choice for slot, choice in choices.items() if choice is not act}
            yield (act,)


def _has_values(act: Act) -> bool:
    return any(item.value is not None for item in act.items)


def as_request(act: Act) -> Act | None:
    """Return a statement as a request if none of its slots has a value, or else None."""
    only_asks = function_of(act.type) == Function.STATEMENT and act.items and not _has_values(act)
    return act.model_copy(update={"type": "request"}) if only_asks else None


def halves(act: Act, domain: Domain) -> list[Act]:
    """Split an act in the middle. The name goes in the first half, with at least one fact."""
    items = sorted(act.items, key=lambda item: key(item.slot) != domain.subject)
    middle = max((len(items) + 1) // 2, 1 + (key(items[0].slot) == domain.subject))
    return [with_items(act, half) for half in (items[:middle], items[middle:]) if half]


def arrange(parts: Sequence[Part], acts: Sequence[Act], domain: Domain) -> list[Part]:
    """Put a failure first and a question last, and let a confirmation ask only once.

    Otherwise parts keep the order of the acts, with each name ahead of its facts.
    """
    positions: dict[object, tuple[int, int]] = {}
    for number, act in enumerate(acts):
        positions.setdefault(key(act.type), (number, 0))
        for at, item in enumerate(act.items):
            positions[id(item)] = (number, -1 if key(item.slot) == domain.subject else at)

    def order(part: Part) -> tuple[int, list[tuple[int, int]]]:
        rank = min(_OPENING_RANKS.get(function_of(act.type), _MIDDLE) for act in part.acts)
        own = [positions[id(item)] for act in part.acts for item in act.items]
        own += [positions[key(act.type)] for act in part.acts if not act.items]
        statements = (act for act in part.acts if function_of(act.type) == Function.STATEMENT)
        leads = any(names_a_thing(act, domain) for act in statements)  # "How about the Comet?"
        return _LAST if rank and _asks(part) and not leads else rank, sorted(own)

    ordered = sorted(parts, key=order)
    confirming = [at for at, part in enumerate(ordered) if _confirms(part)]
    for at in confirming[:-1]:
        ordered[at] = _without_question(ordered[at], ordered[confirming[-1]])
    return ordered


def keep_referring_back(part: Part) -> Part | None:
    """Keep a statement's drafts that open like "It is". Return None if there are none."""
    if function_of(part.acts[0].type) != Function.STATEMENT:
        return part
    kept = [draft for draft in part.drafts if english.refers_back(draft.text[0])]
    return part._replace(drafts=kept) if kept else None


def keep_fewest_sentences(part: Part) -> Part:
    """Keep the drafts with the fewest sentences, since a turn in parts is long already."""
    stops = ["".join(draft.text).count(". ") for draft in part.drafts]
    kept = [draft for draft, count in zip(part.drafts, stops, strict=True) if count == min(stops)]
    return part._replace(drafts=kept)


def confirms_twice(parts: Sequence[Part]) -> bool:
    """Whether a part before the last is a confirmation that cannot do without its question."""
    return any(_confirms(p) and _asks(_without_question(p, parts[-1])) for p in parts[:-1])


def _asks(part: Part) -> bool:
    return part.drafts[0].text[-1].endswith(_QUESTION_MARKS)


def _confirms(part: Part) -> bool:
    return all(function_of(act.type) == Function.CONFIRMATION for act in part.acts)


def _closing_question(draft: Draft) -> str:
    found = _CLOSING_QUESTION.search(draft.text[-1])
    return found[0][1:].strip().casefold() if found else ""


def _without_question(part: Part, last: Part) -> Part:
    """Cut a closing "Is that right?", or a question that the `last` part also asks.

    A draft stays whole if it says a fact in its own words, since those words might be cut.
    """
    items = {id(item) for act in part.acts for item in act.items}

    def cut(draft: Draft) -> Draft:
        is_redundant = english.is_tag(_closing_question(draft)) or _closing_question(draft) in map(
            _closing_question, last.drafts
        )
        if not is_redundant or (part.origin != "plain" and items != set(map(id, draft.items))):
            return Draft(draft.text, draft.items)
        stop = "。" if draft.text[-1].endswith("？") else "."
        return Draft([*draft.text[:-1], _CLOSING_QUESTION.sub(stop, draft.text[-1])], draft.items)

    drafts = list(map(cut, part.drafts))
    statements = [draft for draft in drafts if not draft.text[-1].endswith(_QUESTION_MARKS)]
    return part._replace(drafts=statements or drafts)
