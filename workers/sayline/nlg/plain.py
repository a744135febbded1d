"""Plain sentences, which say any act from the names of its type and its slots.

While a sentence is put together, each value is only a number between two null characters. So no
value can be mistaken for the words round it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sayline.nlg import english
from sayline.nlg.domain import FACTS, VALUE, Domain, Templates
from sayline.nlg.meaning import (
    ASKED,
    DONTCARE,
    NO,
    UNKNOWN,
    YES,
    Function,
    function_of,
    key,
    stance,
    usual_name,
)
from sayline.nlg.realise import Draft
from sayline_schemas.acts import Act, Item

_NO_MATCH = "Sorry, there is no match"
_NOT_KNOWN = "I do not know "
_STOCK = {
    name: wording
    for names, wording in {
        "bye goodbye": "Goodbye.",
        "greet hello welcomemsg": "Hello. How can I help you?",
        "welcome": "You are welcome.",
        "thank thanks thankyou": "Thank you.",
        "reqmore": "Can I help you with anything else?",
        "request ask select suggest": "What would you like?",
        "repeat": "Sorry, could you say that again?",
        "canthear": "Sorry, I cannot hear you.",
        "confirm explconf": "Is that right?",
        "confirmdomain": "Is this the service that you need?",
        "affirm": "Yes.",
        "negate": "No.",
        "ack inform implconf": "All right.",
        "offer recommend informcount": "I have found something for you.",
        "notifysuccess success": "That is done.",
        "notifyfailure failure failed fail error": "Sorry, I could not do that.",
        "book booked offerbooked": "Your booking is confirmed.",
        "nobook": "Sorry, I could not make that booking.",
        "offerbook": "Shall I book it for you?",
        "offerintent": "Would you like to go ahead?",
        "canthelp nooffer nomatch informnomatch noresult noresults": f"{_NO_MATCH}.",
        "canthelpmissingslotvalue": "Sorry, I do not have that information.",
    }.items()
    for name in names.split()
}
"""The act types of Schema-Guided Dialogue, MultiWOZ and DSTC2, and their usual other names."""
_INTENT_VERBS = "add|book|buy|cancel|check|find|get|make|play|rent|reserve|schedule|search|transfer"


class _Thing(NamedTuple):
    """What an act says of one thing. Clauses are whole: "it serves thai food"."""

    name: str | None
    clauses: list[str]


class Plain:
    """Words an act by templates: the owner's, else the domain's, else ones made of its names."""

    def __init__(self, domain: Domain, own: Templates) -> None:
        self._domain = domain
        self._own = own
        self._templates = domain.templates | own

    def is_yes_no(self, slot: str) -> bool:
        """Whether a template or the slot's name shows that it takes yes and no."""
        has_template = any(f"{key(slot)}={value}" in self._templates for value in (YES, NO))
        return has_template or english.is_yes_no(self._domain.slot(key(slot)).label or slot)

    def is_owned(self, act: Act) -> bool:
        """Whether the owner has a template for an act, or for any of its items."""
        return bool(self._own) and (self._has_frame(act) or any(map(self._has_clause, act.items)))

    def is_wholly_owned(self, act: Act) -> bool:
        """Whether the owner's templates leave no item of an act to be worded from its name."""
        facts = [item for item in act.items if key(item.slot) != self._domain.subject]
        return self.is_owned(act) and all(map(self._has_clause, facts))

    def _has_frame(self, act: Act) -> bool:
        frame = self._own.get(f"{key(act.type)}()")
        return frame is not None and (FACTS in frame) == bool(act.items)

    def _has_clause(self, item: Item) -> bool:
        return any(name in self._own for name in _keys(item))

    def say(self, act: Act) -> Draft:
        pieces = _Sentences(act, self._domain, self._templates).text().split("\0")
        return Draft(pieces[::2], [act.items[int(number)] for number in pieces[1::2]])


def _keys(item: Item) -> list[str]:
    """The keys of the templates that could say an item, the closest first."""
    slot, op, held = key(item.slot), item.op, stance(item)
    if op == "!=" and held in (YES, NO):
        return [f"{slot}={NO if held == YES else YES}"]
    if held:
        return [f"{slot}{op}{held}"]
    value = (item.value or "").lower()
    is_lookalike = value in (YES, NO, UNKNOWN, ASKED)  # quoted, so not the special value
    return [*([] if is_lookalike else [f"{slot}{op}{value}"]), f"{slot}{op}{VALUE}"]


