"""How the slots of five Schema-Guided Dialogue services are worded.

Patterns read lower-case text in which each value has become its kind, such as `<date>`. The value
whose role is being read is `@`.
"""

from typing import NamedTuple


class Axis(NamedTuple):
    """Roles that values of one kind can take. The first cue that matches gives the role."""

    cues: tuple[tuple[str, str], ...]
    default: str | None = None  # what a listener assumes when no cue matches


class Slot(NamedTuple):
    """The words for a slot, besides its own name."""

    kind: str
    roles: tuple[tuple[Axis, str], ...] = ()
    label: str = ""  # names the slot before its value: "the LABEL is @"
    asks: str = ""  # can only be a question about the slot
    may_ask: str = ""  # serves as that question, but could be about another slot
    values: str = ""  # gives a value away wherever it stands
    never: str = ""  # a place in a sentence where the value cannot stand


class Service(NamedTuple):
    """A service's slots, the words that offer its transaction, and those that miss an intent."""

    slots: dict[str, Slot]
    offers: str
    wrong_intent: tuple[tuple[str, str], ...] = ()
    has_stops: bool = False  # so that "direct" states a count


GAP = r"[^.?!]*"


def _latest(words, rivals):
    """`words` come before the value in its sentence, with none of `rivals` between."""
    return rf"\b(?:{words})\b(?:(?!\b(?:{rivals})\b)[^.?!])*@"


_LEAVE = r"leav\w+|depart\w*|tak\w+ off|take-?off|sets? off|start\w*|board\w*|begin\w*"
_ARRIVE = r"arriv\w+|land\w*|reach\w*|gets? (?:in|there)|touch\w* down"
_START = rf"{_LEAVE}|from|origin\w*|out of|source"
_END = (
    rf"{_ARRIVE}|destination|end\w*|fin(?:al|ish)|last stop|terminat\w+|gets? off|drop\w*|visit\w*"
)
_IS_THE = r"@(?: \w+)? (?:is|will be|as) (?:the |your |its |(?:the )?where (?:\w+ )?)(?:\w+ )?"
_ARTICLE = r"(?:the |an? )?(?:(?:city|station|airport) (?:of )?)?"

DIRECTION = Axis(
    (
        ("from", rf"\b(?:from|out of|leav\w+|depart(?:s|ing)?) {_ARTICLE}@"),
        ("to", rf"\b(?:to|into|towards?|(?:leav\w+|depart\w*|bound|head\w+) for) {_ARTICLE}@"),
        ("from", rf"{_IS_THE}(?:{_START})|@ ?(?:to|-|for) ?(?:the )?<place>|@ departure"),
        ("to", rf"{_IS_THE}(?:{_END})|<place> ?(?:-|for) ?@|between <place> and @"),
        ("to", rf"\b(?:{_START}) (?:the )?<place>{GAP}\bfor @"),
        ("from", rf"between @|{_latest(_START, _END)}"),
        ("to", _latest(_END, _START) + r"|\b(?:bus|flight|tickets?) for @"),
    )
)

_BACK = r"return\w*|back|inbound|home|incoming"
_BACK_LEG = (
    r"(?:return(?:ing)?|inbound|incoming) (?:flight|trip|leg|journey|one|plane|depart\w+|arrival)"
    r"|(?:flight|trip|way|one) (?:back|home)|(?:the|your|a|with) return|inbound"
)
_OUT_LEG = (
    r"out ?bound|onwards?|outgoing|outward|(?:depart\w+|first|leaving|initial) (?:flight|leg)"
    r"|(?:fly\w*|flies|flight|way|head\w*|go\w*) out|departure date"
)
LEG = Axis(
    (
        ("back", r"@ (?:return(?: flight)?\b(?! (?:\w+ ){0,3}<(?:time|date))|on the way back)"),
        ("back", r"@ (?:for|on) the return\b(?! (?:\w+ ){0,3}<)|\bsecond (?:flight|leg)[^.?!]*@"),
        ("out", r"@ (?:outbound|onward|on the way out)"),
        ("back", _latest(_BACK_LEG, _OUT_LEG)),
        ("back", _latest(_BACK, rf"{_OUT_LEG}|{_LEAVE}")),
        ("back", rf"\b(?:{_BACK}) (?:on )?<date>,? (?:{_LEAVE}) at @"),
        ("back", rf"\b(?:{_BACK}) (?:{_LEAVE}) (?:on |at )?(?:<\w+> (?:on |at )?)?@"),
        ("out", rf"\b(?:{_OUT_LEG})\b{GAP}@"),
        ("back", rf"\b(?:{_BACK_LEG})\b{GAP}\. (?:it|that) (?:\w+ ){{1,3}}@"),
    ),
    default="out",
)
EVENT = Axis(
    (
        ("arrives", rf"@ arrival|{_IS_THE}arrival"),
        ("leaves", rf"@ (?:departure|bus|flight)|\b(?:{_ARRIVE}) (?:in |at )?<place>{GAP}<date>"),
        ("arrives", _latest(_ARRIVE, rf"(?:{_LEAVE})(?! flight)|return(?:s|ing)?(?! flight)")),
        ("leaves", _latest(_LEAVE, _ARRIVE)),
    ),
    default="leaves",
)

