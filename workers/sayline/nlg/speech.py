"""Write a sentence for a speech synthesiser, in plain text or in SSML.

A synthesiser reads 01223 as "one thousand two hundred and twenty-three". So phone numbers and codes
are spelled out here, and dates and times are written as people say them. The slot's name and the
value's shape show which of these a value is. A doubtful value stays as it is, like the rest of the
sentence.
"""

import html
import re
from collections.abc import Iterable, Iterator
from datetime import date
from enum import Enum, auto
from functools import lru_cache
from typing import NamedTuple


class Span(NamedTuple):
    """Where a slot's value stands in a text, in characters: `text[start:end]`."""

    slot: str
    start: int
    end: int


class _Characters(NamedTuple):
    """Letters and digits to say one at a time."""

    text: str


_Part = str | _Characters | date


class _Kind(Enum):
    """What a slot holds, as far as its name tells."""

    PHONE = auto()
    POSTCODE = auto()
    CODE = auto()
    TIME = auto()
    QUANTITY = auto()
    OTHER = auto()


# Each is searched for in a slot's name, as lower-case words. The first that is found decides.
# Most look only at the last word: `phone_price` is a price.
_NUMBER = r" ?(number|num|no|nr|nummer)"
_KINDS = {
    re.compile(pattern): kind
    for pattern, kind in [
        (r"\bdress ?code$", _Kind.OTHER),
        (rf"(phone|\b(tel|tele?fon[eo]?|mobile|cell|fax|h(ot|elp)line))({_NUMBER})?$", _Kind.PHONE),
        (rf"\b(ext|extension|contact|callback)({_NUMBER})?$", _Kind.PHONE),
        (r"\b(post(al)? ?code|zip ?(code)?|plz)$", _Kind.POSTCODE),
        (rf"(code|\b(ref|reference|id|pin|otp|pnr|iban|serial|plate))({_NUMBER})?$", _Kind.CODE),
        (r"\b(trainid|confirmation|tracking)$", _Kind.CODE),
        (
            r"\b(account|booking|card|case|claim|confirmation|customer|flight|invoice|licen[cs]e"
            rf"|member(ship)?|order|passport|policy|reservation|ticket|tracking){_NUMBER}$",
            _Kind.CODE,
        ),
        (
            r"\b(amount|balance|cost|count|fare|fee|price|rating|total|score|ratio|duration|length"
            r"|delay|elapsed|taken|spent|remaining|left|lap|pace|best|record|race)\b"
            r"|\b(travel|journey|trip|flight|driv|walk|wait|hold|run|play|cook|prep|charg)\w*"
            r" ?time",
            _Kind.QUANTITY,
        ),
        (
            r"time|\b(depart|arriv|leav|open|clos|start|begin|check ?(in|out)|pick ?up|drop ?off)"
            r"|\b(at|from|to|until|by|before|after|when|ends?|eta|hours?|slot|alarm|appointment)\b",
            _Kind.TIME,
        ),
    ]
}

# Shapes that are dialled or spelled whatever their slot is called.
_EVIDENT_PHONE = re.compile(
    r"\+[1-9](?:[ ()-]*\d){8,14}"  # +44 20 7946 0958
    r"|0\d{4,}(?: \d+)*|0\d{2,3}(?: \d{3,4}){2}"  # 01223 351880, 020 7946 0958
    r"|(?:\(\d{3}\) ?|\d{3}-)\d{3}-\d{4}"  # (415) 555-0199
)
_GAP = r"[\s./\N{HYPHEN}-\N{EN DASH}-]{0,3}"  # as in 030 / 123-456
_PHONE = re.compile(
    rf"(?<![\w+])(?P<number>\+?(?:\(\+?\d+\)|\d++)(?:{_GAP}(?:\(\d+\)|\d++))*+)"
    r"(?:,? ?(?P<marker>extension|ext\.?|x) ?(?P<extension>\d+))?(?!\w)",
    re.IGNORECASE,
)
_MIN_PHONE_DIGITS = 6  # among words; a shorter number there is a count or a model: "Nokia 3310"
_CODE_WORD = re.compile(r"#?[A-Za-z\d]+(?:[-/._][A-Za-z\d]+)*")
_BETWEEN_CODES = re.compile(r"(,? (?:or|and) |, )")
_SIGN_NAMES = {"+": "plus", "-": "dash", "/": "slash", ".": "dot", "_": "underscore"}