class _Sentences:
    """The plain sentences of one act."""

    def __init__(self, act: Act, domain: Domain, templates: Templates) -> None:
        self._act = act
        self._domain = domain
        self._templates = templates
        self._blanks = {id(item): f"\0{number}\0" for number, item in enumerate(act.items)}

    def text(self) -> str:
        items, frame = self._act.items, self._templates.get(f"{key(self._act.type)}()")
        if frame is not None and (FACTS in frame) == bool(items):
            return _sentence(frame.replace(FACTS, _join(list(map(self._clause, items)))))
        asked = [item for item in items if item.value is None]
        told = [item for item in items if item.value is not None]
        if asked and not told and function_of(self._act.type) in _ONLY_ASKS:
            return " ".join(map(self._ask, asked))
        return " ".join([*self._tell(told), *map(self._ask, asked)])

    def _tell(self, items: list[Item]) -> list[str]:
        name, function = usual_name(self._act.type), function_of(self._act.type)
        stock = _STOCK.get(name)
        if not items:
            return [stock or self._heading()]
        nothing = [item for item in items if self._is_subject(item) and stance(item) == UNKNOWN]
        if nothing and len(items) > 1 and function == Function.STATEMENT:
            return self._deny(_NO_MATCH, [item for item in items if item not in nothing])
        if name == "canthelpmissingslotvalue":
            return self._deny("Sorry, I do not have that information for the one", items)
        if function == Function.FAILURE:
            opening = (stock or self._heading())[:-1].replace("that booking", "a booking")
            is_open = opening.endswith(("match", "booking"))
            return self._deny(opening if is_open else f"{opening} for one", items)
        if name in ("informonlymatch", "canthelpexception"):
            return self._only(items)
        only_suggests = function == Function.REQUEST and len(items) == len(self._act.items)
        if function == Function.CHOICE or only_suggests:
            return self._offer(items)
        if function == Function.CONFIRMATION:
            return [_sentence(f"just to confirm, {self._listed(items)}"), _STOCK["confirm"]]
        if name == "offerintent" and [key(item.slot) for item in items] == ["intent"]:
            return [_intent(items[0].value or "")]
        clauses = list(map(self._clause, items))
        if function == Function.STATEMENT and all(c.startswith(_NOT_KNOWN) for c in clauses):
            return [_NOT_KNOWN + " or ".join(c.removeprefix(_NOT_KNOWN) for c in clauses) + "."]
        counts = [i for i in items if key(i.slot) in (self._domain.counter, "count", "choice")]
        if len(counts) == 1 and not stance(counts[0]) and counts[0].op == "=":
            described = self._count(counts[0], [item for item in items if item is not counts[0]])
        else:
            described = [text for thing in self._things(items) for text in _describe(thing)]
        if function in (Function.STATEMENT, Function.COUNT, Function.REQUEST):
            return described
        if name == "informall":
            return self._all(items)
        if stock:
            details = [_sentence(self._clause(item)) for item in items]
            return [*details, stock] if stock.endswith("?") else [stock, *details]
        # An unknown type may deny or doubt its items, so they are never said as plain fact.
        return [f"{self._heading()[:-1]}, in the case where {self._listed(items)}."]

    def _heading(self) -> str:
        """A sentence for an act type that is known only by its name."""
        words = re.sub(r"^(notify|inform|tell|say|utter) ", "", english.spaced(self._act.type))
        if asked := re.fullmatch(r"(?:ask|request)(?: for)? (.+)", words):
            return f"Could you tell me the {asked[1]}?"
        apology = "Sorry, t" if function_of(self._act.type) == Function.FAILURE else "T"
        if re.fullmatch(r"(not )?(\w+ed|sold|\w+able)( \w+)?", words):
            return f"{apology}hat is {words}."
        if done := re.fullmatch(r"(.+?) ((?:not )?\w+ed)", words):
            return f"{apology}he {done[1]} {'has' if done[2] == 'failed' else 'is'} {done[2]}."
        return f"{apology}here is a message about this: {words}."

    def _deny(self, opening: str, items: list[Item]) -> list[str]:
        conditions, asides = self._conditions(items)
        if opening == _NO_MATCH:
            noun, conditions = self._noun(conditions)
            opening = opening.replace("match", noun)
        return [_sentence(f"{opening} {_where(list(map(self._clause, conditions)))}"), *asides]

    def _only(self, items: list[Item]) -> list[str]:
        conditions, asides = self._conditions(items)
        noun, conditions = self._noun(conditions)
        things = self._things(conditions)
        if sum(bool(thing.clauses) for thing in things) > 1:
            return [*(_only(noun, [thing]) for thing in things), *asides]
        return [_only(noun, things), *asides]

    def _all(self, items: list[Item]) -> list[str]:
        conditions, asides = self._conditions(items)
        noun, conditions = self._noun(conditions)
        clauses = list(map(self._clause, conditions))
        if clauses and all(map(_is_predicate, clauses)):
            return [_sentence(f"each {noun} {_where(clauses).removeprefix('that ')}"), *asides]
        return [_sentence(f"for each {noun}, {_join(clauses) or 'that is so'}"), *asides]

    def _conditions(self, items: list[Item]) -> tuple[list[Item], list[str]]:
        """What a match must meet, and a sentence for each slot that does not matter."""
        idle = [item for item in items if stance(item) == DONTCARE and item.op == "="]
        return [i for i in items if i not in idle], [_sentence(self._clause(i)) for i in idle]

    def _noun(self, items: list[Item]) -> tuple[str, list[Item]]:
        """What to call a match, and the other items: `type=hotel` in a domain of hotels."""
        for name, slot in self._domain.slots.items():
            own = [item for item in items if key(item.slot) == name]
            given = {(item.op, (item.value or "").lower()) for item in own}
            for noun in slot.worded if slot.constant else ():
                if given <= {("=", noun)}:
                    return noun, [item for item in items if item not in own]
        return "match", items

    def _count(self, count: Item, items: list[Item]) -> list[str]:
        """Beside a name, the other items are facts of the named match and not of all."""
        one, number = english.is_one(count.value or ""), self._blanks[id(count)]
        noun, items = self._noun(items)
        matches = (
            f"there is {number} {noun}" if one else f"there are {number} {english.plural(noun)}"
        )
        if (things := self._things(items))[0].name:
            return [_sentence(matches), *(text for thing in things for text in _describe(thing))]
        conditions, asides = self._conditions(items)
        where = _where(list(map(self._clause, conditions)), plural=not one)
        return [_sentence(f"{matches} {where}"), *(asides if one else map(_of_several, asides))]

    def _offer(self, items: list[Item]) -> list[str]:
        """The options are the things, or else each repeated slot's values, or else all items."""
        if len(things := self._things(items)) > 1:
            return [_choose(things)]
        counts = Counter(key(item.slot) for item in items)
        choices = [[i for i in items if key(i.slot) == s] for s in counts if counts[s] > 1]
        shared = [item for item in items if choices and counts[key(item.slot)] == 1]
        return [*_describe(self._things(shared)[0]), *map(self._choose, choices or [items])]

    def _choose(self, options: list[Item]) -> str:
        is_simple = all(not stance(item) and item.op == "=" for item in options)
        if is_simple and len(options) > 1 and len({key(item.slot) for item in options}) == 1:
            values = [self._blanks[id(item)] for item in options]
            listed = f"{', '.join(values[:-1])} or {values[-1]}"
            label = self._label(options[0])
            if label in english.PREPOSITIONS:
                return f"Do you want one {label} {listed}?"
            return f"For the {label}, do you want {listed}?"
        return _choose([self._things([item])[0] for item in options])

    def _listed(self, items: list[Item]) -> str:
        """All items in one sentence, in their own order, so that each stays with its thing."""
        return _join(list(map(self._clause, items)))

    def _things(self, items: list[Item]) -> list[_Thing]:
        """Each name starts a new thing, and what comes before the first belongs to the first."""
        things = [_Thing(None, [])]
        for item in items:
            if not self._is_subject(item) or stance(item):
                things[-1].clauses.append(self._clause(item))
            elif things[-1].name is None:
                things[-1] = _Thing(self._blanks[id(item)], things[-1].clauses)
            else:
                things.append(_Thing(self._blanks[id(item)], []))
        return things

    def _is_subject(self, item: Item) -> bool:
        has_template = f"{key(item.slot)}={VALUE}" in self._templates
        return key(item.slot) == self._domain.subject and item.op == "=" and not has_template

    def _ask(self, item: Item) -> str:
        label = self._label(item)
        counted = label.removeprefix("number of ")
        if holds := self._holds(item):
            default = f"do you want one {_where([holds])}"
        elif counted != label or counted in english.PERSONS | english.PERIODS:
            default = f"how many {counted} will that be"
        else:
            default = f"could you tell me {self._topic(item)}"
        return _sentence(self._templates.get(_keys(item)[0], default), "?")

    def _clause(self, item: Item) -> str:
        held, label, blank = stance(item), self._label(item), self._blanks[id(item)]
        own = next((self._templates[k] for k in _keys(item) if k in self._templates), None)
        if own and held != ASKED:
            return own.replace(VALUE, blank)
        denied, topic = item.op == "!=", self._topic(item)
        if held == ASKED:
            return f"I need to know {topic}"
        if held == DONTCARE:
            if topic != f"the {label}":
                return f"it {'matters' if denied else 'does not matter'} {topic}"
            plural = english.is_plural(label)
            verb = ("matters", "matter") if denied else ("does not matter", "do not matter")
            return f"{topic} {verb[plural]}"
        if held == UNKNOWN:
            return f"I know {topic}" if denied else _NOT_KNOWN + topic
        if held:
            return english.yes_or_no(label, (held == YES) != denied)
        return _valued(label, blank, "not " if denied else "", (item.value or "").isdigit())

    def _holds(self, item: Item) -> str | None:
        """The clause for yes, if the item's slot is one of yes and no."""
        if own := self._templates.get(f"{key(item.slot)}={YES}"):
            return own
        is_yes_no = self._domain.is_yes_no(item.slot) or english.is_yes_no(self._label(item))
        return english.yes_or_no(self._label(item), True) if is_yes_no else None

    def _topic(self, item: Item) -> str:
        """A slot as a thing to know: "the price", "whether it allows dogs", "what it is near"."""
        if holds := self._holds(item):
            return f"whether {holds}"
        label = self._label(item)
        return f"what it is {label}" if label in english.PREPOSITIONS else f"the {label}"

    def _label(self, item: Item) -> str:
        return english.label(self._domain.slot(key(item.slot)).label or item.slot)


