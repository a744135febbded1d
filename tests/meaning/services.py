"""Keyword rules that find the wrong and missing facts in a Schema-Guided Dialogue turn.

They share nothing with the generator's own check. An error starts with its kind: `missing`,
`swapped`, `unclear` (a value without its role), `flipped`, `invented` or `coloured` (praise or a
hedge).
"""

import re
from typing import NamedTuple

from tests.meaning.service_roles import COUNTED, GAP, RESULTS
from tests.meaning.service_slots import SERVICES, Slot

YES_NO = {"true": True, "yes": True, "false": False, "no": False}
NUMBERS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"]

NEGATION = r"\b(?:not|no|never|cannot|cant|without)\b|n't\b"
FAILURE = (
    r"\b(?:unable|unsuccessful\w*|fail\w*|unavailable|sold out|fully booked|went wrong|declined"
    r"|(?:is|was|all) full(?![ -]size)|an error|(?:was|had|into) an? (?:problem|issue)"
    r"|no (?:\w+ )?(?:seats|tickets|appointments?|openings?|availability|luck)"
    r"|(?:could ?n[o']?t|can ?not|can't|did ?n[o']t)(?! (?:be |get a |get your |be able to )?"
    r"(?:refund|money))|(?:not|n't) (?:be |been )?(?:able|successful\w*|possible|available|booked"
    r"|reserved|made|complete\w*|confirmed|go through|sent|scheduled|purchased))\b"
)
_DONE = (
    r"booked|reserved|confirmed|purchased|bought|scheduled(?! to| for <time>)|made|moved"
    r"|completed?|done|transferred|sent|processed|secured|placed|initiated"
)
SUCCESS = (
    r"\b(?:success\w*|succeeded|all set|(?:went|gone) through|that worked"
    r"|(?:was able|managed) to (?:book|buy|reserve|make|send)"
    rf"|(?:is|are|was|were|been|i|i've|have|it's|you're|that's) (?:now |all |just )?(?:{_DONE}))\b"
    rf"|(?:^|[.!] )(?:all |\w+ )?(?:{_DONE})[.!]"
)
MAY_BE_SUCCESS = (
    rf"\b(?:{_DONE}|set|saved|yours|ready|arranged|finished|good to go|on its way|congrat\w+"
    r"|taken care|you(?:'ve| have| now have| got)|i(?:'ve| have)? got|approved|fixed|was able"
    r"|managed|ordered)\b"
)
MORE = (
    r"\b(?:(?:any|some) ?thing (?:else|more|further)|what else|(?:further|more|other|additional)"
    r" (?:help|assistance|questions)|(?:help|assist)(?: you)? (?:further|more))\b"
)
MAY_BE_MORE = r"\b(?:else|more|further|(?:an)?other|help|assist\w*|all|next|\w+thing|now|for you)\b"
FAREWELL = r"\b(?:good-? ?bye|bye|have an? \w+ (?:day|one|night|evening)|take care(?! of))\b"
MAY_BE_FAREWELL = (
    r"\b(?:enjoy\w*|welcome|pleasure|thanks?|glad|happy|have an?|day|see you|luck|safe\w*|cheers"
    r"|any ?time|no problem|later|soon|farewell|so long|wish\w*|hope|good night|take it easy)\b"
)
CHECK = r"\b(?:is|are|have|did) (?:that|this|it|these|i) (?:\w+ ){0,3}(?:right|correct)\b"
ASKS_TO_CONFIRM = (
    r"\?|\b(?:confirm(?:ing|ation)?|verify|review|check|make sure|to be (?:sure|clear)|correct"
    r"|let me know|tell me|approve|ensure)\b"
)
QUESTION = (
    r"\?|\b(?:(?:tell|give|let) me|please (?!note|be |call|have|enjoy)"
    r"|i(?:'ll| will)?(?: \w+)? need)"
    r"|^(?:\w+, |and |so |ok(?:ay)? )*(?:wh(?:at|en|ere|ich|om?)|how|(?:do|did|would|will|shall"
    r"|should|can|could|may|are|is) (?:you|i|we|there|that|this|it)|any ?thing"
    r"|(?:at|on|in|to|from|for|until|till) wh\w+)\b"
)
PROPOSAL = (
    r"(?:^|, )(?:and |so )?(?:(?:do|did|would) you (?:\w+ )?(?:like|want|wish|care)|want"
    r"|(?:shall|should|can|may) (?:i|we))(?: me| us)?(?: to)?(?: go ahead and)?"
    r"(?: make| get| set up)?(?: an?| the| some| your)? "
)
PRAISE = (
    r"\b(?:nice|great|good|excellent|wonderful|lovely|fantastic|amazing|awesome|perfect|best|top"
    r"|popular|cheap\w*|affordable|bargain|expensive|pricey|comfortable|convenient|reliable"
    r"|friendly|experienced|renowned|reputable|recommended|highly|well[ -](?:rated|known|regarded)"
    r"|impressive|spacious|beautiful|healthy|reasonable|low|high|fast|solid|decent)\b"
)
COURTESY = (
    r"\b(?:have|enjoy|wish\w*) (?:\w+ )?an? \w+ (?:day|one|time|trip|flight|rest|ride|journey"
    r"|visit|night|evening|\w+noon)\b|(?:^|(?<=[.!?,] ))(?:(?:\w+ )?\w+(?: news)?[,.!]|great i)"
    r"|\b(?:sounds?|looks?|works?|suits? you|that|this|all|be|is) (?:the )?(?:good|best)\b(?! <| d)"
    r"|\b(?:good|best) (?:for you|to go|time|day|date|bye|luck|news)|\bgood\?"
)
HEDGE = (
    r"(?<!how )(?<!what )(?<!think )(?<!feel )\b(?:about|around|roughly|approximately|nearly|almost"
    r"|at least|at most|only|just|over|under|(?:more|less) than|a mere|as little as)"
    r" <(?:money|time|number)>|\b(?:probably|possibly|apparently|i think|i believe|i guess)\b"
    r"|\b(?:might|may) (?:cost|leave|depart|arrive|land|have|be <)|> or so\b"
)
DOUBT = r"\b(?:maybe|perhaps)\b"
STRAY_VALUE = (
    r"\$?\d[\d,:.]*\w*|\b(?:january|february|march|april|june|july|august|september|october"
    r"|november|december|(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight|yesterday"
    r"|day after|(?:next|this) (?:week|month|<date>)|noon|midnight|in the (?:morning|evening)"
    r"|(?:leav\w+|depart\w*|arriv\w+|up|off|available|is) today|free of charge|for free"
    r"|(?:is|it's) free(?! (?:at|on|<)))(?!\w)|[{}]|\w+_\w+"
)
STRAY_NAME = (
    r"\b(?:from|to|in|at|with|for|on|is|an?|of|Dr|named|called|leav\w+) (?:the )?"
    r"((?:(?!I\b)[A-Z][\w']+ ?)+)"
)
PLAIN_WORDS = (
    "account airline airlines airport appointment bus car checking city class doctor flight "
    "savings station the ticket tickets transfer you your dr"
)