_CLOCK = r"(?:[01][0-9]|2[0-3]):[0-5][0-9]|24:00"
_DATE = re.compile(
    rf"(?P<date>[12][0-9]{{3}}-[0-9]{{2}}-[0-9]{{2}})"
    rf"(?:[T ](?!24)(?P<time>{_CLOCK})(?::00(?:\.0+)?)?(?P<utc>Z|\+00:00)?)?"
)
_TIMES = re.compile(rf"({_CLOCK})(?::00)?(?: ?[-\N{{EN DASH}}] ?({_CLOCK})(?::00)?)?")
_BEFORE_DURATION = re.compile(r"\b(takes?|took|lasts?|in|within) $")
_UNIT_AFTER_TIME = re.compile(
    r" ?([ap]\.?m|o.clock|h|hrs|hours?|min(ute)?s?|in the (morning|afternoon|evening)|at night)\b",
    re.IGNORECASE,
)
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_ORDINAL_ENDINGS = {1: "st", 2: "nd", 3: "rd", 21: "st", 22: "nd", 23: "rd", 31: "st"}

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def speech(text: str, spans: Iterable[Span], english: bool = True) -> str:
    """Return the text with codes spelled out, and dates and times as people say them.

    Only what `spans` cover changes. With `english=False` no word is added: codes are still
    spaced out, and dates and times stay as they are.
    """
    return "".join([_spoken(part, english) for part in _parts(text, spans, english)])


def ssml(text: str, spans: Iterable[Span], english: bool = True) -> str:
    """Return the same reading as a `<speak>` document, with `say-as` on codes and dates.

    A character that XML cannot hold, such as a control character, becomes a space.
    """
    return f"<speak>{''.join(map(_marked_up, _parts(text, spans, english)))}</speak>"


def _spoken(part: _Part, english: bool) -> str:
    if isinstance(part, str):
        return part
    if isinstance(part, _Characters):
        return " ".join(part.text)
    if not english:
        return part.isoformat()
    ending = _ORDINAL_ENDINGS.get(part.day, "th")
    return f"{_MONTHS[part.month - 1]} {part.day}{ending}, {part.year}"


def _marked_up(part: _Part) -> str:
    if isinstance(part, str):
        return html.escape(_NOT_IN_XML.sub(" ", part))
    if isinstance(part, _Characters):
        # Not "telephone", with which a synthesiser may say "eight hundred" or drop a zero.
        return f'<say-as interpret-as="characters">{part.text}</say-as>'
    return f'<say-as interpret-as="date" format="ymd">{part}</say-as>'


def _parts(text: str, spans: Iterable[Span], english: bool) -> list[_Part]:
    """Cut a text into unchanged strings, characters to spell, and dates."""
    parts: list[_Part] = []
    position = 0
    for span in sorted(spans, key=lambda span: span.start):
        if span.start >= position and (reading := _read(text, span, english)):
            parts += [text[position : span.start], *reading]
            position = span.end
    return [*parts, text[position:]]


def _read(text: str, span: Span, english: bool) -> list[_Part]:
    """Return the parts in which a value is said, or none if it is to stay as it is."""
    value, kind = text[span.start : span.end], _kind_of(span.slot)
    if kind is _Kind.PHONE:
        return list(_phone_numbers(value, english))
    if kind in (_Kind.CODE, _Kind.POSTCODE):
        return list(_codes(value, kind, english))
    if not value[-1:].isdigit() and not value.endswith("Z"):
        return []  # most values end here
    if match := _DATE.fullmatch(value):
        return _date(match, english)
    if kind is not _Kind.QUANTITY and _EVIDENT_PHONE.fullmatch(value):
        return list(_phone_numbers(value, english))
    if english and kind is _Kind.TIME and (match := _TIMES.fullmatch(value)):
        is_qualified = _UNIT_AFTER_TIME.match(text, span.end)
        is_duration = _BEFORE_DURATION.search(text, 0, span.start)
        return [] if is_qualified or is_duration else _times(match)
    return []


