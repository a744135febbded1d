"""Plain sentences that say any turn correctly, for when no generated wording passes the check."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.domain import Domain, Trait
from sayline.nlg.knowledge.phrasebook import FACTS, Phrasebook
from sayline.nlg.meaning import ASKED, COPIED, DONTCARE, UNKNOWN, key
from sayline.nlg.surface.items import Items, spaced
from sayline_schemas.acts import Act, Item

# Act types that dialogue managers share, for a model that was not trained on them.
_CONVENTIONS: dict[str, tuple[Trait, ...]] = {
    **dict.fromkeys(["inform", "offer", "recommend", "request", "informcount", "compare"], ()),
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
        self._items = Items(domain, self._phrasebook)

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
        items = (*first.items, *second.items)
        if not (first.items and second.items and all(item.value for item in items)):
            return None
        traits = self._traits(first)
        subject, counter = self._domain.subject, self._domain.counter
        former, latter = ({key(item.slot) for item in act.items} for act in (first, second))
        if key(second.type).endswith("exception") and {"denial", "exclusion"} & {*(traits or ())}:
            return "inform_only_match" if latter == {subject} else None
        if "choice" in (traits or ()):
            return second.type if (key(first.type), former) == (key(second.type), latter) else None
        # With a slot in common, or each with a name or a count, they are about different things.
        apart = former & latter or (former & {subject, counter} and latter & {subject, counter})
        return second.type if traits == self._traits(second) == () and not apart else None

    def say(self, act: Act) -> str:
        frame = self._phrasebook.get(f"{key(act.type)}()", "")
        if frame and FACTS not in frame and not act.items:
            return _sentence(frame)
        if FACTS in frame and act.items:
            return _sentence(frame.replace(FACTS, _join(list(map(self._items.clause, act.items)))))
        traits = self._traits(act)
        if traits is None or not (act.items or "denial" in traits):
            # An unknown type may deny or doubt its items, so they are never said as plain fact.
            heading = spaced(act.type)
            facts = _join(list(map(self._items.clause, act.items)))
            return _sentence(f"{heading}: {facts}" if facts else heading)
        items = act.items
        if self._domain.act(key(act.type)).kinds == (UNKNOWN,):
            # In a type that only ever says what is not known, a bare slot is no question.
            items = tuple(i.model_copy(update={"value": i.value or UNKNOWN}) for i in items)
        asked = [item for item in items if item.value is None]
        told = [item for item in items if item.value is not None]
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
        if "denial" in traits:
            conditions, asides = self._conditions(items)
            where = _where(list(map(self._items.clause, conditions)))
            return [_sentence(f"there is no match {where}".strip()), *asides]
        if not items:
            return []
        if "choice" in traits:
            return self._offer(items)
        things = self._things(items)
        if "question" in traits and (len(things) == 1 or not any(t.clauses for t in things)):
            return [_choose([thing]) for thing in things]
        if "exclusion" in traits:
            if sum(bool(thing.clauses) for thing in things) > 1:
                return [_sentence(_only([thing])) for thing in things]
            conditions, asides = self._conditions(items)
            return [_sentence(_only(self._things(conditions))), *asides]
        opening = ["This goes for all of them."] if "generality" in traits else []
        return [*opening, *(sentence for thing in things for sentence in _describe(thing))]

    def _conditions(self, items: list[Item]) -> tuple[list[Item], list[str]]:
        """What a match must meet, and a sentence for each slot that does not matter."""
        idle = [item for item in items if self._is(item, key(item.slot), DONTCARE)]
        return [i for i in items if i not in idle], [_sentence(self._items.clause(i)) for i in idle]

    def _count(self, count: Item, items: list[Item]) -> list[str]:
        """Beside a name, the other items are facts of the named match and not of all."""
        one = english.is_one(count.value or "")
        matches = f"there is {count.value} match" if one else f"there are {count.value} matches"
        if (things := self._things(items))[0].name:
            return [_sentence(matches), *(text for thing in things for text in _describe(thing))]
        conditions, asides = self._conditions(items)
        where = _where(list(map(self._items.clause, conditions)), plural=not one)
        return [_sentence(f"{matches} {where}".strip()), *asides]

    def _offer(self, items: list[Item]) -> list[str]:
        """The options are the things, or else each repeated slot's values, or else all items."""
        if len(things := self._things(items)) > 1:
            return [_choose(things)]
        counts = Counter(key(item.slot) for item in items)
        choices = [[i for i in items if key(i.slot) == s] for s in counts if counts[s] > 1]
        shared = [item for item in items if choices and counts[key(item.slot)] == 1]
        questions = [_choose([self._things([i])[0] for i in some]) for some in choices or [items]]
        return [*_describe(self._things(shared)[0]), *questions]

    def _things(self, items: list[Item]) -> list[_Thing]:
        """Each name starts a new thing, and what comes before the first belongs to the first."""
        things = [_Thing(None, [])]
        for item in items:
            if not self._is(item, self._domain.subject, COPIED):
                things[-1].clauses.append(self._items.clause(item))
            elif things[-1].name is None:
                things[-1] = _Thing(item.value, things[-1].clauses)
            else:
                things.append(_Thing(item.value, []))
        return things

    def _ask(self, item: Item) -> str:
        slot = key(item.slot)
        default = f"what {self._items.label(item)} would you like"
        if holds := self._items.holds(item):
            default = f"do you want one {_where([holds])}"
        return _sentence(self._phrasebook.get(f"{slot}={ASKED}", default), "?")

    def _is(self, item: Item, slot: str | None, value: str) -> bool:
        return (key(item.slot), item.op, self._domain.blank(item)) == (slot, "=", value)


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


def _choose(options: Sequence[_Thing]) -> str:
    return _sentence(f"do you want {_join(list(map(_wanted, options)), 'or')}", "?")


def _wanted(thing: _Thing) -> str:
    return f"{thing.name or 'one'} {_where(thing.clauses)}".strip()


def _where(clauses: Sequence[str], plural: bool = False) -> str:
    """Clauses as a condition: "that serves thai food", or else "where the food is not thai"."""
    if not clauses:
        return ""
    clauses = sorted(clauses, key=lambda c: "whether" in c.split())  # it would take in what follows
    if all(map(_is_predicate, clauses)) and not plural:
        return "that " + _join([clause.removeprefix("it ") for clause in clauses])
    return "where " + _join([f"each{c[2:]}" if plural and _is_predicate(c) else c for c in clauses])


def _is_predicate(clause: str) -> bool:
    return clause.startswith("it ") and not clause.startswith(("it matters", "it does not matter"))


def _join(parts: Sequence[str], conjunction: str = "and") -> str:
    return f", {conjunction} ".join(parts)


def _sentence(text: str, mark: str = ".") -> str:
    return english.close(text[0].upper() + text[1:], mark)