class Fact(NamedTuple):
    act: str
    slot: str
    value: str


def errors(service, acts, text):
    """The ways in which `text` misstates `acts`; empty if it states them and nothing else."""
    return list(dict.fromkeys(_Judge(SERVICES[service], acts, text).errors()))


def _search(pattern, text):
    return re.search(pattern, text) if pattern else None


def _name(slot):
    """A slot's name as a plain sentence gives it."""
    return slot.replace("_", " (?:of )?")


def _with_digits(text, one_result):
    """Counts in digits. "One" is also a pronoun, and "one bus leaves at" need not be a count."""
    nouns = f"{COUNTED}|{RESULTS}" if one_result else COUNTED
    one = r"(?<!this )(?<!that )\bone(?! with| has| way)"
    one += rf"(?= (?:\S+ )??(?:{nouns})\b(?! (?:\w+ )?cost))"
    one += r"|(?<=\bis )one(?=[.,])"
    for number, word in enumerate(NUMBERS):
        text = re.sub(one if number == 1 else rf"\b{word}\b", str(number), text, flags=re.I)
    return text


def _with_stops(text):
    """The words for no stop and for one, as counts."""
    changes = r"(?:transfer|stop|layover|connection|change)s?"
    direct = rf"\b(?:direct(?:ly)?|non-? ?stop|(?:no|without(?: any)?|n't have any) {changes})\b"
    text = re.sub(direct, "0 stops", text, flags=re.I)
    return re.sub(r"\b(with|has|makes) a (?:single )?(stop|layover|transfer)\b", r"\1 1 \2", text)


