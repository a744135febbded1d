"""English grammar: agreement with a value, what a slot's name suggests, and building clauses.

Nothing here decides whether a wording is true. The check does that, and it knows no grammar.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_AUXILIARIES = _words("is are am was were do does did has have had can could will would may should")
_SUBJECTS = _words("i we you it they there")
_QUESTION_WORDS = _words("what which where how when who")
_QUESTION_TAGS = _words("correct right ok okay")
PREPOSITIONS = _words("about as at by for from in into near of on to than with within")
JOINTS = _words(", ; : and or nor & but that which who with where when while if because")
FUNCTION_WORDS = frozenset().union(
    *(_AUXILIARIES, _SUBJECTS, _QUESTION_WORDS, PREPOSITIONS, JOINTS),
    _words("a an the this its your me us be no not only just also please yes pm"),
)
_BEFORE_A_COUNT = FUNCTION_WORDS | _words(
    "want wants need needs like found find got book booked booking reserve reserved reserving "
    "buy bought buying takes take makes includes features offers confirm costs lasts "
    "stay stays staying"
)
_REFERRING_WORDS = _words("it its the they their this you your")
_ENGLISH_MARKERS = _words(
    "the you your is are and what which there it that this sorry please have does with from would "
    "how when where next goodbye thanks"
)
"""Words that are common in English, and rare in other languages with the same alphabet."""

_SINGULARS = {"people": "person", "children": "child", "buses": "bus", "men": "man"}
_PLURALS = {singular: plural for plural, singular in _SINGULARS.items()}
PERSONS = _words(
    "people persons guests adults children travelers travellers passengers riders diners"
)
PERIODS = _words("minutes hours nights days weeks months years")

_PERMISSIONS = _words("allowed permitted accepted welcome available included provided required")
_ADJECTIVE = re.compile(
    r"(free|friendly|able|ible|proof|less|[a-z]{3}ed|direct|electric|open|nonstop|vegan|vegetarian"
    r"|organic|automatic|private|new|late|urgent|active|valid|spicy|halal|kosher|stock|time)$"
)
_VERBS = _words(
    "accepts allows comes contains includes needs offers provides requires serves supports takes"
)
_INTENT_VERBS = "add|book|buy|cancel|check|find|get|make|play|rent|reserve|schedule|search|transfer"
_LABELS = {
    **dict.fromkeys(["from", "depart", "origin"], "starting point"),
    **dict.fromkeys(["to", "dest"], "destination"),
    **dict.fromkeys(["leave", "leaves", "leave at", "leaveat", "departs"], "departure time"),
    **dict.fromkeys(["arrive", "arrives", "arrive by", "arriveby"], "arrival time"),
    **dict.fromkeys(["post", "postcode"], "postcode"),
    "addr": "address",
    "ref": "reference",
    "phone": "phone number",
    "pricerange": "price range",
    "trainid": "train number",
    "stay": "number of nights",
    "bookstay": "number of nights",
    "bookpeople": "people",
    "bookday": "day",
    "booktime": "time",
    "this": "choice",
    "good for meal": "meal",
}

_VOWEL_SOUND = re.compile(
    r"""
    (?! eu | ewe | uni(?![dmn]) | u[bfgkrst][aeiou] | ukr | usb | one\b | once\b | u(?![a-z]{2}) )
    [aeiou]
    | hour | honest | hono | heir
    | 8 | 1[18] (?:,?\d{3})* (?!\d)
    | [fhlmnrsx] (?![a-z]) | [fhlmnrsx] [b-df-hj-np-tv-xz]{1,3} (?:\b|\d) | hdmi    # as letters
    """,
    re.VERBOSE,
)
_TITLE = re.compile(r"(mr|mrs|ms|st|mt|ft)\b")
_ARTICLE = re.compile(r"\b(an?|the) $", re.IGNORECASE)
_OWN_ARTICLE = re.compile(r"(?i:the) \w|An? [A-Z]")
_WORD_EDGE = re.compile(r"\b")
_POSSESSIVE = re.compile(r"['’]s\b")
_RELATIVE_DAY = re.compile(
    r"(later )?to(day|morrow|night)\b|(the )?day after|(this|next) (\w+day|week|month)",
    re.IGNORECASE,
)
_SINGULAR_UNIT = re.compile(r"(?!1 )[\d.]+ (hour|minute|day|year|watt|volt|dollar|pound|mile)")
_NOUNS = re.compile(r" ([a-z]+|[A-Z]{2,})(?: ([a-z]+))?\b")


def is_english(texts: Sequence[str]) -> bool:
    """Whether texts are in English: a third of them must hold a common English word."""
    marked = sum(
        not _ENGLISH_MARKERS.isdisjoint(re.findall(r"\w+", text.lower())) for text in texts
    )
    return marked >= len(texts) / 3


def article(following: str) -> str:
    """Return `a` or `an`, by the sound that the next word begins with."""
    plain = unicodedata.normalize("NFKD", following).lower().lstrip("\"'($£€")
    return "an" if _VOWEL_SOUND.match(plain) and not _TITLE.match(plain) else "a"


def is_one(value: str) -> bool:
    """Whether a value takes the singular."""
    return value.lower() in ("1", "one")


def is_plural(word: str) -> bool:
    """Whether a word looks like a plural noun."""
    regular = len(word) > 3 and word.endswith("s") and not word.endswith(("ss", "us", "is"))
    return word in _SINGULARS or (regular and word not in FUNCTION_WORDS)


def is_third_person(word: str) -> bool:
    """Whether a word after a name looks like its verb: "is", "serves", but not "address"."""
    return word.isalpha() and word.endswith("s") and not word.endswith("ss")


def plural(noun: str) -> str:
    if re.search(r"[^aeiou]y$", noun):
        return f"{noun[:-1]}ies"
    return _PLURALS.get(noun) or noun + ("es" if noun.endswith(("s", "ch", "sh", "x")) else "s")


def plural_predicate(predicate: str) -> str | None:
    """Turn "serves tea" into "serve tea". Return None if more than the verb would change."""
    verb, _, rest = predicate.partition(" ")
    if re.match(r"is (not )?an? ", predicate) or re.search(r"\b(and|but|its)\b", rest):
        return None
    irregular = {"is": "are", "has": "have", "does": "do", "can": "can", "cannot": "cannot"}
    form = irregular.get(verb) or (_without_s(verb) if verb.endswith("s") else None)
    return form and f"{form} {rest}".strip()


def _without_s(word: str) -> str:
    return re.sub(
        r"(?<=[^aeiou])ies$|(?:(?<=ch)|(?<=sh)|(?<=x)|(?<=ss))es$|s$",
        lambda ending: "y" if ending[0] == "ies" else "",
        word,
    )


def agree(before: str, value: str, after: str, slot: str) -> tuple[str, str]:
    """Return the text before and after a slot's value, changed to agree with the value.

    This runs for each value in each wording, so every rule starts with its cheapest test.
    """
    if before[-4:].lower().endswith(("a ", "an ", "the ")):
        before = _fit_article(before, value, after, is_name=slot.lower().endswith("name"))
    if before.endswith(" on ") and _RELATIVE_DAY.match(value):
        before = before.removesuffix("on ")
    if value.endswith(("'s", "’s", "s'")) and _POSSESSIVE.match(after):
        after = after[2:]
    if after.startswith("-s") and _WORD_EDGE.match(after, 2):  # a corpus's plural: "4 hour-s"
        after = after[1:] if _SINGULAR_UNIT.fullmatch(value) else after[2:]
    if " " in value:  # avoid "fast food food"
        last_word = value[value.rindex(" ") :].lower()
        if after.startswith(last_word) and _WORD_EDGE.match(after, len(last_word)):
            after = after[len(last_word) :]
    return _count_one(before, after) if is_one(value) else (before, after)


def _fit_article(before: str, value: str, after: str, is_name: bool) -> str:
    """Drop an article that the value cannot take, or choose between `a` and `an`."""
    if not (found := _ARTICLE.search(before[-5:])):
        return before
    written, stem = found[1], before[: -len(found[0])]
    if _OWN_ARTICLE.match(value) or (is_name and _POSSESSIVE.search(value)):
        return stem
    is_letter = written == "A" and stem.rstrip(" ")[-1:].isalnum()  # "gate A"
    if written.lower() == "the" or is_letter:
        return before
    return stem if _is_plural_object(value, after) else f"{stem}{written[0]}{article(value)[1:]} "


def _is_plural_object(value: str, after: str) -> bool:
    """Whether a value such as "3d glasses and a stand" is plural, and no noun follows it."""
    if not after.startswith((".", ",", "?", " and ")):
        return False
    first = re.split(r",| and | with ", value)[0].split()
    return bool(first) and is_plural(first[-1])


def _count_one(before: str, after: str) -> tuple[str, str]:
    """Say "1 hdmi port" and "there is 1", but leave "platform 1 closes" alone."""
    if (nouns := _nouns_counted(before, after)) is None:
        return before, after
    for group in (1, 2):
        if nouns[group] and is_plural(nouns[group]) and nouns[group] not in _VERBS:
            singular = _SINGULARS.get(nouns[group]) or _without_s(nouns[group])
            after = after[: nouns.start(group)] + singular + after[nouns.end(group) :]
            return re.sub(r"\b([Tt]here) are $", r"\1 is ", before), after
    return before, after


def counts(before: str, after: str) -> bool:
    """Whether a number between these words counts something, so that they must agree with it."""
    return _nouns_counted(before, after) is not None


def _nouns_counted(before: str, after: str) -> re.Match[str] | None:
    """Match the one or two words after a number, if it counts them."""
    previous = re.findall(r"(\w+)(?:['’]\w+)? $", before.lower())  # "that's" is read as "that"
    nouns = _NOUNS.match(after)
    if not nouns or nouns[1] in FUNCTION_WORDS or not _BEFORE_A_COUNT.issuperset(previous):
        return None
    return nouns


def refers_back(opening: str) -> bool:
    """Whether a sentence's opening refers to a thing named earlier: "It is", "The price is"."""
    return not opening or opening.split()[0].lower() in _REFERRING_WORDS


