"""Plain sentences, which say any act from the names of its type and its slots.

While a sentence is built, a marker stands for each value: the item's number between two null
characters. So no value can be mistaken for the words around it.
"""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from sayline.nlg import english
from sayline.nlg.domain import FACTS, VALUE, Domain, Templates
from sayline.nlg.english import is_about_it, join, relative_clause, sentence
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
"""A sentence for each act type of Schema-Guided Dialogue, MultiWOZ and DSTC2, and its synonyms."""
_ONLY_ASKS = (Function.REQUEST, Function.STATEMENT, Function.CHOICE, Function.CONFIRMATION)


class _Thing(NamedTuple):
    """A thing's name, and what an act says of it in whole clauses: "it serves thai food"."""

    name: str | None
    clauses: list[str]


class Plain:
    """Says an act by templates: the owner's, else the domain's, else ones made of its names."""

    def __init__(self, domain: Domain, own: Templates) -> None:
        self._domain = domain
        self._own = own
        self._templates = domain.templates | own

    def is_yes_no(self, slot: str) -> bool:
        """Whether a template or the slot's name shows that it takes yes and no."""
        has_template = any(f"{key(slot)}={value}" in self._templates for value in (YES, NO))
        return has_template or english.is_yes_no(self._domain.slot(key(slot)).label or slot)

    def has_own_template(self, act: Act) -> bool:
        """Whether the owner has a template for an act, or for any of its items."""
        if not self._own:
            return False
        return self._has_act_template(act) or any(map(self._has_item_template, act.items))

    def uses_only_own_templates(self, act: Act) -> bool:
        """Whether the owner has a template for every item of an act but its name."""
        facts = [item for item in act.items if key(item.slot) != self._domain.subject]
        return self.has_own_template(act) and all(map(self._has_item_template, facts))

    def _has_act_template(self, act: Act) -> bool:
        template = self._own.get(f"{key(act.type)}()")
        return template is not None and (FACTS in template) == bool(act.items)

    def _has_item_template(self, item: Item) -> bool:
        return any(name in self._own for name in _template_keys(item))

    def say(self, act: Act) -> Draft:
        pieces = _Sentences(act, self._domain, self._templates).text().split("\0")
        return Draft(pieces[::2], [act.items[int(number)] for number in pieces[1::2]])


def _template_keys(item: Item) -> list[str]:
    """Return the keys of the templates that could say an item, most specific first."""
    slot, op, held = key(item.slot), item.op, stance(item)
    if op == "!=" and held in (YES, NO):
        return [f"{slot}={NO if held == YES else YES}"]
    if held:
        return [f"{slot}{op}{held}"]
    value = (item.value or "").lower()
    is_lookalike = value in (YES, NO, UNKNOWN, ASKED)  # quoted, so not the special value
    return [*([] if is_lookalike else [f"{slot}{op}{value}"]), f"{slot}{op}{VALUE}"]


