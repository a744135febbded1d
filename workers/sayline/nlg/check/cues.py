"""What each kind of word does to a listener: a value, a slot's name, a negation, a quantifier."""

from sayline.nlg.check.lexicon import Lexicon, Stated, stated
from sayline.nlg.check.listener import Listener
from sayline.nlg.check.scope import STANCES, Scope
from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.clauses import Clause
from sayline.nlg.meaning import ASKED, DONTCARE, NO, YES, Words


def take_word(listener: Listener, words: Words, at: int) -> None:
    word = words[at]
    if value := stated(word):
        _take_value(listener, value, words[at + 1 :])
    elif word in listener.lexicon.named:
        _take_name(listener, word)
    elif word in english.NEGATIONS:
        _take_negation(listener, words[:at], words[at + 1 :])
    elif word in english.INDIFFERENCE:
        listener.open(Scope.INDIFFERENT)
    elif word in english.IGNORANCE:
        listener.open(Scope.IGNORANT)
    elif word in english.QUANTIFIERS:
        _take_quantifier(listener, words[:at], word, words[at + 1 :])
    elif word in english.EXCEPTIONS:
        _take_exception(listener, words[at + 1 :])
    elif word == "only":
        listener.reading.traits.add("exclusion")
    elif any(map(str.isdigit, word)):
        listener.doubt("it has a number that the act does not")


def _take_value(listener: Listener, value: Stated, after: Words) -> None:
    is_subject = value.slot == listener.lexicon.domain.subject
    if listener.scope is Scope.NEGATED or (listener.scope in STANCES and not is_subject):
        listener.doubt(f"it takes back the {value.slot}")
    if is_subject and listener.mentions_here() and _has_subject(listener):
        listener.doubt("it runs two things together")
    # "<drive> of memory" gives the value to another slot. "<price> near <near>" does not.
    name, following, *_ = *(after[1:] if after[:1] == ("of",) else after), "", ""
    owners = listener.lexicon.named.get(name, ())
    if owners and not is_subject and not _belongs(listener.lexicon, name, value.slot):
        is_yes_no = listener.lexicon.domain.slot(owners[0]).is_yes_no
        leads_on = name in english.RELATIONS and (
            stated(following) or following in english.ARTICLES
        )
        if not is_yes_no and not leads_on:
            listener.doubt(f"it gives the {value.slot} as the {owners[0]}")
    listener.mention([value.slot], listener.lexicon.domain.slot(value.slot).of_named(value.value))


def _take_name(listener: Listener, word: str) -> None:
    slots = listener.lexicon.named[word]
    if listener.lexicon.domain.slot(slots[0]).is_yes_no:
        if not any(mention.slots == slots for mention in listener.mentions_here()):
            _take_yes_no(listener, slots)
    elif listener.scope is Scope.NEGATED:
        listener.doubt(f"it takes back the {slots[0]}")
    elif any(set(m.slots) & set(slots) for m in listener.mentions_here(bare=True)):
        return  # the second word of "price range"
    elif listener.waiting or not _has_value_nearby(listener, word):
        stance = DONTCARE if listener.scope is Scope.ANY else STANCES.get(listener.scope, ASKED)
        listener.mention(slots, stance)


def _take_yes_no(listener: Listener, slots: list[str]) -> None:
    if "other" in listener.clause.words:
        listener.doubt(f"the {slots[0]} could be heard either way")
    elif listener.scope is Scope.NEGATED:
        listener.mention(slots, NO)
        listener.scope = Scope.AFTER_NEGATED
    elif listener.scope in (Scope.ANY, Scope.AFTER_NEGATED, Scope.AFTER_STANCE):
        listener.doubt(f"the {slots[0]} could be heard either way")
    else:
        listener.mention(slots, STANCES.get(listener.scope, YES))


def _take_negation(listener: Listener, before: Words, after: Words) -> None:
    ahead = set(after[:4])
    here = listener.mentions_here()
    # "And does not matter" and "in <area> does not matter" lack the "it" that they need.
    adrift = before[-1:] in (("does",), ("is",)) and (len(before) == 1 or any(map(stated, before)))
    if adrift and ahead & (english.CARING | english.KNOWING):
        listener.doubt("it has no subject for what does not matter")
    elif ahead & english.CARING:
        listener.open(Scope.INDIFFERENT)
    elif ahead & english.KNOWING:
        listener.open(Scope.IGNORANT)
    elif listener.scope in STANCES:
        if listener.clause.joints != {"or"} or after:  # "... or not" changes nothing
            listener.doubt("it negates what does not matter")
    elif listener.scope is Scope.AFTER_STANCE and _shares_subject(listener.clause):
        listener.doubt("its negation could be part of what does not matter")
    elif english.PERMISSIONS & set(after[:1]) and here and here[-1].value == YES:
        listener.apply_backwards(NO)
    elif set(before) & {"there", "i", "we"} and "denial" not in listener.reading.traits:
        listener.reading.traits.add("denial")
        if any(m.value not in STANCES.values() for m in listener.reading.mentions):
            listener.doubt("some facts stand outside the denial")
    elif listener.scope is Scope.NEGATED and not listener.clause.joints & {"or", "nor"}:
        listener.doubt("it has a double negation")
    else:
        listener.alternative |= "or" in listener.clause.joints
        listener.open(Scope.NEGATED)


def _take_quantifier(listener: Listener, before: Words, word: str, after: Words) -> None:
    if listener.scope in STANCES or (word == "any" and english.NEGATIONS & set(before[-4:])):
        return  # "does not have any", "cannot find any"
    for ahead in after[:3]:
        if ahead in listener.lexicon.named:
            listener.open(Scope.ANY)
            return
        if ahead in listener.lexicon.nouns or stated(ahead):
            break
    listener.reading.traits.add("generality")


def _take_exception(listener: Listener, after: Words) -> None:
    """With "except <name>", a denial says that the named thing is the only one."""
    following = next((w for w in after if w not in {"for", "from", *english.ARTICLES}), "")
    value = stated(following)
    if value and value.slot == listener.lexicon.domain.subject:
        listener.reading.traits.add("exclusion")
        listener.reading.traits.discard("denial")
    else:
        listener.doubt("it makes an exception or a comparison")


def _has_subject(listener: Listener) -> bool:
    return any(m.slots == [listener.lexicon.domain.subject] for m in listener.reading.mentions)


def _shares_subject(clause: Clause) -> bool:
    """As the second clause does in "whether it has parking and does not allow dogs"."""
    goes_on = clause.continues_list and "or" not in clause.joints
    return goes_on and clause.words[0] in english.AUXILIARIES | english.NEGATIONS


def _belongs(lexicon: Lexicon, word: str, slot: str) -> bool:
    return slot in lexicon.named[word] or slot in lexicon.domain.words.get(word, ())


def _has_value_nearby(listener: Listener, name: str) -> bool:
    """Whether a name has its value in this clause, or the next: "a screen that is <size>"."""
    words = listener.clause.words
    for following in listener.clauses[listener.at + 1 : listener.at + 2]:
        words += following.words if following.joints <= english.RELATIVES else ()
    return any(
        _belongs(listener.lexicon, name, value.slot) for value in filter(None, map(stated, words))
    )
