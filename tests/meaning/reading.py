"""What a text says of a slot, judged from the words around a mention.

Values that have been found are blanked with `§` (names with `@`), so positions never move.
"""

import re
from functools import cache

SPECIAL = {
    "yes": "yes",
    "true": "yes",
    "no": "no",
    "false": "no",
    "dontcare": "dontcare",
    "dont_care": "dontcare",
    "none": "none",
}
SPELLINGS = (
    ("\u2019", "'"),
    (r"\bcan(?:'?t|not)\b", "can not"),
    (r"\bwon't\b", "will not"),
    (r"n't\b|(?<=\bdo)nt\b|(?<=\bdoes)nt\b", " not"),
    (r"\b(it|there|that)'s\b", r"\1 is"),
    (r"\bnot only\b", "both"),
    (r"^0 |(?<=are )0 |(?<=ly )0 ", "no "),
    (r"[-\s]+", " "),
    (r" (?=[,.?!;](?: |$))", ""),
)

NEGATION = r"not|no(?!,)|non|never|without|neither|nor|lacks?|lacking|bans?|prohibits?|forbids?"
LINK = r"(?: (?:of|for)(?: the)? @+)?(?::| (?:is|are|of|as|at|being|in|the|an?|only|very|range))*"
MODIFIER = r"(?: (?:size[sd]?|range[sd]?|rated|of|end|to|in|for))*"

# Phrases that leave open the slots after them, and the slots before them.
OPEN_AHEAD = {
    "dontcare": r"not (?:\w+ly )?(?:care|mind|caring|consider(?:ing)?)"
    r"|(?:not |un)(?:concerned|worried|picky)"
    r"|(?:no|without(?: a| any)?|not have(?: a| any)?) (?:\w+ )?(?:preferences?|concern|regard)"
    r"|regardless|irrespective|no matter|ignoring|disregarding|with or without|may or may not"
    r"|it (?:does not matter|is not important)|not matter(?= (?:if|whether|what|which|about|how))"
    r"|whether or not|no (?:specific|particular)|whatever|any number of",
    "none": r"not (?:know|sure)|(?:no|not(?: \w+){0,3}) (?:information|info|data|details|record)"
    r"|unknown|not (?:say|tell)|(?:i|we) (?:do not have|have no)",
}
OPEN_BEHIND = {
    "dontcare": r"(?<!it )(?:does|do) not matter|(?:is|are) (?:irrelevant|unimportant|optional"
    r"|(?:not|no|of no) (?:an? )?(?:important|issue|concern|relevant|factor|object|priority))",
    "none": r"(?:is|are) (?:unknown|not known|not listed)"
    r"|(?:information|details|specifications) (?:is|are) (?:not |un)available",
}
ANY = r"any|all|every|various|varying|variety|different|either"
ENDS_AHEAD = (
    r"[.;?!§]|\b(?:but|there are|as long as|so|while|each|that|without|(?<=.{2})where"
    r"|(?:and|,) (?:you|i|we|want|need|with|for|not|no|in|which)"
    r"|(?:you|and) (?:want|are looking))\b"
    r"|, (?:it|they|you|with|which|not)\b"
)
NEW_PREDICATE = r"(?:\band|,) (?:it |they )?(?:is|are|has|have|does|do|allows?|accepts?)\b"
ENDS_BEHIND = r"[.;?!§]|\b(?:but|if|where|when|while|as long as|and (?:whether|it))\b"
ENDS_CLAUSE = (
    r"[.,;?!]|\b(?:and|but|that|which|where|while|whereas|if|with|although|though|yet|however)\b"
)
PERMITTED = (
    r"(?: (?:access|connection|service|use|ports?))? (?:is|are|will|can)?( ?not| ?no)?(?: be)? ?"
    r"(?:allowed|accepted|welcomed?|permitted|available|provided|included|offered|(?<=no)\b)"
)
REFUSED = r" (?:free|unfriendly|friendly:? no|(?:is|are) (?:banned|prohibited|unavailable))\b"


def normal(text):
    text = text.lower()
    for old, new in SPELLINGS:
        text = re.sub(old, new, text)
    return text.strip()


def slot_key(name):
    return re.sub(r"[ _]", "", name.lower())


@cache
def whole(pattern):
    """The pattern as whole words; `a` is no word of `a+`, nor `8` of `8.1`."""
    return re.compile(rf"(?<![\w+])(?<!\d\.)(?:{pattern or '(?!)'})(?![\w+]|\.\d)")


def either(*patterns):
    return "|".join(filter(None, patterns)) or "(?!)"