_PICK_UP = (
    r"pick\w*|collect\w*|start\w*|begin\w*|from|get(?:ting)?(?! it back)|available|ready|waiting"
)
_DROP_OFF = r"drop\w*|return\w*|back|until|till?|through|end\w*"
HANDOVER = Axis(
    (
        (
            "dropoff",
            rf"<date>(?: at <time>)? (?:up )?(?:to|and|-) (?:the )?@|{_IS_THE}(?:drop|ret)",
        ),
        ("dropoff", r"\ban? @ (?:drop|return)|\bto (?:the )?@(?! to pick)"),
        ("pickup", rf"\ban? @ pick|{_IS_THE}pick"),
        ("dropoff", _latest(_DROP_OFF, _PICK_UP)),
    ),
    default="pickup",
)

_OWNER = r"<name>'?s?|\b(?:their|his|her|recipient'?s?|receiver'?s?)"
OWNER = Axis(
    (
        ("yours", r"\b(?:your|my) (?:own )?(?:account )?@"),
        ("theirs", rf"(?:{_OWNER}) (?:account (?:type )?(?:is )?)?@"),
        (
            "theirs",
            r"@(?: account)?,? (?:of|(?:that |which )?belong\w+ to|(?:owned|held) by) <name>",
        ),
        ("yours", r"\b(?:from|out of) (?:the |an? )?@"),
        ("theirs", rf"\b(?:to|into) (?:the |an? )?@|(?:<name>|recipient){GAP}@"),
    ),
    default="yours",
)

_CHANGES = r"transfers?|stops?|lay ?overs?|stopovers?|connections?|changes?"
_PARTY = r"tickets?|seats?|passengers?|travell?ers?|people|persons?|adults?|of you|guests?"
_RESULTS = r"bus+(?:es)?|flights?|options?|results?|match(?:es)?|choices?|trips?|departures?"
_BETWEEN = r"(?:(?:<\w+>|(?!(?:with|for|and|that|to|on|at|from|of)\b)[\w-]+) ){0,3}?"
COUNTED = rf"{_CHANGES}|{_PARTY}|stars?"
RESULTS = rf"{_RESULTS}|cars?|doctors?|accounts?"
QUANTITY = Axis(
    (
        ("changes", rf"@[ -](?:\w+ )?(?:{_CHANGES})\b|\b(?:{_CHANGES})(?: count)?(?: is| are|:) @"),
        ("changes", rf"\bnumber (?:of )?(?:{_CHANGES}) (?:\w+ ){{0,5}}@"),
        ("party", rf"@[ -](?:{_PARTY})\b|\b(?:party|group) of @|\b(?:{_PARTY})(?: is| are|:) @"),
        ("party", rf"@ {_BETWEEN}(?:{_PARTY})\b|\bnumber (?:of )?(?:{_PARTY}) (?:\w+ ){{0,5}}@"),
        ("party", r"\bpassenger count (?:\w+ )?@|@ <class>"),
        ("party", r"\b(?:book\w*|buy\w*|purchas\w+|reserv\w+) @"),
        ("results", rf"@ {_BETWEEN}(?:{_RESULTS})\b|\b(?:found|find|there(?:'s| are| is)) @"),
        ("party", r"\bfor @"),
    )
)
SCORE = Axis(
    (
        ("rating", r"@[ -](?:stars?|(?:average )?rating|out of)|\brat(?:ed|ing)(?: \w+){0,2} @"),
        ("results", r"@ (?:\w+ )?(?:doctors?|results?|options?|match\w*|<type>)|\bfound @"),
        ("rating", rf"\b(?:rat(?:ed|ings?)|scor\w+|review\w*)\b{GAP}@"),
    ),
    default="results",
)