def is_tag(question: str) -> bool:
    """Whether a question only asks for a yes: "Is that right?"."""
    return not _QUESTION_TAGS.isdisjoint(re.findall(r"\w+", question.lower())[-1:])


def is_question(words: Sequence[str]) -> bool:
    """Whether a sentence without its mark asks something, going by its word order."""
    for before, word, after in zip([",", *words], words, [*words[1:], ""], strict=False):
        inverted = word in _AUXILIARIES and (after in _SUBJECTS or after == "that")
        if inverted and before not in _SUBJECTS and before != "nor":
            return True
        if word == "how" and after == "about":
            return True
    opening = bool(words) and words[0] in _QUESTION_WORDS | _AUXILIARIES
    return opening or (len(words) > 1 and words[-1] in _QUESTION_TAGS)


@lru_cache(4_096)
def spaced(name: str) -> str:
    """Turn `priceRange` or `price_range` into `price range`."""
    words = re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))
    return " ".join(words).lower() or "detail"


def label(name: str) -> str:
    """Return a slot's name in words, with the usual abbreviations spelled out."""
    return _LABELS.get(spaced(name), spaced(name))


def is_yes_no(name: str) -> bool:
    """Whether a slot is named like half a sentence: `is_open`, `has_garden`, `dogs_allowed`."""
    words = spaced(name).split()
    opens = len(words) > 1 and words[0] in {"is", "has", "can"} | _VERBS
    return opens or words[-1] in _PERMISSIONS or words[-1].endswith(("free", "friendly", "dable"))