_ONLY_ASKS = (Function.REQUEST, Function.STATEMENT, Function.CHOICE, Function.CONFIRMATION)


def _valued(label: str, value: str, negation: str, is_number: bool) -> str:
    if label in english.PREPOSITIONS:
        return f"it is {negation}{label} {value}"
    if is_number and label in english.PERSONS | english.PERIODS:
        return f"it is {negation}for {value} {label}"
    plural = english.is_plural(label.split(" of ")[0].rpartition(" ")[2])
    if is_number and plural:
        return f"it {'does not have' if negation else 'has'} {value} {label}"
    return f"the {label} {'are' if plural else 'is'} {negation}{value}"


def _intent(name: str) -> str:
    """An intent is named like an order: `BuyBusTicket`."""
    verb, _, rest = english.spaced(name).partition(" ")
    if not re.fullmatch(_INTENT_VERBS, verb):
        return f"Would you like to go ahead with {english.spaced(name)}?"
    is_countable = rest and rest != "money" and not english.is_plural(rest)
    words = [verb, english.article(rest) if is_countable else "", rest]
    return f"Would you like to {' '.join(filter(None, words))}?"


def _describe(thing: _Thing) -> list[str]:
    if thing.name is None:
        return list(map(_sentence, thing.clauses))
    if not thing.clauses:
        return [_sentence(f"there is {thing.name}")]
    first, *others = thing.clauses
    first = thing.name + first[2:] if _is_predicate(first) else f"for {thing.name}, {first}"
    return list(map(_sentence, [first, *others]))


