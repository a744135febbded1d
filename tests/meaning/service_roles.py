"""The cues that give a value its role, such as origin or destination, in five services.

Patterns read lower-case text in which each value has become its kind, such as `<date>`. The value
whose role is being read is `@`.
"""

from typing import NamedTuple


class Axis(NamedTuple):
    """Roles that values of one kind can take. The first cue that matches gives the role."""

    cues: tuple[tuple[str, str], ...]
    default: str | None = None  # what a listener assumes when no cue matches


GAP = r"[^.?!]*"


def _latest(words, rivals):
    """`words` come before the value in its sentence, with none of `rivals` between."""
    return rf"\b(?:{words})\b(?:(?!\b(?:{rivals})\b)[^.?!])*@"


LEAVE = r"leav\w+|depart\w*|tak\w+ off|take-?off|sets? off|start\w*|board\w*|begin\w*"
_ARRIVE = r"arriv\w+|land\w*|reach\w*|gets? (?:in|there)|touch\w* down"
_START = rf"{LEAVE}|from|origin\w*|out of|source"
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

BACK = r"return\w*|back|inbound|home|incoming"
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
        ("back", _latest(BACK, rf"{_OUT_LEG}|{LEAVE}")),
        ("back", rf"\b(?:{BACK}) (?:on )?<date>,? (?:{LEAVE}) at @"),
        ("back", rf"\b(?:{BACK}) (?:{LEAVE}) (?:on |at )?(?:<\w+> (?:on |at )?)?@"),
        ("out", rf"\b(?:{_OUT_LEG})\b{GAP}@"),
        ("back", rf"\b(?:{_BACK_LEG})\b{GAP}\. (?:it|that) (?:\w+ ){{1,3}}@"),
    ),
    default="out",
)
EVENT = Axis(
    (
        ("arrives", rf"@ arrival|{_IS_THE}arrival"),
        ("leaves", rf"@ (?:departure|bus|flight)|\b(?:{_ARRIVE}) (?:in |at )?<place>{GAP}<date>"),
        ("arrives", _latest(_ARRIVE, rf"(?:{LEAVE})(?! flight)|return(?:s|ing)?(?! flight)")),
        ("leaves", _latest(LEAVE, _ARRIVE)),
    ),
    default="leaves",
)

_PICK_UP = (
    r"pick\w*|collect\w*|start\w*|begin\w*|from|get(?:ting)?(?! it back)|available|ready|waiting"
)
DROP_OFF = r"drop\w*|return\w*|back|until|till?|through|end\w*"
HANDOVER = Axis(
    (
        (
            "dropoff",
            rf"<date>(?: at <time>)? (?:up )?(?:to|and|-) (?:the )?@|{_IS_THE}(?:drop|ret)",
        ),
        ("dropoff", r"\ban? @ (?:drop|return)|\bto (?:the )?@(?! to pick)"),
        ("pickup", rf"\ban? @ pick|{_IS_THE}pick"),
        ("dropoff", _latest(DROP_OFF, _PICK_UP)),
    ),
    default="pickup",
)

OWNER_WORDS = r"<name>'?s?|\b(?:their|his|her|recipient'?s?|receiver'?s?)"
OWNER = Axis(
    (
        ("yours", r"\b(?:your|my) (?:own )?(?:account )?@"),
        ("theirs", rf"(?:{OWNER_WORDS}) (?:account (?:type )?(?:is )?)?@"),
        (
            "theirs",
            r"@(?: account)?,? (?:of|(?:that |which )?belong\w+ to|(?:owned|held) by) <name>",
        ),
        ("yours", r"\b(?:from|out of) (?:the |an? )?@"),
        ("theirs", rf"\b(?:to|into) (?:the |an? )?@|(?:<name>|recipient){GAP}@"),
    ),
    default="yours",
)

CHANGES = r"transfers?|stops?|lay ?overs?|stopovers?|connections?|changes?"
PARTY = r"tickets?|seats?|passengers?|travell?ers?|people|persons?|adults?|of you|guests?"
_RESULTS = r"bus+(?:es)?|flights?|options?|results?|match(?:es)?|choices?|trips?|departures?"
_BETWEEN = r"(?:(?:<\w+>|(?!(?:with|for|and|that|to|on|at|from|of)\b)[\w-]+) ){0,3}?"
COUNTED = rf"{CHANGES}|{PARTY}|stars?"
RESULTS = rf"{_RESULTS}|cars?|doctors?|accounts?"
QUANTITY = Axis(
    (
        ("changes", rf"@[ -](?:\w+ )?(?:{CHANGES})\b|\b(?:{CHANGES})(?: count)?(?: is| are|:) @"),
        ("changes", rf"\bnumber (?:of )?(?:{CHANGES}) (?:\w+ ){{0,5}}@"),
        ("party", rf"@[ -](?:{PARTY})\b|\b(?:party|group) of @|\b(?:{PARTY})(?: is| are|:) @"),
        ("party", rf"@ {_BETWEEN}(?:{PARTY})\b|\bnumber (?:of )?(?:{PARTY}) (?:\w+ ){{0,5}}@"),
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