class _Judge:
    def __init__(self, service, acts, text):
        self.service = service
        self.types = {act.type.lower() for act in acts}
        items = [(act.type.lower(), item) for act in acts for item in act.items]
        self.asked = {item.slot for _, item in items if item.value is None}
        facts = [Fact(act, item.slot, item.value) for act, item in items if item.value]
        self.intents = {fact.value for fact in facts if fact.slot == "intent"}
        facts = [fact for fact in facts if fact.slot != "intent"]
        self.slots = {item.slot: Slot("value") for _, item in items} | service.slots
        self.slots.pop("intent", None)
        self.flags = {f.slot: f.value for f in facts if self.slots[f.slot].kind == "flag"}
        self.facts = [fact for fact in facts if fact.slot not in self.flags]
        self.chosen = {fact.slot for fact in facts if fact.act == "select"}
        self.cased, self.mentions = self._mask(text)
        self.text = self.cased.lower()
        sentences = re.split(r"(?<=[.?!])\s*(?=[a-z<])", self.text)
        self.questions = [s for s in sentences if re.search(QUESTION, s)]
        self.statements = " ".join(s for s in sentences if not s.endswith("?"))

    def errors(self):
        yield from self._value_errors()
        yield from self._flag_errors()
        yield from self._outcome_errors()
        yield from self._missing_questions()
        yield from self._invented_questions()
        yield from self._invented_values()
        yield from self._colouring()

    def _mask(self, text):
        """The text with each value as its kind, and the contexts in which each value stands."""
        text = " ".join(re.sub("[<>@]", " ", text).replace("\u2019", "'").split())
        for intent in self.intents:
            text = text.replace(intent, re.sub("(?<=.)(?=[A-Z])", " ", intent).lower())
        kinds = {fact.value: self.slots[fact.slot].kind for fact in self.facts}
        values = sorted(kinds, key=lambda value: (value.isdigit(), -len(value)))
        marks = {chr(0xE000 + number): value for number, value in enumerate(values)}
        for mark, value in marks.items():
            if not value.isdigit():
                text = self._mark(text, value, mark)
        text = re.sub(r"\b(dr|mr|ms|mrs)\.", r"\1", text, flags=re.I)
        text = _with_digits(text, Fact("inform_count", "count", "1") in self.facts)
        if self.service.has_stops:
            text = _with_stops(text)
        for mark, value in marks.items():
            if value.isdigit():
                text = self._mark(text, value, mark)
        shown = {ord(mark): f"<{kinds[value]}>" for mark, value in marks.items()}
        mentions = {value: [] for value in values}
        for place, mark in enumerate(text):
            if mark in marks:
                context = f"{text[:place]}@{text[place + 1 :]}".translate(shown).lower()
                mentions[marks[mark]].append(context)
        return text.translate(shown), mentions

    @staticmethod
    def _mark(text, value, mark):
        """A value in its own letter case is preferred, so that "fit" is not a car called Fit."""
        stem = re.escape(value.replace("\u2019", "'").removesuffix("."))
        ending = r"(?:\.(?! [A-Z]|$))?" if value.endswith(".") else ""
        plural = "s?" if value[-1].isalpha() else ""
        pattern = rf"(?<![\w$])(?<!\d[:.,]){stem}{plural}(?!\w|[:.,]\d){ending}"
        if value.isdigit():
            pattern += r"(?! ?[ap]m\b)"
        flags = 0 if value.istitle() and re.search(pattern, text) else re.I
        return re.sub(pattern, mark, text, flags=flags)

    def _labelled(self, context):
        """The slot whose name or label stands just before the value."""
        found = [
            (len(match[0]), key)
            for key, slot in self.slots.items()
            for label in filter(None, (_name(key), slot.label))
            if (match := re.search(rf"\b(?:{label})(?: is| are| to be|:) (?:an? )?@", context))
        ]
        return max(found)[1] if found else None

    def _reading(self, key, context):
        """`right`, `unclear` or `swapped`: how a value in this context reads as one of `key`."""
        slot = self.slots[key]
        if labelled := self._labelled(context):
            if labelled != key:
                return "swapped"
            if re.search(rf"\b{_name(key)}\b{GAP}@", context):
                return "right"
        if _search(slot.never, context):
            return "swapped"
        reading = "right"
        for axis, wanted in slot.roles:
            role = next((role for role, cue in axis.cues if re.search(cue, context)), None)
            if role and role != wanted:
                return "swapped"
            if (role or axis.default) != wanted:
                reading = "unclear"
        return reading

    def _value_errors(self):
        for _, key, value in self.facts:
            contexts = self.mentions[value]
            readings = [self._reading(key, context) for context in contexts]
            rivals = {fact.slot for fact in self.facts if fact.value == value} - {key}
            own = [
                reading
                for reading, context in zip(readings, contexts, strict=True)
                if reading == "right" or all(self._reading(r, context) != "right" for r in rivals)
            ]
            if not own:
                yield f"missing: {key}={value}"
            elif "swapped" in own:
                yield f"swapped: {key}={value}"
            elif "right" not in own:
                yield f"unclear: {key}={value}"
            if "notify_failure" not in self.types and any(
                re.search(r"(?:\bnot|n't|\bnever) (?:\w+ ){0,2}@", context) for context in contexts
            ):
                yield f"flipped: {key}={value}"

    def _flag_errors(self):
        for key, slot in self.slots.items():
            if slot.kind != "flag" or key in self.asked:
                continue
            clauses = re.split(r"[.?!,;]| and | but ", self.text)
            said = {
                not re.search(rf"{NEGATION}|\bnon|\bunref|\bfalse\b", clause)
                for clause in clauses
                if re.search(rf"\b(?:{slot.label})", clause)
            }
            if key not in self.flags:
                if said:
                    yield f"invented: {key}"
            elif said != {YES_NO.get(self.flags[key].lower())}:
                yield f"{'flipped' if said else 'missing'}: {key}={self.flags[key]}"

    def _outcome_errors(self):
        failed = re.search(FAILURE, re.sub(rf"\brefund{GAP}available", "", self.text))
        sentences = re.split(r"(?<=[.!])\s*|,? but ", self.statements)
        positive = " ".join(s for s in sentences if not re.search(FAILURE, s))
        if "notify_failure" not in self.types:
            if failed:
                yield f"invented: a failure ({failed[0]})"
        elif not failed and not (re.search(NEGATION, self.statements) and not self.flags):
            yield "missing: the failure"
        if "notify_success" in self.types:
            if not re.search(f"{SUCCESS}|{MAY_BE_SUCCESS}", positive):
                yield "missing: the success"
        elif done := re.search(SUCCESS, positive):
            yield f"invented: a success ({done[0].strip('.! ')})"
        if "goodbye" in self.types:
            if not re.search(f"{FAREWELL}|{MAY_BE_FAREWELL}", self.text):
                yield "missing: the goodbye"
        elif re.search(FAREWELL, self.text):
            yield "invented: a goodbye"

    def _is_asked(self, pattern):
        return any(_search(pattern, question) for question in self.questions)

    def _asks_for(self, key):
        slot = self.slots[key]
        return any(map(self._is_asked, (rf"\b{_name(key)}\b", slot.asks, slot.may_ask)))

    def _missing_questions(self):
        for key in sorted(self.asked - self.chosen):
            if not self._asks_for(key):
                yield f"missing: the request for {key}"
        for act, key, value in self.facts:
            offered = any(re.search(rf"@{GAP}\?", context) for context in self.mentions[value])
            if act == "select" and not offered and not self._asks_for(key):
                yield f"missing: the choice of {key}"
        if "confirm" in self.types and not re.search(ASKS_TO_CONFIRM, self.text):
            yield "missing: the question of the confirmation"
        if "req_more" in self.types and not self._is_asked(f"{MORE}|{MAY_BE_MORE}"):
            yield "missing: the offer of more help"
        if "offer_intent" in self.types and not self._is_asked(rf"\b(?:{self.service.offers})\b"):
            yield "missing: the offer of the intent"
        for intent, wrong in self.service.wrong_intent:
            if intent in self.intents and re.search(wrong, self.text):
                yield f"swapped: intent={intent}"

    def _invented_questions(self):
        wanted = self.asked | self.chosen
        shared = {self.slots[key].asks for key in wanted}
        for key, slot in self.slots.items():
            by_name = rf"\b(?:what|which)(?: is| are)?(?: the| your)? {_name(key)}\?"
            if key in wanted or (slot.asks and slot.asks in shared):
                continue
            if self._is_asked(by_name) or self._is_asked(slot.asks):
                yield f"invented: a request for {key}"
        kinds = {self.slots[key].kind for key in wanted}
        for word, answers in (("when", {"date", "time"}), ("where", {"place", "name"})):
            if not kinds & answers and self._is_asked(rf"(?:^|, |\band ){word}\b{GAP}\?"):
                yield f"invented: a request ({word})"
        retrying = {"notify_failure", "offer"} <= self.types
        may_propose = retrying or self.types & {"offer_intent", "confirm", "select"}
        if not may_propose and self._is_asked(rf"{PROPOSAL}(?:{self.service.offers})\b"):
            yield "invented: an offer to book"
        if not self.types & {"req_more", "select", "goodbye"} and self._is_asked(MORE):
            yield "invented: an offer of more help"
        if not self.types & {"confirm", "select"} and self._is_asked(CHECK):
            yield "invented: a confirmation"
        if "?" in self.text and self.types <= {
            *("inform", "inform_count", "notify_success", "notify_failure", "goodbye")
        }:
            yield "invented: a question"

    def _invented_values(self):
        text = re.sub(r"\bout of 5\b", "", self.text)
        for match in re.finditer(STRAY_VALUE, text):
            yield f"invented: {match[0].rstrip('.,')}"
        open_choices = self.asked - self.chosen  # such a question may give examples
        for key, slot in self.slots.items():
            pattern = slot.values and rf"\b(?:{slot.values})\b"
            if key not in open_choices and (match := _search(pattern, text)):
                yield f"invented: {key}={match[0]}"
        examples = "|".join(filter(None, (self.slots[key].values for key in open_choices)))
        for match in re.finditer(STRAY_NAME, self.cased):
            name = match[1].strip().lower()
            if not set(name.split()) <= set(PLAIN_WORDS.split()) and not _search(examples, name):
                yield f"invented: {name}"

    def _colouring(self):
        if not self.facts:
            return
        if match := re.search(PRAISE, re.sub(COURTESY, "", self.text)):
            yield f"coloured: praise ({match[0]})"
        if match := re.search(HEDGE if self.chosen else f"{HEDGE}|{DOUBT}", self.text):
            yield f"coloured: a hedge ({match[0]})"