def _only(noun: str, things: Sequence[_Thing]) -> str:
    where = _where([clause for thing in things for clause in thing.clauses])
    if names := [thing.name for thing in things if thing.name]:
        return _sentence(f"except for {_join(names)}, there is no {noun} {where}")
    return _sentence(f"there is only one {noun} {where}")


def _choose(options: Sequence[_Thing]) -> str:
    wanted = [f"{thing.name or 'one'} {_where(thing.clauses)}".strip() for thing in options]
    return _sentence(f"do you want {_join(wanted, 'or')}", "?")


def _where(clauses: Sequence[str], plural: bool = False) -> str:
    """Clauses as a condition: "that serves thai food", or else "where the food is not thai"."""
    if not clauses:
        return ""
    clauses = sorted(clauses, key=lambda c: "whether" in c.split())  # it would take in what follows
    predicates = [clause.removeprefix("it ") for clause in clauses if _is_predicate(clause)]
    if plural:
        predicates = list(filter(None, map(english.plural_predicate, predicates)))
    if len(predicates) == len(clauses):
        return "that " + (" and ".join(predicates) if len(predicates) < 3 else _join(predicates))
    return "where " + _join([f"each{c[2:]}" if plural and _is_predicate(c) else c for c in clauses])


def _of_several(sentence: str) -> str:
    """Turn "whether it allows dogs" into "whether they allow dogs"."""
    opening, _, predicate = sentence.partition(" it ")
    plural = english.plural_predicate(predicate) if predicate else None
    return f"{opening} they {plural}" if plural else sentence


def _is_predicate(clause: str) -> bool:
    return clause.startswith("it ") and not clause.startswith(("it matters", "it does not matter"))


def _join(parts: Sequence[str], conjunction: str = "and") -> str:
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])}, {conjunction} {parts[-1]}"


def _sentence(text: str, mark: str = ".") -> str:
    text = text.strip()
    closed = text.endswith(mark) or (mark == "." and text.endswith(("?", "!")))
    return text[0].upper() + text[1:] + ("" if closed else mark)
