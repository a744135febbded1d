"""Plain sentences that say any turn correctly, for when no generated wording passes the check."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sayline.nlg import english
from sayline.nlg.domain import Domain, Trait
from sayline.nlg.meaning import ASKED, COPIED, DONTCARE, NO, UNKNOWN, YES, key
from sayline.nlg.phrasebook import FACTS, VALUE, Phrasebook
from sayline_schemas.acts import Act, Item

# Act types that dialogue managers share, for a model that was not trained on them.
_CONVENTIONS: dict[str, tuple[Trait, ...]] = {
    **dict.fromkeys(["inform", "offer", "recommend", "request", "informcount"], ()),
    **dict.fromkeys(["confirm", "explconf"], ("question",)),
    **dict.fromkeys(["select", "suggest"], ("choice",)),
    **dict.fromkeys(["canthelp", "nooffer", "informnomatch"], ("denial",)),
    "informonlymatch": ("exclusion",),
}
_STOCK_PHRASES = {
    "bye()": "Goodbye.",
    "reqmore()": "Can I help you with anything else?",
    "request()": "What would you like?",
}


@dataclass(frozen=True)
class _Thing:
    """What an act says of one thing. Clauses are whole: "it serves thai food"."""

    name: str | None
    clauses: list[str]


class Templates:
    def __init__(self, domain: Domain, own: Phrasebook) -> None:
        self._domain = domain
        self._phrasebook = _STOCK_PHRASES | domain.templates | own

    def merge(self, acts: Sequence[Act]) -> list[Act]:
        """Join neighbouring acts that make one thought: `select(a=x)|select(a=y)`."""
        merged = [acts[0]]
        for act in acts[1:]:
            if joint_type := self._joint_type(merged[-1], act):
                items = merged[-1].items + act.items
                merged[-1] = act.model_copy(update={"type": joint_type, "items": items})
            else:
                merged.append(act)
        return merged

    def _joint_type(self, first: Act, second: Act) -> str | None:
        traits = self._traits(first)
        items = (*first.items, *second.items)
        if not (first.items and second.items and all(item.value for item in items)):
            return None
        if key(second.type).endswith("exception") and {"denial", "exclusion"} & {*(traits or ())}:
            return "inform_only_match"
        is_choice = key(first.type) == key(second.type) and "choice" in (traits or ())
        return second.type if is_choice or traits == self._traits(second) == () else None

    def say(self, act: Act) -> str:
        frame = self._phrasebook.get(f"{key(act.type)}()", "")
        if frame and FACTS not in frame and not act.items:
            return _sentence(frame)
        if FACTS in frame and act.items:
            return _sentence(frame.replace(FACTS, _join(list(map(self._clause, act.items)))))
        traits = self._traits(act)
        if traits is None or not act.items:
            # An unknown type may deny or doubt its items, so they are never said as plain fact.
            heading = spaced(act.type)
            facts = _join(list(map(self._clause, act.items)))
            return _sentence(f"{heading}: {facts}" if facts else heading)
        asked = [item for item in act.items if item.value is None]
        told = [item for item in act.items if item.value is not None]
        return " ".join([*self._tell(told, traits), *(self._ask(item) for item in asked)])

    def _traits(self, act: Act) -> tuple[Trait, ...] | None:
        known = self._domain.acts.get(key(act.type))
        if known is None or not known.most:
            return _CONVENTIONS.get(key(act.type))
        return (*known.needs, *_CONVENTIONS.get(key(act.type), ()))

    def _tell(self, items: list[Item], traits: Sequence[Trait]) -> list[str]:
        subject, counter = self._domain.subject, self._domain.counter
        # `name=none` beside other items is the usual way to write "nothing matches".
        nothing = [item for item in items if self._is(item, subject, UNKNOWN)]
        if nothing and len(items) > 1 and not traits:
            items, traits = [item for item in items if item not in nothing], ["denial"]
        counts = [item for item in items if self._is(item, counter, COPIED)]
        if len(counts) == 1 and not traits:
            return self._count(counts[0], [item for item in items if item is not counts[0]])
        if not items:
            return []
        if "choice" in traits:
            return self._offer(items)
        if "denial" in traits:
            return [_sentence(f"there is no match {_where(list(map(self._clause, items)))}")]
        things = self._things(items)
        if "question" in traits and len(things) == 1:
            return [_sentence(f"do you want {_wanted(things[0])}", "?")]
        if "exclusion" in traits:
            return [_sentence(_only(things))]
        opening = ["This goes for all of them."] if "generality" in traits else []
        return [*opening, *(sentence for thing in things for sentence in _describe(thing))]

    def _count(self, count: Item, items: list[Item]) -> list[str]:
        matches = "is 1 match" if count.value == "1" else f"are {count.value} matches"
        where = _where(list(map(self._clause, items)), plural=count.value != "1")
        return [_sentence(f"there {matches} {where}".strip())]

    def _offer(self, items: list[Item]) -> list[str]:
        """The options are the things, or else a repeated slot's values, or else all the items."""
        options, shared = self._things(items), []
        if len(options) == 1:
            counts = Counter(key(item.slot) for item in items)
            varied = [item for item in items if counts[key(item.slot)] > 1]
            shared = [item for item in items if varied and item not in varied]
            options = [self._things([item])[0] for item in varied or items]
        question = _sentence(f"do you want {_join(list(map(_wanted, options)), 'or')}", "?")
        return [*_describe(self._things(shared)[0]), question]

    def _things(self, items: list[Item]) -> list[_Thing]:
        """Each name starts a new thing, and what comes before the first belongs to the first."""
        things = [_Thing(None, [])]
        for item in items:
            if not self._is(item, self._domain.subject, COPIED):
                things[-1].clauses.append(self._clause(item))
            elif things[-1].name is None:
                things[-1] = _Thing(item.value, things[-1].clauses)
            else:
                things.append(_Thing(item.value, []))
        return things

    def _clause(self, item: Item) -> str:
        slot, value, label = key(item.slot), self._domain.blank(item), self._label(item)
        op = item.op
        if op == "!=" and value in (YES, NO):
            op, value = "=", NO if value == YES else YES
        if own := self._phrasebook.get(f"{slot}{op}{value}") if value != ASKED else None:
            return own
        holds = self._phrasebook.get(f"{slot}={YES}")
        topic = f"whether {holds}" if holds else f"the {label}"
        if value == ASKED:
            return f"I need to know {topic}"
        if value == DONTCARE:
            verb = "does not matter" if op == "=" else "matters"
            return f"it {verb} {topic}" if holds else f"{topic} {verb}"
        if value == UNKNOWN:
            return f"I do not know {topic}" if op == "=" else f"I know {topic}"
        if value in (YES, NO):
            return _yes_no(label, value == YES)
        default = f"the {label} is {VALUE}" if op == "=" else f"the {label} is not {VALUE}"
        return _fill(self._phrasebook.get(f"{slot}{op}{VALUE}", default), item.value or "")

    def _ask(self, item: Item) -> str:
        slot = key(item.slot)
        holds = self._phrasebook.get(f"{slot}={YES}")
        default = f"what {self._label(item)} would you like"
        if holds:
            default = f"do you want one {_where([holds])}"
        return _sentence(self._phrasebook.get(f"{slot}={ASKED}", default), "?")

    def _label(self, item: Item) -> str:
        return self._domain.slot(key(item.slot)).label or spaced(item.slot)

    def _is(self, item: Item, slot: str | None, value: str) -> bool:
        return (key(item.slot), item.op, self._domain.blank(item)) == (slot, "=", value)