def yes_or_no(name: str, holds: bool) -> str:
    """Make a clause from a yes/no slot's label: "it has no garden", "it is nut free"."""
    words = name.split()
    positive = [word for word in words if word not in ("no", "not")]
    if positive and len(positive) < len(words):  # not "it has no no wifi"
        words, holds = positive, not holds
    negation, first, rest = "" if holds else "not ", words[0], " ".join(words[1:])
    if rest and first in ("is", "can"):
        return f"it {first} {negation}{rest}".replace("can not", "cannot")
    if rest and first in _VERBS:
        return f"it {first if holds else f'does not {first[:-1]}'} {rest}"
    if rest and words[-1] in _PERMISSIONS and first != "has":
        verb = "are" if is_plural(words[-2]) else "is"
        return f"{' '.join(words[:-1])} {verb} {negation}{words[-1]}"
    if first != "has" and (_ADJECTIVE.search(words[-1]) or words[-1] in _PERMISSIONS):
        return f"it is {negation}{' '.join(words)}"
    return f"it has {'' if holds else 'no '}{rest if rest and first == 'has' else ' '.join(words)}"


def slot_clause(label: str, value: str, negation: str, is_number: bool) -> str:
    """Make a clause from a slot's label and its value: "the food is thai", "it has 4 stars"."""
    if label in PREPOSITIONS:
        return f"it is {negation}{label} {value}"
    if is_number and label in PERSONS | PERIODS:
        return f"it is {negation}for {value} {label}"
    plural = is_plural(label.split(" of ")[0].rpartition(" ")[2])
    if is_number and plural:
        return f"it {'does not have' if negation else 'has'} {value} {label}"
    return f"the {label} {'are' if plural else 'is'} {negation}{value}"


