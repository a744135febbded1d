"""What has been heard of a sentence so far, and what is in force."""

from dataclasses import dataclass, field

from sayline.nlg.check.lexicon import Lexicon
from sayline.nlg.check.scope import (
    STANCES,
    Scope,
    after_any,
    after_negated,
    after_stance,
    is_bare,
    restarts,
)
from sayline.nlg.knowledge.clauses import Clause
from sayline.nlg.knowledge.domain import Trait
from sayline.nlg.meaning import ASKED, DONTCARE, NO, UNKNOWN, YES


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


class Listener:
    def __init__(self, clauses: list[Clause], lexicon: Lexicon) -> None:
        self.clauses = clauses
        self.lexicon = lexicon
        self.reading = Reading()
        self.at = 0
        self.scope = Scope.PLAIN
        self.waiting = False  # the scope has not met what it applies to
        self.alternative = False  # there has been an "or" since the last mention

    @property
    def clause(self) -> Clause:
        return self.clauses[self.at]

    def enter(self, at: int) -> None:
        """Decide how much of the last clause's scope reaches into this one."""
        previous, clause, lexicon = self.clause, self.clauses[at], self.lexicon
        self.at = at
        if self.scope in STANCES:
            self.scope = after_stance(self.scope, self.waiting, previous, clause, lexicon)
        elif self.scope is Scope.ANY:
            self.scope = after_any(self.clauses[at:], lexicon)
        elif self.scope is Scope.AFTER_NEGATED:
            self.scope = after_negated(self.reading.mentions[-1].slots, clause, lexicon)
            self.waiting |= self.scope is Scope.NEGATED
        elif self.scope is not Scope.AFTER_STANCE or restarts(clause):
            self.scope = Scope.PLAIN
        self.alternative |= "or" in clause.joints and self.scope is Scope.PLAIN

    def leave(self) -> None:
        if not self.waiting:
            return
        if self.scope is Scope.NEGATED:
            self._complete_alternative()
            self.scope = Scope.PLAIN
        elif self.scope in STANCES and self.mentions_here(bare=True):
            self.apply_backwards(STANCES[self.scope])  # "the area does not matter"
            self.scope, self.waiting = Scope.PLAIN, False

    def finish(self) -> Reading:
        if self.waiting:
            self._complete_alternative()
        return self.reading

    def open(self, scope: Scope) -> None:
        self.scope, self.waiting = scope, True

    def mention(self, slots: list[str], value: str) -> None:
        if self.alternative and value != ASKED:
            self.reading.traits.add("choice")
        self.reading.mentions.append(Mention(slots, value, self.at))
        self.waiting &= self.scope in STANCES and slots == [self.lexicon.domain.subject]
        self.alternative = False

    def doubt(self, reason: str) -> None:
        self.reading.doubts.append(reason)

    def mentions_here(self, bare: bool = False) -> list[Mention]:
        """This clause's mentions or, with `bare`, those of them that were made by a name."""
        by_name = (ASKED, YES, NO, DONTCARE, UNKNOWN)
        here = [mention for mention in self.reading.mentions if mention.clause == self.at]
        return [mention for mention in here if mention.value in by_name] if bare else here

    def apply_backwards(self, value: str) -> None:
        """Give a value to the slots just named, and to the list that they close."""
        for mention in self.mentions_here(bare=True):
            mention.value = value
        at = self.at
        while self.clauses[at].continues_list and is_bare(self.clauses[at - 1], self.lexicon):
            at -= 1
            for mention in (m for m in self.reading.mentions if m.clause == at):
                if mention.value != ASKED or value == NO:
                    self.doubt(f"the {mention.slots[0]} could be heard either way")
                mention.value = value

    def _complete_alternative(self) -> None:
        """In "... or not" and "... or do you not care", the slot is the one mentioned last."""
        last = self.reading.mentions[-1] if self.reading.mentions else None
        if last and self.alternative and self.scope in STANCES:
            self.mention(last.slots, STANCES[self.scope])
        elif last and self.alternative and last.value == YES:
            self.mention(last.slots, NO)
        elif not (last and self.alternative and last.value == DONTCARE):  # "if it does or not"
            self.doubt("it has a negation that applies to no fact")
        self.waiting = False
