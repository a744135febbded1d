"""How the slots of five Schema-Guided Dialogue services are worded.

The patterns read text in the form that `service_roles.py` describes.
"""

from typing import NamedTuple

from tests.meaning.service_roles import (
    BACK,
    CHANGES,
    DIRECTION,
    DROP_OFF,
    EVENT,
    GAP,
    HANDOVER,
    LEAVE,
    LEG,
    OWNER,
    OWNER_WORDS,
    PARTY,
    QUANTITY,
    SCORE,
    Axis,
)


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


_WHAT = r"(?:what|which)(?:'s| is| will be| would be)?(?: the| your)?(?: preferred)?"
_WHERE = rf"\b(?:where|{_WHAT} (?:city|place|location))\b"
_DAY = rf"\b(?:{_WHAT}|time and) (?:day|date)s?\b"
_TIME = rf"\b(?:{_WHAT}|(?:day|date) and) time\b"
# The rest of one question, which ends where the next one starts.
_REST = r"(?:(?!\b(?:and|when|where|what|which|how)\b)[^.?!,])*"
_ANY_DAY = r"\b(?:when|days?|dates?)\b"
_ANY_TIME = r"\b(?:when|times?|hour)\b"
_ANY_PLACE = r"\b(?:where|city|cities|town|area|region|location|place|point|spot)\b"
_NOT_BACK = rf"(?!{_REST}\b(?:{BACK})\b)"

_ORIGIN = Slot(
    "place",
    ((DIRECTION, "from"),),
    asks=rf"{_WHERE}{_REST}\b(?:from|leav\w+(?! for| to)|depart\w*(?! for| to))\b"
    rf"(?!{_REST}\bto\b)(?<!to where)|\bfrom {_WHERE}|\b(?:origin|departure city)\b",
    may_ask=rf"\b(?:from|origin\w*|starting|boarding)\b|{_ANY_PLACE}{GAP}\b(?:{LEAVE})"
    rf"|\b(?:{LEAVE}){GAP}{_ANY_PLACE}",
)
_DESTINATION = Slot(
    "place",
    ((DIRECTION, "to"),),
    asks=rf"{_WHERE}(?!{_REST}\b(?:from|{LEAVE})\b){_REST}\b(?:go|going|head\w*)\b"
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
    asks=rf"\bhow many (?:\w+ )?(?:{PARTY})\b",
    may_ask=rf"\bhow many\b(?! (?:{CHANGES}|days))|\b(?:number|amount|count|size)\b|how large",
)
_STOPS = Slot("number", ((QUANTITY, "changes"),), asks=rf"\bhow many (?:{CHANGES})\b")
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
            "account", ((OWNER, "theirs"),), never=rf"\b(?:from|out of) (?:the |{OWNER_WORDS})? ?@"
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
            asks=rf"{_DAY}{_NOT_BACK}{_REST}\b(?:{LEAVE}|out)\b|\b{_WHAT} departure (?:date|day)",
            may_ask=rf"(?<!return ){_ANY_DAY}{_NOT_BACK}|\bdates\b",
        ),
        "return_date": Slot(
            "date",
            ((LEG, "back"),),
            asks=rf"{_DAY}{_REST}\b(?:{BACK})\b|\b{_WHAT} return (?:date|day)",
            may_ask=rf"{_ANY_DAY}{GAP}\b(?:{BACK})\b|\b(?:{BACK})\b{GAP}{_ANY_DAY}|how long",
        ),
        "outbound_departure_time": _flight_time(
            "out",
            "leaves",
            asks=rf"{_TIME}{_NOT_BACK}{_REST}\b(?:{LEAVE}|out)\b",
            may_ask=rf"(?<!return ){_ANY_TIME}{_NOT_BACK}",
        ),
        "inbound_departure_time": _flight_time(
            "back",
            "leaves",
            asks=rf"{_TIME}{_REST}\b(?:{BACK})\b",
            may_ask=rf"{_ANY_TIME}{GAP}\b(?:{BACK})\b|\b(?:{BACK})\b{GAP}{_ANY_TIME}",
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

_NOT_DROP_OFF = rf"(?!{_REST}\b(?:{DROP_OFF})\b)"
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
            asks=rf"(?:{_DAY}|\bwhen\b){_REST}\b(?:{DROP_OFF})\b"
            r"|\b(?:until|till) (?:when|wh\w+ da)"
            rf"|\b{_WHAT} (?:drop.?off|return) da|\bhow long\b",
            may_ask=rf"\b(?:{DROP_OFF}|last|final|how many days|dates|up ?to|duration|to wh\w+)\b",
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