def intent_question(name: str) -> str:
    """Turn `BuyBusTicket` into "Would you like to buy a bus ticket?"."""
    verb, _, rest = spaced(name).partition(" ")
    if not re.fullmatch(_INTENT_VERBS, verb):
        return f"Would you like to go ahead with {spaced(name)}?"
    is_countable = rest and rest != "money" and not is_plural(rest)
    words = [verb, article(rest) if is_countable else "", rest]
    return f"Would you like to {' '.join(filter(None, words))}?"


def relative_clause(clauses: Sequence[str], plural: bool = False) -> str:
    """Join clauses as a condition: "that serves thai food", "where the food is not thai"."""
    if not clauses:
        return ""
    # A clause with "whether" goes last, or the next clause would sound like a part of it.
    clauses = sorted(clauses, key=lambda clause: "whether" in clause.split())
    predicates = [clause.removeprefix("it ") for clause in clauses if is_about_it(clause)]
    if plural:
        predicates = list(filter(None, map(plural_predicate, predicates)))
    if len(predicates) == len(clauses):
        return "that " + (" and ".join(predicates) if len(predicates) < 3 else join(predicates))
    return "where " + join([f"each{c[2:]}" if plural and is_about_it(c) else c for c in clauses])


def it_to_they(text: str) -> str:
    """Turn "whether it allows dogs" into "whether they allow dogs"."""
    opening, _, predicate = text.partition(" it ")
    plural = plural_predicate(predicate) if predicate else None
    return f"{opening} they {plural}" if plural else text


def is_about_it(clause: str) -> bool:
    """Whether a clause opens with an "it" that a thing's name could replace."""
    return clause.startswith("it ") and not clause.startswith(("it matters", "it does not matter"))


def join(parts: Sequence[str], conjunction: str = "and") -> str:
    if len(parts) < 2:
        return "".join(parts)
    return f"{', '.join(parts[:-1])}, {conjunction} {parts[-1]}"


def sentence(text: str, mark: str = ".") -> str:
    """Give a text its capital, and its closing mark if it has none."""
    text = text.strip()
    closed = text.endswith(mark) or (mark == "." and text.endswith(("?", "!")))
    return text[0].upper() + text[1:] + ("" if closed else mark)