def last_part(boundary, text):
    return re.split(boundary, text)[-1]


def label_side(slot, text, start, end, lists=True):
    """2 if the slot is named just after the value, 1 if just before it, otherwise 0."""
    topic = either(slot.topic)
    lists = lists and slot.labelled  # "a small or large drive"
    option = either("§+", *slot.words.values(), *slot.labelled.values())
    others = rf"(?:(?:,|,? or|,? and) (?:an? )?(?:{option}))*" if lists else ""
    if re.match(rf"{others}{MODIFIER} (?:{either(slot.topic, slot.after)})\b", text[end:]):
        return 2
    others = rf"(?: (?:{option})(?:,|,? or))*" if lists else ""
    lead = rf"\b(?:(?:{topic}){LINK}{others}|(?:{either(slot.before)})(?: the)?) $"
    return int(bool(re.search(lead, text[max(0, start - 80) : start])))


def is_denied(text, start):
    """Whether the value that starts here is negated: `is not in the north`."""
    glue = r"is|be|in|an?|the|near|to|at|on|serve|serving|have|good|for|located|very|other than"
    return bool(re.search(rf"\b(?:not|never|other than)(?: (?:{glue}))* $", text[:start]))


def polarity(slot, text, match, binary_topics):
    """Yes or no, for a yes/no slot that is named at `match`."""
    before, after = text[: match.start()], text[match.end() :]
    listed = rf"(?:(?:,| or| nor) (?:{binary_topics}))*"
    predicate = re.match(listed + PERMITTED, after)
    if not predicate:  # "no dogs and cards" shares the negation
        before = re.sub(rf"\b(?:{binary_topics})(?: and|,) $", "", before)
    clause = last_part(ENDS_CLAUSE, before)
    clause = last_part(r"\bor (?=one|an? |do |would |is |does )", clause)
    negative = bool(
        whole(NEGATION).search(clause)
        or (predicate and predicate[1])
        or re.match(REFUSED, after)
        or re.match(r" (?:\w+ )?(?:is|are) not(?: \w+ed)?(?:[.,]| and| but|$)", after)
    )
    return "no" if negative != bool(whole(slot.opposite).fullmatch(match[0])) else "yes"


def stances(slot, text, match, topics, binary_topics):
    """The readings of a slot's mention: yes, no, dontcare or none. Two where English allows two."""
    before, after = text[: match.start()], text[match.end() :]
    plain = {polarity(slot, text, match, binary_topics)} if slot.binary else set()
    found = set()
    for stance, pattern in OPEN_AHEAD.items():
        for marker in whole(pattern).finditer(before):
            gap = before[marker.end() :]
            if re.search(ENDS_AHEAD, gap):
                continue
            found.add(stance)
            if re.search(NEW_PREDICATE, gap):
                found |= plain
                if slot.binary and not re.search(r"\b(?:if|whether)\b", gap):
                    found.remove(stance)
    for stance, pattern in OPEN_BEHIND.items():
        marker = whole(pattern).search(after)
        if marker and not re.search(ENDS_BEHIND, gap := after[: marker.start()]):
            found.add(stance)
            governed = re.search(r"\b(?:if|whether)\b[^,.]*$|(?:^|\. |where )(?:the )?$", before)
            if re.search(r",|\band\b", gap) and slot.binary and not governed:
                found = (found - {stance}) | plain
    filler = rf"(?:,? (?:of|the|an?|or|and|kinds?|types?|number|amount|sized?|over|{topics}))*"
    if not slot.binary and (
        re.search(rf"\b(?:{ANY}){filler} $", before) or match[0].startswith("any")
    ):
        found.add("dontcare")
    return found or plain


def owner(text, start, end, names):
    """In a comparison, the name that a mention describes. `names` are (position, name) pairs."""
    following = [(at, name) for at, name in names if at >= end]
    preceding = [(at, name) for at, name in names if at < start]
    if not preceding or not following:
        return (preceding[-1] if preceding else following[0])[1]
    behind, ahead = text[preceding[-1][0] : start], text[end : following[0][0]]
    turn = r"[.;?]|\b(?:while|whereas|but|or|versus|vs|than|compared?|and the|to (?:the|a))\b"
    opens_ahead = re.search(turn, behind) and not re.search(rf"{turn}|,|\band\b", ahead)
    fronted = re.search(r"\. with an? $", behind, re.I) and re.fullmatch(r"[\w ]*, the ", ahead)
    opens_ahead = opens_ahead or fronted
    resumed = re.search(r"\bit\b", last_part(turn, behind))
    return (following[0] if opens_ahead and not resumed else preceding[-1])[1]