_WHAT = r"(?:what|which)(?:'s| is| will be| would be)?(?: the| your)?(?: preferred)?"
_WHERE = rf"\b(?:where|{_WHAT} (?:city|place|location))\b"
_DAY = rf"\b(?:{_WHAT}|time and) (?:day|date)s?\b"
_TIME = rf"\b(?:{_WHAT}|(?:day|date) and) time\b"
# The rest of one question, which ends where the next one starts.
_REST = r"(?:(?!\b(?:and|when|where|what|which|how)\b)[^.?!,])*"
_ANY_DAY = r"\b(?:when|days?|dates?)\b"
_ANY_TIME = r"\b(?:when|times?|hour)\b"
_ANY_PLACE = r"\b(?:where|city|cities|town|area|region|location|place|point|spot)\b"
_NOT_BACK = rf"(?!{_REST}\b(?:{_BACK})\b)"

_ORIGIN = Slot(
    "place",
    ((DIRECTION, "from"),),
    asks=rf"{_WHERE}{_REST}\b(?:from|leav\w+(?! for| to)|depart\w*(?! for| to))\b"
    rf"(?!{_REST}\bto\b)(?<!to where)|\bfrom {_WHERE}|\b(?:origin|departure city)\b",
    may_ask=rf"\b(?:from|origin\w*|starting|boarding)\b|{_ANY_PLACE}{GAP}\b(?:{_LEAVE})"
    rf"|\b(?:{_LEAVE}){GAP}{_ANY_PLACE}",
)
_DESTINATION = Slot(
    "place",
    ((DIRECTION, "to"),),
    asks=rf"{_WHERE}(?!{_REST}\b(?:from|{_LEAVE})\b){_REST}\b(?:go|going|head\w*)\b"
    rf"|\bwhere to\?|\bto {_WHERE}|\bdestination\b",
    may_ask=rf"\b(?:destination|arriv\w+|visit\w*)|\bto(?:[?,.]| and\b)|{_ANY_PLACE} to\b"
    rf"|{_ANY_PLACE}(?!{_REST}\bfrom\b){_REST}\b(?:travel\w*|fly\w*|go|trip)\b"
    rf"|\bwhere\b{GAP}\band (?:\w+ )?(?:go|going|head\w+)\b",
)
_FROM = Slot("place", ((DIRECTION, "from"),), asks=rf"\b{_WHAT} (?:station|airport){_REST}from")
_TO = Slot("place", ((DIRECTION, "to"),), asks=rf"\b{_WHAT} (?:station|airport){_REST}arriv")
_PRICE = Slot("money", label="price|cost|fare|total", asks=r"\bhow much\b|\bbudget\b")
_PARTY_SIZE = Slot(
    "number",
    ((QUANTITY, "party"),),
    asks=rf"\bhow many (?:\w+ )?(?:{_PARTY})\b",
    may_ask=rf"\bhow many\b(?! (?:{_CHANGES}|days))|\b(?:number|amount|count|size)\b|how large",
)
_STOPS = Slot("number", ((QUANTITY, "changes"),), asks=rf"\bhow many (?:{_CHANGES})\b")
_FOUND = Slot("number", ((QUANTITY, "results"),))
_BOOK = r"book\w*|reserv\w+|buy\w*|purchas\w+|bought"

BANKS = Service(
    {
        "account_type": Slot(
            "account",
            ((OWNER, "yours"),),
            asks=rf"\b{_WHAT} (?:(?:type|kind) of |of your )?accounts?\b(?!{_REST}\bto\?)",
            may_ask=r"\baccounts?\b|<account>|\b(?:checking|savings)\b",
            values=r"(?<!for )(?<!just )(?<!double-)(?<!i'm )checking|savings",
            never=r"(?<!referring )\b(?:to|into) your @",
        ),
        "recipient_account_type": Slot(
            "account", ((OWNER, "theirs"),), never=rf"\b(?:from|out of) (?:the |{_OWNER})? ?@"
        ),
        "recipient_account_name": Slot(
            "name",
            label="recipient",
            asks=rf"\bwhom?\b|\b{_WHAT} (?:name|recipient)",
            may_ask=r"\b(?:recipient|receiver|name|whose|where|person|payee|beneficiary)",
            never=r"\b(?:from|out of) (?:the <account> (?:account )?of )?@",
        ),
        "amount": Slot(
            "money",
            label="transfer amount",
            asks=rf"\bhow much\b|\b{_WHAT} amount",
            may_ask=r"\b(?:amount|sum|size|how (?:large|big|many))\b",
            never=r"\b(?:you have|account (?:has|holds)) @",
        ),
        "balance": Slot(
            "money", label="available amount", never=r"\b(?:transfer\w*|send\w*|sent|owe) @"
        ),
        "count": Slot("number"),
    },
    offers=r"transfer\w*|transaction|send|move",
)