def _yes_no(label: str, holds: bool) -> str:
    """Slots are often named like half a sentence: `is_open`, `has_garden`, `dogs_allowed`."""
    *before, last = label.split()
    negation = "" if holds else "not "
    if before[:1] == ["is"]:
        return f"it is {negation}{label[3:]}"
    if before[:1] == ["has"]:
        return f"it has {'' if holds else 'no '}{label[4:]}"
    if before and last in english.PERMISSIONS:
        return f"{' '.join(before)} {'are' if before[-1].endswith('s') else 'is'} {negation}{last}"
    return f"the answer on {label} is {YES if holds else NO}"


def _describe(thing: _Thing) -> list[str]:
    clauses = list(thing.clauses)
    if thing.name is None:
        return list(map(_sentence, clauses))
    if not clauses:
        return [_sentence(f"there is {thing.name}")]
    first = clauses.pop(0)
    if _is_predicate(first):
        return [english.close(thing.name + first[2:], "."), *map(_sentence, clauses)]
    return list(map(_sentence, [f"for {thing.name}, {first}", *clauses]))


def _only(things: Sequence[_Thing]) -> str:
    where = _where([clause for thing in things for clause in thing.clauses])
    if names := [thing.name for thing in things if thing.name]:
        return f"except for {_join(names)}, there is no match {where}".strip()
    return f"there is only one match {where}"


def _wanted(thing: _Thing) -> str:
    return f"{thing.name or 'one'} {_where(thing.clauses)}".strip()


def _where(clauses: Sequence[str], plural: bool = False) -> str:
    """Clauses as a condition: "that serves thai food", or else "where the food is not thai"."""
    if not clauses:
        return ""
    if all(map(_is_predicate, clauses)) and not plural:
        return "that " + _join([clause.removeprefix("it ") for clause in clauses])
    return "where " + _join([f"each{c[2:]}" if plural and _is_predicate(c) else c for c in clauses])


def _is_predicate(clause: str) -> bool:
    return clause.startswith("it ") and not clause.startswith(("it matters", "it does not matter"))


def _join(parts: Sequence[str], conjunction: str = "and") -> str:
    return f", {conjunction} ".join(parts)


def _fill(wording: str, value: str) -> str:
    before, after = wording.split(VALUE)
    return re.sub(r"\ban? $", f"{english.article(value)} ", before) + value + after


def spaced(name: str) -> str:
    """`priceRange` and `price_range` as `price range`."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _sentence(text: str, mark: str = ".") -> str:
    return english.close(text[0].upper() + text[1:], mark)
