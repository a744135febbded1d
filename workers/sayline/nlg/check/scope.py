"""What a negation or a "does not matter" applies to, and how far it reaches."""

from collections.abc import Sequence
from enum import Enum, auto
from itertools import takewhile

from sayline.nlg.check.lexicon import Lexicon, stated
from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.clauses import Clause
from sayline.nlg.meaning import DONTCARE, UNKNOWN


class Scope(Enum):
    """What is in force at a word."""

    PLAIN = auto()
    NEGATED = auto()  # "does not allow"
    AFTER_NEGATED = auto()  # "does not allow dogs and": is the next thing negated too?
    AFTER_STANCE = auto()  # "you do not care about the area and": does the next thing matter?
    ANY = auto()  # "in any"
    INDIFFERENT = auto()  # "you do not care about"
    IGNORANT = auto()  # "there is no information on"


STANCES = {Scope.INDIFFERENT: DONTCARE, Scope.IGNORANT: UNKNOWN}


def after_stance(
    stance: Scope, waiting: bool, previous: Clause, clause: Clause, lexicon: Lexicon
) -> Scope:
    """What is left of "you do not care about" in the next clause."""
    completes = waiting and clause.joints <= {"if", "whether", "with", "which"}
    another = "whether" in clause.joints or clause.joints == {"or", "if"}
    if completes or another or (clause.continues_list and is_bare(clause, lexicon)):
        return stance
    embedded = previous.joints & {"if", "whether"}
    has_subject = clause.words[0] in english.SUBJECTS or stated(clause.words[0])
    goes_on = not restarts(clause) and (embedded or not has_subject)
    return Scope.AFTER_STANCE if goes_on else Scope.PLAIN


def after_any(ahead: Sequence[Clause], lexicon: Lexicon) -> Scope:
    """It lasts where bare clauses lead on to an "and" or an "or": "any size, colour or price"."""
    items = takewhile(lambda clause: is_bare(clause, lexicon), ahead)
    closes = any(item.joints & {"and", "or"} for item in items)
    return Scope.ANY if ahead[0].continues_list and closes else Scope.PLAIN


def after_negated(slots: list[str], clause: Clause, lexicon: Lexicon) -> Scope:
    """What is left of "does not allow dogs" in the next clause. `slots` were mentioned last."""
    repeats_slot = any(lexicon.named.get(word) == slots for word in clause.words)
    if clause.joints & {"or", "nor"} and not repeats_slot:
        return Scope.NEGATED
    if clause.continues_list and (is_bare(clause, lexicon) or not _has_own_verb(clause)):
        return Scope.AFTER_NEGATED
    return Scope.PLAIN


def restarts(clause: Clause) -> bool:
    return clause.words[0] in {"there", "i", "we", "then"}


def is_bare(clause: Clause, lexicon: Lexicon) -> bool:
    """Whether a clause only names a slot, like the items of a list: "the number of ports"."""
    first, *rest = clause.words
    opens = first in english.ARTICLES or first in lexicon.named or rest[:1] == ["of"]
    return opens and not any(w in english.AUXILIARIES or stated(w) for w in clause.words)


def _has_own_verb(clause: Clause) -> bool:
    """An earlier "does not" cannot reach "and allows dogs", but can reach "and allow dogs"."""
    first = clause.words[0]
    return first in english.SUBJECTS or first.endswith("s") or "are" in clause.words[:3]