BUSES = Service(
    {
        "from_location": _ORIGIN,
        "to_location": _DESTINATION,
        "from_station": _FROM,
        "to_station": _TO,
        "leaving_date": Slot(
            "date", asks=_DAY, may_ask=_ANY_DAY, never=r"\b(?:return\w*|back) on @"
        ),
        "leaving_time": Slot("time", ((EVENT, "leaves"),), asks=_TIME, may_ask=_ANY_TIME),
        "fare": _PRICE,
        "travelers": _PARTY_SIZE,
        "transfers": _STOPS,
        "count": _FOUND,
    },
    offers=rf"{_BOOK}|tickets?|seats?",
    has_stops=True,
)

DOCTORS = Service(
    {
        "doctor_name": Slot(
            "name",
            asks=rf"\b{_WHAT} doctor\b(?! (?:special|type))|\bwhom? (?:do|would)\b",
            may_ask=r"\b(?:whom?|name)\b|(?<!type of )(?<!kind of )\b(?:doctor|physician)\b",
            never=r"<(?:type|place)> (?:\w+ )?in @|\bis an? @",
        ),
        "city": Slot(
            "place",
            asks=rf"{_WHERE}|\b{_WHAT} area",
            may_ask=_ANY_PLACE,
            never=r"\b(?:with|dr|named) @|\ban? @(?: in\b|[.,?])",
        ),
        "type": Slot(
            "type",
            label="specialty",
            asks=rf"\b{_WHAT} (?:type|kind|sort|specialty)\b",
            may_ask=r"\b(?:type|kind|sort|special\w+|field)\b",
            values=r"general practitioner|\w+ologist|ent specialist|dentist|pediatrician|surgeon",
        ),
        "appointment_date": Slot("date", asks=_DAY, may_ask=_ANY_DAY),
        "appointment_time": Slot("time", asks=_TIME, may_ask=_ANY_TIME),
        "street_address": Slot(
            "address",
            label="address",
            asks=rf"\b{_WHAT} address",
            never=r"\b(?:call|phone|dial)(?: them)?(?: at| on)? @",
        ),
        "phone_number": Slot(
            "phone",
            label="phone|number",
            asks=rf"\b{_WHAT} (?:phone|number)",
            never=r"\b(?:located|situated|office is) at @",
        ),
        "average_rating": Slot("number", ((SCORE, "rating"),), label="rating"),
        "count": Slot("number", ((SCORE, "results"),)),
    },
    offers=rf"{_BOOK}|schedul\w+|appointments?|visit",
)


def _flight_time(leg, event, **words):
    return Slot("time", ((LEG, leg), (EVENT, event)), **words)


