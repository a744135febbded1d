"""Reading a wording back into facts, as a listener would.

The reader is strict on purpose. Whatever could be heard in two ways is a doubt, and a wording with
a doubt is never served: the search has others, and a template stands behind them.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import takewhile

from sayline.nlg import english
from sayline.nlg.clauses import Clause, clauses, sentences
from sayline.nlg.domain import Trait
from sayline.nlg.lexicon import Lexicon, Stated, stated
from sayline.nlg.meaning import ASKED, DONTCARE, NO, UNKNOWN, YES, Words


class Scope(Enum):
    """What is in force at a word."""

    PLAIN = auto()
    NEGATED = auto()  # "does not allow"
    AFTER_NEGATED = auto()  # "does not allow dogs and": is the next thing negated too?
    AFTER_STANCE = auto()  # "you do not care about the area and": does the next thing matter?
    ANY = auto()  # "in any"
    INDIFFERENT = auto()  # "you do not care about"
    IGNORANT = auto()  # "there is no information on"


_STANCES = {Scope.INDIFFERENT: DONTCARE, Scope.IGNORANT: UNKNOWN}


@dataclass
class Mention:
    """A fact as read. A word may name several slots: "price" is the price and the price range."""

    slots: list[str]
    value: str
    clause: int


@dataclass
class Reading:
    mentions: list[Mention] = field(default_factory=list)
    traits: set[Trait] = field(default_factory=set)
    doubts: list[str] = field(default_factory=list)


def read(words: Words, lexicon: Lexicon) -> Reading:
    reading = Reading()
    denied = False
    for sentence in sentences(lexicon.tag(words)):
        part = _SentenceReader(sentence, lexicon).read()
        if part.mentions and reading.mentions and (denied or "denial" in part.traits):
            reading.doubts.append("some facts stand outside the denial")
        denied |= "denial" in part.traits
        reading.mentions += part.mentions
        reading.traits |= part.traits
        reading.doubts += part.doubts
    if denied and not reading.mentions:
        reading.doubts.append("it denies nothing")
    return reading


class _SentenceReader:
    """Goes through a sentence from left to right, keeping track of what is in force.

    Until its end, yes and no are those of the thing named: of smoking, not of `no_smoking`.
    """

    def __init__(self, sentence: Words, lexicon: Lexicon) -> None:
        self._sentence = sentence
        self._clauses = list(clauses(sentence))
        self._lexicon = lexicon
        self._reading = Reading()
        self._at = 0
        self._scope = Scope.PLAIN
        self._waiting = False  # the scope has not met what it applies to
        self._alternative = False  # there has been an "or" since the last mention

    def read(self) -> Reading:
        for clause in self._clauses:
            self._enter(clause)
            for position in range(len(clause.words)):
                self._take(clause.words, position)
            self._leave()
            self._at += 1
        if self._waiting:
            self._complete_alternative()
        for mention in self._reading.mentions:
            mention.value = self._lexicon.domain.slot(mention.slots[0]).of_named(mention.value)
        if english.is_question(self._sentence):
            self._reading.traits.add("question")
        elif any(mention.value == ASKED for mention in self._reading.mentions):
            self._doubt("it names a slot without saying its value")
        return self._reading

    def _enter(self, clause: Clause) -> None:
        """Decide how much of the last clause's scope reaches into this one."""
        listed = clause.continues_list and self._is_bare(clause)
        embedded = bool(self._clauses[self._at - 1].joints & {"if", "whether"})
        another = "whether" in clause.joints or clause.joints == {"or", "if"}
        restarts = clause.words[0] in {"there", "i", "we", "then"}
        has_subject = clause.words[0] in english.SUBJECTS or stated(clause.words[0])
        scope = Scope.PLAIN
        if self._scope in _STANCES:
            completes = self._waiting and clause.joints <= {"if", "whether", "with", "which"}
            if completes or listed or another:
                scope = self._scope
            elif not restarts and (embedded or not has_subject):
                scope = Scope.AFTER_STANCE
        elif self._scope is Scope.AFTER_STANCE and not restarts:
            scope = Scope.AFTER_STANCE
        elif self._scope is Scope.ANY and listed and self._list_closes():
            scope = Scope.ANY
        elif self._scope is Scope.AFTER_NEGATED:
            if clause.joints & {"or", "nor"} and not self._repeats_slot(clause):
                scope, self._waiting = Scope.NEGATED, True
            elif clause.continues_list and (listed or not _has_own_verb(clause)):
                scope = Scope.AFTER_NEGATED
        self._scope = scope
        self._alternative |= "or" in clause.joints and scope is Scope.PLAIN

    def _take(self, words: Words, at: int) -> None:
        word = words[at]
        if value := stated(word):
            self._take_value(value, words[at + 1 :])
        elif word in self._lexicon.named:
            self._take_name(word)
        elif word in english.NEGATIONS:
            self._take_negation(words[:at], words[at + 1 :])
        elif word in english.INDIFFERENCE:
            self._open(Scope.INDIFFERENT)
        elif word in english.IGNORANCE:
            self._open(Scope.IGNORANT)
        elif word in english.QUANTIFIERS:
            self._take_quantifier(words[:at], word, words[at + 1 :])
        elif word in english.EXCEPTIONS:
            self._take_exception(words[at + 1 :])
        elif word == "only":
            self._reading.traits.add("exclusion")
        elif any(map(str.isdigit, word)):
            self._doubt("it has a number that the act does not")

    def _take_value(self, value: Stated, after: Words) -> None:
        is_subject = value.slot == self._lexicon.domain.subject
        if self._scope is Scope.NEGATED or (self._scope in _STANCES and not is_subject):
            self._doubt(f"it takes back the {value.slot}")
        if is_subject and self._mentions_here() and self._has_subject():
            self._doubt("it runs two things together")
        # "<drive> of memory" gives the value to another slot. "<price> near <near>" does not.
        name, following, *_ = *(after[1:] if after[:1] == ("of",) else after), "", ""
        owners = self._lexicon.named.get(name, ())
        if owners and not is_subject and not self._belongs(name, value.slot):
            is_yes_no = self._lexicon.domain.slot(owners[0]).is_yes_no
            leads_on = name in english.RELATIONS and (
                stated(following) or following in english.ARTICLES
            )
            if not is_yes_no and not leads_on:
                self._doubt(f"it gives the {value.slot} as the {owners[0]}")
        self._mention([value.slot], self._lexicon.domain.slot(value.slot).of_named(value.value))

    def _take_name(self, word: str) -> None:
        slots = self._lexicon.named[word]
        if self._lexicon.domain.slot(slots[0]).is_yes_no:
            if not any(mention.slots == slots for mention in self._mentions_here()):
                self._take_yes_no(slots)
        elif self._scope is Scope.NEGATED:
            self._doubt(f"it takes back the {slots[0]}")
        elif any(set(m.slots) & set(slots) for m in self._mentions_here(bare=True)):
            return  # the second word of "price range"
        elif self._waiting or not self._has_value_nearby(word):
            stance = DONTCARE if self._scope is Scope.ANY else _STANCES.get(self._scope, ASKED)
            self._mention(slots, stance)

    def _take_yes_no(self, slots: list[str]) -> None:
        if "other" in self._clauses[self._at].words:
            self._doubt(f"the {slots[0]} could be heard either way")
        elif self._scope is Scope.NEGATED:
            self._mention(slots, NO)
            self._scope = Scope.AFTER_NEGATED
        elif self._scope in (Scope.ANY, Scope.AFTER_NEGATED, Scope.AFTER_STANCE):
            self._doubt(f"the {slots[0]} could be heard either way")
        else:
            self._mention(slots, _STANCES.get(self._scope, YES))

    def _take_negation(self, before: Words, after: Words) -> None:
        ahead = set(after[:4])
        here = self._mentions_here()
        # "And does not matter" and "in <area> does not matter" lack the "it" that they need.
        adrift = before[-1:] in (("does",), ("is",)) and (
            len(before) == 1 or any(map(stated, before))
        )
        if adrift and ahead & (english.CARING | english.KNOWING):
            self._doubt("it has no subject for what does not matter")
        elif ahead & english.CARING:
            self._open(Scope.INDIFFERENT)
        elif ahead & english.KNOWING:
            self._open(Scope.IGNORANT)
        elif self._scope in _STANCES:
            if self._clauses[self._at].joints != {"or"} or after:  # "... or not" changes nothing
                self._doubt("it negates what does not matter")
        elif self._scope is Scope.AFTER_STANCE and self._shares_subject():
            self._doubt("its negation could be part of what does not matter")
        elif english.PERMISSIONS & set(after[:1]) and here and here[-1].value == YES:
            self._apply_backwards(NO)
        elif set(before) & {"there", "i", "we"} and "denial" not in self._reading.traits:
            self._reading.traits.add("denial")
            if any(m.value not in _STANCES.values() for m in self._reading.mentions):
                self._doubt("some facts stand outside the denial")
        elif self._scope is Scope.NEGATED and not self._clauses[self._at].joints & {"or", "nor"}:
            self._doubt("it has a double negation")
        else:
            self._alternative |= "or" in self._clauses[self._at].joints
            self._open(Scope.NEGATED)

    def _take_quantifier(self, before: Words, word: str, after: Words) -> None:
        if self._scope in _STANCES or (word == "any" and english.NEGATIONS & set(before[-4:])):
            return  # "does not have any", "cannot find any"
        for ahead in after[:3]:
            if ahead in self._lexicon.named:
                self._open(Scope.ANY)
                return
            if ahead in self._lexicon.nouns or stated(ahead):
                break
        self._reading.traits.add("generality")

    def _take_exception(self, after: Words) -> None:
        """With "except <name>", a denial says that the named thing is the only one."""
        following = next((w for w in after if w not in {"for", "from", *english.ARTICLES}), "")
        value = stated(following)
        if value and value.slot == self._lexicon.domain.subject:
            self._reading.traits.add("exclusion")
            self._reading.traits.discard("denial")
        else:
            self._doubt("it makes an exception or a comparison")

    def _leave(self) -> None:
        if not self._waiting:
            return
        if self._scope is Scope.NEGATED:
            self._complete_alternative()
            self._scope = Scope.PLAIN
        elif self._scope in _STANCES and self._mentions_here(bare=True):
            self._apply_backwards(_STANCES[self._scope])  # "the area does not matter"
            self._scope, self._waiting = Scope.PLAIN, False

    def _apply_backwards(self, value: str) -> None:
        """Give a value to the slots just named, and to the list that they close."""
        for mention in self._mentions_here(bare=True):
            mention.value = value
        at = self._at
        while self._clauses[at].continues_list and self._is_bare(self._clauses[at - 1]):
            at -= 1
            for mention in (m for m in self._reading.mentions if m.clause == at):
                if mention.value != ASKED or value == NO:
                    self._doubt(f"the {mention.slots[0]} could be heard either way")
                mention.value = value

    def _complete_alternative(self) -> None:
        """In "... or not" and "... or do you not care", the slot is the one mentioned last."""
        last = self._reading.mentions[-1] if self._reading.mentions else None
        if last and self._alternative and self._scope in _STANCES:
            self._mention(last.slots, _STANCES[self._scope])
        elif last and self._alternative and last.value == YES:
            self._mention(last.slots, NO)
        elif not (last and self._alternative and last.value == DONTCARE):  # "if it does or not"
            self._doubt("it has a negation that applies to no fact")
        self._waiting = False

    def _open(self, scope: Scope) -> None:
        self._scope, self._waiting = scope, True

    def _mention(self, slots: list[str], value: str) -> None:
        if self._alternative and value != ASKED:
            self._reading.traits.add("choice")
        self._reading.mentions.append(Mention(slots, value, self._at))
        self._waiting &= self._scope in _STANCES and slots == [self._lexicon.domain.subject]
        self._alternative = False

    def _doubt(self, reason: str) -> None:
        self._reading.doubts.append(reason)

    def _mentions_here(self, bare: bool = False) -> list[Mention]:
        """This clause's mentions or, with `bare`, those of them that were made by a name."""
        by_name = (ASKED, YES, NO, DONTCARE, UNKNOWN)
        here = [mention for mention in self._reading.mentions if mention.clause == self._at]
        return [mention for mention in here if mention.value in by_name] if bare else here

    def _has_subject(self) -> bool:
        return any(m.slots == [self._lexicon.domain.subject] for m in self._reading.mentions)

    def _shares_subject(self) -> bool:
        """As the second clause does in "whether it has parking and does not allow dogs"."""
        clause = self._clauses[self._at]
        goes_on = clause.continues_list and "or" not in clause.joints
        return goes_on and clause.words[0] in english.AUXILIARIES | english.NEGATIONS

    def _belongs(self, word: str, slot: str) -> bool:
        return slot in self._lexicon.named[word] or slot in self._lexicon.domain.words.get(word, ())

    def _has_value_nearby(self, name: str) -> bool:
        """Whether a name has its value in this clause, or the next: "a screen that is <size>"."""
        words = self._clauses[self._at].words
        for following in self._clauses[self._at + 1 : self._at + 2]:
            words += following.words if following.joints <= english.RELATIVES else ()
        return any(self._belongs(name, value.slot) for value in filter(None, map(stated, words)))

    def _repeats_slot(self, clause: Clause) -> bool:
        last = self._reading.mentions[-1].slots if self._reading.mentions else None
        return any(self._lexicon.named.get(word) == last for word in clause.words)

    def _list_closes(self) -> bool:
        """Whether bare clauses lead on to an "and" or an "or": "any size, colour or price"."""
        items = takewhile(self._is_bare, self._clauses[self._at :])
        return any(item.joints & {"and", "or"} for item in items)

    def _is_bare(self, clause: Clause) -> bool:
        """Whether a clause only names a slot, like the items of a list: "the number of ports"."""
        first, *rest = clause.words
        opens = first in english.ARTICLES or first in self._lexicon.named or rest[:1] == ["of"]
        return opens and not any(w in english.AUXILIARIES or stated(w) for w in clause.words)


def _has_own_verb(clause: Clause) -> bool:
    """An earlier "does not" cannot reach "and allows dogs", but can reach "and allow dogs"."""
    first = clause.words[0]
    return first in english.SUBJECTS or first.endswith("s") or "are" in clause.words[:3]
