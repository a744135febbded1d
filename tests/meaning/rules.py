"""Keyword rules that find the wrong and missing facts in a text."""

import re
from collections import Counter
from typing import NamedTuple

from tests.meaning import reading, wordings
from tests.meaning.reading import SPECIAL, either, label_side, normal, slot_key, whole
from tests.meaning.slots import DOMAINS, Slot


class Fact(NamedTuple):
    slot: str
    value: str | None  # None asks for the slot
    owner: str | None  # the latest name in the act
    unequal: bool
    act: str


class Mention(NamedTuple):
    slot: str
    value: str
    span: tuple
    wording: str


def errors(domain, acts, text):
    """The ways in which `text` misstates `acts`; empty if it states them and nothing else."""
    return list(dict.fromkeys(_Judge(DOMAINS[domain], acts, text).errors()))


def _facts(slots, acts, text):
    for act in acts:
        name = None
        for item in act.items:
            key = slot_key(item.slot)
            slot = slots.get(key, Slot())
            value = item.value and normal(item.value)
            if key == "name":
                name = value
            if key == "type":
                continue
            if value is None or value in SPECIAL:
                parts = [SPECIAL.get(value)]
            elif slot.words or not _verbatim(value).search(text):
                parts = re.split(" or " if slot.words else " or | and ", value)
            else:
                parts = [value]
            for part in parts:
                part = slot.same.get(part, part)
                yield Fact(key, part, name, item.op == "!=", act.type.lstrip("?"))


def _verbatim(value):
    return whole(re.escape(value) + ("(?:e?s|ly)?" if value[-1:].isalpha() else ""))