FLIGHTS = Service(
    {
        "origin_city": _ORIGIN,
        "destination_city": _DESTINATION,
        "origin_airport": _FROM,
        "destination_airport": _TO,
        "departure_date": Slot(
            "date",
            ((LEG, "out"),),
            asks=rf"{_DAY}{_NOT_BACK}{_REST}\b(?:{_LEAVE}|out)\b|\b{_WHAT} departure (?:date|day)",
            may_ask=rf"(?<!return ){_ANY_DAY}{_NOT_BACK}|\bdates\b",
        ),
        "return_date": Slot(
            "date",
            ((LEG, "back"),),
            asks=rf"{_DAY}{_REST}\b(?:{_BACK})\b|\b{_WHAT} return (?:date|day)",
            may_ask=rf"{_ANY_DAY}{GAP}\b(?:{_BACK})\b|\b(?:{_BACK})\b{GAP}{_ANY_DAY}|how long",
        ),
        "outbound_departure_time": _flight_time(
            "out",
            "leaves",
            asks=rf"{_TIME}{_NOT_BACK}{_REST}\b(?:{_LEAVE}|out)\b",
            may_ask=rf"(?<!return ){_ANY_TIME}{_NOT_BACK}",
        ),
        "inbound_departure_time": _flight_time(
            "back",
            "leaves",
            asks=rf"{_TIME}{_REST}\b(?:{_BACK})\b",
            may_ask=rf"{_ANY_TIME}{GAP}\b(?:{_BACK})\b|\b(?:{_BACK})\b{GAP}{_ANY_TIME}",
        ),
        "outbound_arrival_time": _flight_time("out", "arrives"),
        "inbound_arrival_time": _flight_time("back", "arrives"),
        "airlines": Slot(
            "airline",
            label="airline|carrier",
            asks=rf"\b{_WHAT} (?:airlines?|carrier)\b|\b(?:preferred airline|airline preference)",
            may_ask=r"\b(?:air ?lines?|carriers?|company|who)\b",
            values=r"(?:american|delta|united|southwest|alaska) airlines|air (?:canada|france)"
            r"|(?:british|south african) airways",
            never=r"(?:\bfrom @ to <place>|<place> to @)",
        ),
        "seating_class": Slot(
            "class",
            label="class|cabin",
            asks=rf"\b{_WHAT} (?:seating )?(?:class|cabin)\b",
            may_ask=r"\b(?:class|cabin)\b",
            values=r"premium|economy|business|first class",
        ),
        "refundable": Slot("flag", label=r"(?:non-? ?|un)?refund\w*|money back"),
        "passengers": _PARTY_SIZE,
        "number_stops": _STOPS,
        "price": _PRICE,
        "count": _FOUND,
    },
    offers=rf"{_BOOK}|tickets?|seats?",
    has_stops=True,
    wrong_intent=(
        ("ReserveOnewayFlight", r"round[ -]?trip|return|both flights"),
        ("ReserveRoundtripFlights", r"one[ -]?way"),
    ),
)

_NOT_DROP_OFF = rf"(?!{_REST}\b(?:{_DROP_OFF})\b)"
_PICKUP_PLACE = Slot(
    "place",
    ((HANDOVER, "pickup"),),
    asks=rf"{_WHERE}|\b{_WHAT} pick.?up (?:city|location)",
    may_ask=rf"{_ANY_PLACE}(?!{_REST}\b(?:drop|return))",
    never=r"\b(?:is an?|<type>) @(?! (?:pick|location))",
)

CARS = Service(
    {
        "pickup_city": _PICKUP_PLACE,
        "pickup_location": _PICKUP_PLACE,
        "pickup_date": Slot(
            "date",
            ((HANDOVER, "pickup"),),
            asks=rf"{_DAY}{_NOT_DROP_OFF}{_REST}\b(?:pick|collect|start)|\b{_WHAT} pick.?up da",
            may_ask=rf"(?<!until )(?<!till )(?<!until what )(?<!off )(?<!return ){_ANY_DAY}"
            rf"{_NOT_DROP_OFF}|\bdates\b|\bfrom when|\bstart|\bpick.?up and \w+(?: off)? date",
        ),
        "dropoff_date": Slot(
            "date",
            ((HANDOVER, "dropoff"),),
            asks=rf"(?:{_DAY}|\bwhen\b){_REST}\b(?:{_DROP_OFF})\b"
            r"|\b(?:until|till) (?:when|wh\w+ da)"
            rf"|\b{_WHAT} (?:drop.?off|return) da|\bhow long\b",
            may_ask=rf"\b(?:{_DROP_OFF}|last|final|how many days|dates|up ?to|duration|to wh\w+)\b",
        ),
        "pickup_time": Slot(
            "time",
            ((HANDOVER, "pickup"),),
            asks=_TIME,
            may_ask=rf"(?<!until )(?<!till ){_ANY_TIME}{_NOT_DROP_OFF}",
        ),
        "type": Slot(
            "type",
            asks=rf"\b{_WHAT} (?:car )?(?:type|kind|sort|size)\b",
            may_ask=r"\b(?:type|kind|sort|size|class|style|category|(?:what|which) car|compact)\b",
            values=r"compact|standard|full[ -]size|suv|luxury",
        ),
        "car_name": Slot("name", asks=rf"\b{_WHAT} (?:model|make)\b", never=r"\b(?:at|from) @"),
        "total_price": _PRICE._replace(never=r"@ (?:a|per|each) day|\bdaily \w+ (?:is|of) @"),
        "count": Slot("number", never=r"@ (?:days?|people|passengers?|seats?)\b"),
    },
    offers=rf"{_BOOK}|rent\w*|hold",
)

SERVICES = {
    "Banks_1": BANKS,
    "Buses_1": BUSES,
    "Services_3": DOCTORS,
    "Flights_1": FLIGHTS,
    "RentalCars_1": CARS,
}