class _Sentences:
    """Builds the plain sentences of one act."""

    def __init__(self, act: Act, domain: Domain, templates: Templates) -> None:
        self._act = act
        self._domain = domain
        self._templates = templates
        self._blanks = {id(item): f"\0{number}\0" for number, item in enumerate(act.items)}

    def text(self) -> str:
        items, template = self._act.items, self._templates.get(f"{key(self._act.type)}()")
        if template is not None and (FACTS in template) == bool(items):
            return sentence(template.replace(FACTS, self._listed(items)))
        asked = [item for item in items if item.value is None]
        told = [item for item in items if item.value is not None]
        if asked and not told and function_of(self._act.type) in _ONLY_ASKS:
            return " ".join(map(self._ask, asked))
        return " ".join([*self._tell(told), *map(self._ask, asked)])

    def _tell(self, items: list[Item]) -> list[str]:
        """Return the sentences for the items that have values, as suits the act's type."""
        name, function = usual_name(self._act.type), function_of(self._act.type)
        stock = _STOCK.get(name)
        if not items:
            return [stock or self._from_type_name()]
        nothing = [item for item in items if self._is_subject(item) and stance(item) == UNKNOWN]
        if nothing and len(items) > 1 and function == Function.STATEMENT:
            return self._deny(_NO_MATCH, [item for item in items if item not in nothing])
        if name == "canthelpmissingslotvalue":
            return self._deny("Sorry, I do not have that information for the one", items)
        if function == Function.FAILURE:
            opening = (stock or self._from_type_name())[:-1].replace("that booking", "a booking")
            is_open = opening.endswith(("match", "booking"))
            return self._deny(opening if is_open else f"{opening} for one", items)
        if name in ("informonlymatch", "canthelpexception"):
            return self._only(items)
        only_suggests = function == Function.REQUEST and len(items) == len(self._act.items)
        if function == Function.CHOICE or only_suggests:
            return self._offer(items)
        if function == Function.CONFIRMATION:
            return [sentence(f"just to confirm, {self._listed(items)}"), _STOCK["confirm"]]
        if name == "offerintent" and [key(item.slot) for item in items] == ["intent"]:
            return [english.intent_question(items[0].value or "")]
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
            details = [sentence(self._clause(item)) for item in items]
            return [*details, stock] if stock.endswith("?") else [stock, *details]
        # An unknown type may deny or doubt its items, so they are never said as plain fact.
        return [f"{self._from_type_name()[:-1]}, in the case where {self._listed(items)}."]

    def _from_type_name(self) -> str:
        """Make a sentence from the name of an unknown act type, such as `payment_failed`."""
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
        return [
            sentence(f"{opening} {relative_clause(list(map(self._clause, conditions)))}"),
            *asides,
        ]

    def _only(self, items: list[Item]) -> list[str]:
        conditions, asides = self._conditions(items)
        noun, conditions = self._noun(conditions)
        things = self._things(conditions)
        if sum(bool(thing.clauses) for thing in things) > 1:
            return [*(_only_sentence(noun, [thing]) for thing in things), *asides]
        return [_only_sentence(noun, things), *asides]

    def _all(self, items: list[Item]) -> list[str]:
        conditions, asides = self._conditions(items)
        noun, conditions = self._noun(conditions)
        clauses = list(map(self._clause, conditions))
        if clauses and all(map(is_about_it, clauses)):
            return [
                sentence(f"each {noun} {relative_clause(clauses).removeprefix('that ')}"),
                *asides,
            ]
        return [sentence(f"for each {noun}, {join(clauses) or 'that is so'}"), *asides]

    def _conditions(self, items: list[Item]) -> tuple[list[Item], list[str]]:
        """Return what a match must meet, and a sentence for each slot that does not matter."""
        ignored = [item for item in items if stance(item) == DONTCARE and item.op == "="]
        return [i for i in items if i not in ignored], [sentence(self._clause(i)) for i in ignored]

    def _noun(self, items: list[Item]) -> tuple[str, list[Item]]:
        """Return the noun for a match ("hotel" for `type=hotel`), and the other items."""
        for name, slot in self._domain.slots.items():
            own = [item for item in items if key(item.slot) == name]
            given = {(item.op, (item.value or "").lower()) for item in own}
            for noun in slot.worded if slot.constant else ():
                if given <= {("=", noun)}:
                    return noun, [item for item in items if item not in own]
        return "match", items

    def _count(self, count: Item, items: list[Item]) -> list[str]:
        """Say how many match. If a thing is named, the other items describe only that one."""
        one, number = english.is_one(count.value or ""), self._blanks[id(count)]
        noun, items = self._noun(items)
        matches = (
            f"there is {number} {noun}" if one else f"there are {number} {english.plural(noun)}"
        )
        if (things := self._things(items))[0].name:
            return [sentence(matches), *(text for thing in things for text in _describe(thing))]
        conditions, asides = self._conditions(items)
        where = relative_clause(list(map(self._clause, conditions)), plural=not one)
        asides = asides if one else [english.it_to_they(aside) for aside in asides]
        return [sentence(f"{matches} {where}"), *asides]

    def _offer(self, items: list[Item]) -> list[str]:
        """Ask for a choice: among things, else among a slot's values, else among all items."""
        if len(things := self._things(items)) > 1:
            return [_choice_question(things)]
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
        return _choice_question([self._things([item])[0] for item in options])

    def _listed(self, items: Sequence[Item]) -> str:
        """Join the items' clauses in their own order, so that each stays with its thing."""
        return join([self._clause(item) for item in items])

    def _things(self, items: list[Item]) -> list[_Thing]:
        """Group items by thing. A name starts a thing; earlier items go with the first."""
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
        if yes_clause := self._yes_clause(item):
            default = f"do you want one {relative_clause([yes_clause])}"
        elif counted != label or counted in english.PERSONS | english.PERIODS:
            default = f"how many {counted} will that be"
        else:
            default = f"could you tell me {self._topic(item)}"
        return sentence(self._templates.get(_template_keys(item)[0], default), "?")

    def _clause(self, item: Item) -> str:
        """Return the clause that says one item, from its template or else its slot's name."""
        held, label, blank = stance(item), self._label(item), self._blanks[id(item)]
        own = next((self._templates[k] for k in _template_keys(item) if k in self._templates), None)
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
        is_number = (item.value or "").isdigit()
        return english.slot_clause(label, blank, "not " if denied else "", is_number)

    def _yes_clause(self, item: Item) -> str | None:
        """Return the clause for yes if the item's slot takes yes and no, or else None."""
        if own := self._templates.get(f"{key(item.slot)}={YES}"):
            return own
        is_yes_no = self._domain.is_yes_no(item.slot) or english.is_yes_no(self._label(item))
        return english.yes_or_no(self._label(item), True) if is_yes_no else None

    def _topic(self, item: Item) -> str:
        """Return a slot as a noun phrase: "the price", "whether it allows dogs"."""
        if yes_clause := self._yes_clause(item):
            return f"whether {yes_clause}"
        label = self._label(item)
        return f"what it is {label}" if label in english.PREPOSITIONS else f"the {label}"

    def _label(self, item: Item) -> str:
        return english.label(self._domain.slot(key(item.slot)).label or item.slot)


def _describe(thing: _Thing) -> list[str]:
    if thing.name is None:
        return list(map(sentence, thing.clauses))
    if not thing.clauses:
        return [sentence(f"there is {thing.name}")]
    first, *others = thing.clauses
    first = thing.name + first[2:] if is_about_it(first) else f"for {thing.name}, {first}"
    return list(map(sentence, [first, *others]))


def _only_sentence(noun: str, things: Sequence[_Thing]) -> str:
    where = relative_clause([clause for thing in things for clause in thing.clauses])
    if names := [thing.name for thing in things if thing.name]:
        return sentence(f"except for {join(names)}, there is no {noun} {where}")
    return sentence(f"there is only one {noun} {where}")


def _choice_question(options: Sequence[_Thing]) -> str:
    wanted = [
        f"{thing.name or 'one'} {relative_clause(thing.clauses)}".strip() for thing in options
    ]
    return sentence(f"do you want {join(wanted, 'or')}", "?")