class _Judge:
    def __init__(self, slots, acts, text):
        self.text = normal(text)
        self.types = {act.type.lstrip("?") for act in acts}
        self.facts = list(_facts(slots, acts, self.text))
        self.held = {fact.slot for fact in self.facts}
        unknown = {key: Slot(" ?".join(map(re.escape, key))) for key in self.held - set(slots)}
        self.slots = slots | unknown
        self.literals = [f for f in self.facts if f.value and f.value not in SPECIAL]
        self.asked = {fact.slot for fact in self.facts if fact.value is None}
        self.choice = bool(self.types & wordings.CHOICES)
        self.mentions = []
        self.topics = either(*(slot.topic for slot in self.slots.values()))
        self.binary_topics = either(*(s.topic for s in self.slots.values() if s.binary))

    def errors(self):
        self._find_values()
        yield from self._act_errors()
        yield from self._value_errors()
        yield from self._stance_errors()
        if "welcomemsg" not in self.types:  # a welcome may list what can be asked for
            yield from self._inventions()
        if "compare" in self.types:
            yield from self._attachment_errors()

    def _blank(self, match, mark):
        self.text = self.text[: match.start()] + mark * len(match[0]) + self.text[match.end() :]

    def _note(self, key, value, match):
        self.mentions.append(Mention(key, value, match.span(), match[0]))
        self._blank(match, "@" if key == "name" else "§")

    def _said(self, key, value):
        return [m for m in self.mentions if (m.slot, m.value) == (key, value)]

    def _side(self, key, span):
        return label_side(self.slots[key], self.text, *span)

    def _find_values(self):
        """Copied values first, then graded ones, then the short ones that could be either."""
        graded = [f for f in self.literals if self._wordings(f)]
        copied = [f for f in self.literals if f not in graded]
        self._find_copies([f for f in copied if f.slot != "count"])
        for key, slot in self.slots.items():
            for value, pattern in slot.words.items():
                for match in whole(pattern).finditer(self.text):
                    self._note(key, value, match)
        beside = [
            (side, key in self.held, key, value, match)
            for key, slot in self.slots.items()
            for value, pattern in slot.labelled.items()
            for match in whole(pattern).finditer(self.text)
            if (side := self._side(key, match.span()))
        ]
        for *_, key, value, match in sorted(beside, key=lambda found: found[:2], reverse=True):
            if self.text[match.start()] != "§":
                self._note(key, value, match)
        self._find_copies([f for f in copied if f.slot == "count"])
        for fact in graded:
            wanted = sum(f[:2] == fact[:2] for f in graded)
            match = _verbatim(fact.value).search(self.text)
            if match and fact.value != "a" and len(self._said(*fact[:2])) < wanted:
                self._note(fact.slot, fact.value, match)

    def _wordings(self, fact):
        slot = self.slots[fact.slot]
        return slot.words.get(fact.value) or slot.labelled.get(fact.value)

    def _find_copies(self, facts):
        for value in sorted(dict.fromkeys(f.value for f in facts), key=len, reverse=True):
            keys = [fact.slot for fact in facts if fact.value == value]
            for match in _verbatim(value).finditer(self.text):
                left = [key for key in keys if len(self._said(key, value)) < keys.count(key)]
                if left or not self._is_in_a_label(match):
                    key = max(left or keys, key=lambda key: self._side(key, match.span()))
                    self._note(key, value, match)

    def _is_in_a_label(self, match):
        """A restaurant called "range" is not said again by "price range"."""
        labels = whole(self.topics).finditer(self.text)
        return any(label.start() <= match.start() < match.end() <= label.end() for label in labels)

    def _act_errors(self):
        for kind in sorted(self.types & set(wordings.REQUIRED)):
            if not whole(wordings.REQUIRED[kind]).search(self.text):
                yield f"missing: the sense of {kind}"
        if (self.asked or "select" in self.types) and not re.search(wordings.QUESTION, self.text):
            yield "missing: a question"
        denial = whole(wordings.DENIAL).search(self.text)
        excepting = "inform_only_match" in self.types and whole(wordings.EXCEPTION).search(
            self.text
        )
        if self.types & wordings.NO_MATCH and not denial:
            yield "missing: the denial"
        elif denial and (excepting or self.types & wordings.NO_MATCH):
            self._blank(denial, "_")  # so that it negates no fact
        elif "inform_all" not in self.types and self._denies_a_match():
            yield "invented: a denial"
        if "inform_only_match" not in self.types and whole(
            rf"(?:is the|^the) only (?:{wordings.THINGS})"
        ).search(self.text):
            yield "invented: the only match"

    def _denies_a_match(self):
        match = whole(wordings.CLEAR_DENIAL).search(self.text)
        return match and not whole(f"{self.topics}|information|preference").search(match[0])

    def _value_errors(self):
        wanted = Counter(fact[:2] for fact in self.literals)
        for fact in self.literals:
            said = self._said(fact.slot, fact.value)
            label = f"{fact.slot}={fact.value}"
            if not said and fact.act != "canthelp.exception":
                yield f"missing: {label}"
            if max(Counter(m.wording for m in said).values(), default=0) > wanted[fact[:2]]:
                yield f"repeated: {label}"
            for mention in said:
                denied = reading.is_denied(self.text, mention.span[0])
                if fact.unequal != denied and (fact.unequal or fact.slot != "name"):
                    yield f"flipped: {label}"
                if other := self._mislabelled(mention):
                    yield f"swapped: {label} is given as {other}"

    def _mislabelled(self, mention):
        """The other slot whose label stands beside a value that lacks its own."""
        if self._side(mention.slot, mention.span):
            return None
        for key, slot in self.slots.items():
            side = 0 if slot.binary else label_side(slot, self.text, *mention.span, lists=False)
            if side and not self._is_innocent(key, mention, side):
                return key
        return None

    def _is_innocent(self, key, mention, side):
        if mention.slot == "name":  # "the phone number of X" labels no value
            return key != "near"
        if mention.slot in ("eattype", "count") and key != "hdmiport":
            return True
        if key in ("near", "food") and self._wordings(mention):
            return True  # "near the river", "cheap food"
        if key == "area" and side == 1:  # "in" introduces much else
            return mention.slot != "near"
        return (key, mention.slot) == ("goodformeal", "food") or any(
            self._side(other.slot, other.span) >= side  # the label is another value's
            for other in self.mentions
            if other.slot == key or "" != self.slots[other.slot].topic == self.slots[key].topic
        )

    def _readings(self, key):
        slot = self.slots[key]
        readings = [
            (match, reading.stances(slot, self.text, match, self.topics, self.binary_topics))
            for match in whole(either(slot.topic, slot.asks)).finditer(self.text)
        ]
        if (
            slot.binary
            and len(readings) == 1
            and (match := re.search(wordings.ELLIPSIS, self.text))
        ):
            readings.append((match, {"no" if match[1] else "yes"}))
        return readings

    def _stance_errors(self):
        for key in sorted(self.held):
            facts = [fact for fact in self.facts if fact.slot == key]
            wanted = {self._stance(fact) for fact in facts if fact.value in SPECIAL}
            readings = [found for _, found in self._readings(key)]
            if key in self.asked:
                if not readings and len({m.value for m in self.mentions if m.slot == key}) < 2:
                    yield f"missing: the request for {key}"
                continue
            said = set().union(*readings)
            if self.choice:
                said |= self._offered(key, readings)
            for stance in sorted(wanted - said):
                yield f"{'flipped' if said else 'missing'}: {key}={stance}"
            if self.slots[key].binary and not self.choice and wanted <= said:
                for found in readings:
                    if not found & wanted:
                        yield f"invented: {key}={min(found)}"

    @staticmethod
    def _stance(fact):
        flips = {"yes": "no", "no": "yes"} if fact.unequal else {}
        return flips.get(fact.value, fact.value)

    def _offered(self, key, readings):
        offered = set()
        if readings and self.slots[key].binary and re.search(wordings.BOTH_WAYS, self.text):
            offered |= {"yes", "no"}
        if whole(wordings.INDIFFERENCE).search(self.text.replace("with or without", "")):
            offered.add("dontcare")
        return offered

    def _inventions(self):
        wanted = {fact[:2] for fact in self.literals}
        for mention in self.mentions:
            if mention[:2] not in wanted and mention.slot not in self.asked:
                yield f"invented: {mention.slot}={mention.value}"
        own = either(*(either(self.slots[k].topic, self.slots[k].asks) for k in sorted(self.held)))
        for key, slot in self.slots.items():
            if key not in self.asked and (match := whole(slot.shape).search(self.text)):
                yield f"invented: {key}={match[0]}"
            if key in self.held:
                continue
            for match, found in self._readings(key):
                stated = not slot.loose or found
                if stated and whole(slot.topic).match(match[0]) and not whole(own).search(match[0]):
                    yield f"invented: {key} ({match[0]})"
        if match := re.search(r"slot_\w+", self.text):
            yield f"invented: {match[0]}"

    def _attachment_errors(self):
        names = sorted((m.span[0], m.value) for m in self.mentions if m.slot == "name")
        if len({name for _, name in names}) < 2:
            return
        for fact in self.facts:
            if fact.slot == "name" or fact.value is None:
                continue
            if fact.value in SPECIAL:
                found = self._readings(fact.slot)
                spans = [match.span() for match, stances in found if fact.value in stances]
            else:
                spans = [mention.span for mention in self._said(fact.slot, fact.value)]
            owners = {reading.owner(self.text, *span, names) for span in spans}
            if "respectively" in self.text:
                said = sorted((m.span, m.value) for m in self.mentions if m.slot == fact.slot)
                pairs = zip(names, said, strict=False)
                owners = {name for (_, name), (_, value) in pairs if value == fact.value}
            shared = sum(f[:2] == fact[:2] for f in self.facts) > 1
            if shared and whole("both|each|neither|also|too|same").search(self.text):
                continue
            if spans and fact.owner not in owners:
                yield f"swapped: {fact.slot}={fact.value} is not said of {fact.owner}"