@lru_cache(maxsize=1024)
def _kind_of(slot: str) -> _Kind:
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", slot))
    name = " ".join(words).lower()
    return next((kind for pattern, kind in _KINDS.items() if pattern.search(name)), _Kind.OTHER)


def _phone_numbers(value: str, english: bool) -> Iterator[_Part]:
    """Spell each phone number in a value, and keep the words around them."""
    position = 0
    for match in _PHONE.finditer(value):
        if match[0] != value and sum(map(str.isdigit, match[0])) < _MIN_PHONE_DIGITS:
            continue
        yield value[position : match.start()]
        yield from _digit_groups(match["number"], english)
        if match["extension"]:
            yield f", {'extension' if english else match['marker']} "
            yield _Characters(match["extension"])
        position = match.end()
    yield value[position:]


def _digit_groups(number: str, english: bool) -> Iterator[_Part]:
    """Spell digits, with a comma between groups. A `(0)` stays: it is not always dialled."""
    if "+" in number:
        yield f"{_sign('+', english)} "
    for index, group in enumerate(re.findall(r"\(0\)|\d+", number)):
        if index:
            yield ", "
        yield group if group == "(0)" else _Characters(group)


def _codes(value: str, kind: _Kind, english: bool) -> Iterator[_Part]:
    """Spell a code, or each one in a list such as `94108 or 94122`."""
    for piece in _BETWEEN_CODES.split(value):
        yield from _code(piece, kind, english) if _is_code(piece) else [piece]


def _is_code(value: str) -> bool:
    """Tell `AB12`, `cb2 1ab` and `XKCDQP` from `unknown`, `N/A` and `within 24 hours`."""
    words = value.split(" ")
    if not all(map(_CODE_WORD.fullmatch, words)):
        return False
    if not _has_digit(value):
        return value.isalpha() and value.isupper() and value not in ("YES", "NO", "NONE")
    return all(word.isupper() or _has_digit(word) for word in words)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def _code(value: str, kind: _Kind, english: bool) -> Iterator[_Part]:
    """Spell a code and name its signs, which a caller may have to type. A postcode's are silent."""
    for token in re.findall(r"[^\W_]+|.", value):
        if token.isalnum():
            yield _Characters(token)
        elif token == " " or (token == "-" and kind is _Kind.POSTCODE):
            yield ", "
        elif token == "." and kind is _Kind.POSTCODE:  # DSTC2 writes C.B 2, 1 U.F
            yield " "
        elif token == "#":
            yield "# "
        else:
            yield f" {_sign(token, english)} "


def _sign(sign: str, english: bool) -> str:
    return _SIGN_NAMES[sign] if english else sign


def _date(match: re.Match[str], english: bool) -> list[_Part]:
    try:
        day = date.fromisoformat(match["date"])
    except ValueError:
        return []  # such as 30 February
    if not match["time"]:
        return [day]
    if not english:
        return []
    return [day, f" at {_twelve_hour(match['time'])}{' UTC' if match['utc'] else ''}"]


def _times(match: re.Match[str]) -> list[_Part]:
    """Say a time or a range. A lone 10:30 may be from a 12-hour clock, so it gets no am or pm."""
    times = [time for time in match.groups() if time]
    if all("10:00" <= time < "13:00" for time in times):
        return []
    said = ("midnight" if time in ("00:00", "24:00") else _twelve_hour(time) for time in times)
    return [" to ".join(said)]


def _twelve_hour(time: str) -> str:
    hour, minute = map(int, time.split(":"))
    minutes = f":{minute:02}" if minute else ""
    return f"{hour % 12 or 12}{minutes} {'am' if hour < 12 else 'pm'}"
