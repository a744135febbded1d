"""How English speaks of each slot. Patterns match whole words of lower-case, unhyphenated text."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Slot:
    topic: str = ""  # names the slot, before or after a value or without one
    before: str = ""  # introduces a value
    after: str = ""  # follows a value
    asks: str = ""  # also names the slot, where it is asked for, unknown or left open
    shape: str = ""  # any value, so that one that the act lacks is noticed
    words: dict = field(default_factory=dict)  # value: its wordings, wherever they stand
    labelled: dict = field(default_factory=dict)  # value: its wordings beside the topic
    same: dict = field(default_factory=dict)  # value: the value that means the same
    binary: bool = False
    opposite: str = ""  # a topic word that says no by itself
    loose: bool = False  # the topic word alone states no fact


def _plain(values):
    return {value: value.replace("+", r"\+") for value in values.split("|")}


CUISINES = (
    "african|american|asian|australian|barbecue|basque|belgian|brazilian|british|burgers?"
    "|cantonese|caribbean|chinese|cuban|dim sum|english|ethiopian|european|fast food|french"
    "|gastropub|german|greek|indian|indonesian|international|irish|italian|japanese|korean"
    "|lebanese|malaysian|mediterranean|mexican|middle eastern|moroccan|persian|peruvian|pizza"
    "|polish|portuguese|russian|sandwiches|sea ?food|spanish|steak|sushi|tapas|thai|turkish"
    "|vegan|vegetarian|vietnamese"
)
DISTRICTS = (
    "bernal heights|castro|chinatown|civic center|cow hollow|downtown|embarcadero|haight"
    "|financial district|fort mason|hayes valley|japantown|marina|mission|nob hill|noe valley"
    "|north beach|pacific heights|presidio|richmond|russian hill|soma|south beach|sunset"
    "|tenderloin|union square"
)
PRICE = r"price ?ranges?|price[sd]?|pricing|costs?|costing"
NEAR = r"near(?:by)?(?: to)?|close (?:to|by)|next to|not far from"
SIZES = {"small": "small(?:er)?", "medium": "medium|mid", "large": "larger?|big"}
KIDS = (
    r"kids?(?: ?allowed)?|child(?:ren|s)?|famil(?:y|ies)(?: ?friendly)?"
    r"|adults?(?! as well| and| alike)"
)

NAME = Slot(before="called|named|name is")
COUNT = Slot(shape=r"(?<=there are )\d+|\d+(?= (?:restaurants|hotels|laptops|televisions|matches))")
PRICE_RANGE = Slot(
    PRICE,
    asks="budget|spend|how (?:much|expensive)",
    words={
        "cheap": r"cheap(?:ly|er)?|inexpensive(?:ly)?|(?<!your )budget|low (?:priced?|cost)",
        "moderate": r"moderate(?:ly)?|(?:mid|medium|average) priced?",
        "expensive": r"expensive(?:ly)?|pricey(?:ly)?|high priced?",
        "ultra high end": "ultra high end",
    },
    same={"inexpensive": "cheap", "budget": "cheap", "pricey": "expensive"},
)
FOOD = Slot(
    "foods?|cuisines?", before="serves?|serving", asks="eat|serves?", shape=CUISINES, loose=True
)
VENUE = {
    "name": NAME,
    "count": COUNT,
    "pricerange": PRICE_RANGE,
    "area": Slot(
        r"areas?|neighbou?rhoods?|parts? of (?:the )?(?:town|city)",
        before="in",
        asks="locations?|located|(?:any)?where(?! (?:each|it does|the|you|they))|the city",
        shape=DISTRICTS,
        loose=True,
    ),
    "near": Slot(before=NEAR, asks=f"{NEAR}|close|landmarks?|locations?|vicinity|proximity"),
    "address": Slot(
        "address(?:es)?", before="located at", shape=r"\d+ (?:\w+ ){1,3}(?:street|avenue|road)"
    ),
    "phone": Slot(r"(?:tele)?phone(?: number)?", asks="number", shape=r"\d{10,11}|\d{5} \d{6}"),
    "postcode": Slot(r"(?:post(?:al)?|zip) ?code", shape=r"\d{5}|c\.b \d+"),
}
RESTAURANT = VENUE | {
    "food": FOOD,
    "price": Slot(PRICE, shape=r"\d+ euros?"),
    "goodformeal": Slot(
        "meals?|good ?for ?meal",
        before="good for",
        asks="good for",
        words={meal: f"{meal}(?:e?s)?" for meal in ("breakfast", "brunch", "lunch", "dinner")},
        loose=True,
    ),
    "kidsallowed": Slot(KIDS, binary=True, opposite="adults?"),
}
HOTEL = VENUE | {
    "hasinternet": Slot("(?:has)?internet|wi ?fi", binary=True),
    "dogsallowed": Slot("dogs?|dogsallowed|pets?|pupp(?:y|ies)", binary=True),
    "acceptscreditcards": Slot(
        "(?:credit )?cards?|credit|acceptscreditcards|cash", binary=True, opposite="cash"
    ),
}
PRODUCT = {
    "count": COUNT,
    "pricerange": PRICE_RANGE,
    "price": Slot(PRICE, shape=r"\d+ dollars?"),
}
FAMILY = r"(?:product )?(?:family|families|familys)|product lines?|series"
BATTERY = r"batter(?:y|ies)(?: ?ratings?| life)?"
DRIVE = r"(?:hard ?)?drives?(?: ?ranges?| sizes?)?|storage"
WEIGHT = r"weights?(?: ?ranges?)?|weighs?|weighing"
LAPTOP = PRODUCT | {
    "name": Slot(before=NAME.before, shape=r"(?:satellite|tecra|portege) [a-z]{4,} \d\d"),
    "family": Slot(FAMILY, words=_plain("satellite pro|satellite|tecra|portege")),
    "batteryrating": Slot(
        BATTERY, words=_plain("exceptional"), labelled=_plain("standard|good"), asks="ratings?"
    ),
    "battery": Slot(BATTERY, before="lasts?", shape=r"[\d.]+ hours?"),
    "driverange": Slot(DRIVE, labelled=SIZES),
    "drive": Slot(DRIVE, shape=r"\d{3} gb|\d tb"),
    "weightrange": Slot(
        WEIGHT,
        words={
            "light weight": "light(?= ?weight)|lightweight",
            "mid weight": "(?:mid|medium)(?= weight)|midweight",
            "heavy": "heavy(?:weight)?",
        },
        labelled={"light weight": "light", "mid weight": "mid"},
    ),
    "weight": Slot(WEIGHT, shape=r"[\d.]+ kgs?"),
    "memory": Slot("memory|ram", shape=r"\d\d? gb"),
    "dimension": Slot("dimensions?", before="measures|measuring", shape=r"[\d.]+ inch(?:es)?"),
    "platform": Slot("platforms?|operating system|os", shape=r"windows \d+"),
    "processor": Slot("processors?|cpu", shape="intel|amd"),
    "warranty": Slot("warrant(?:y|ies)", shape=r"\d year"),
    "design": Slot("design", shape="keyboard|chassis|finish", loose=True),
    "utility": Slot(
        "utility",
        shape="everyday computing|ultrabook|touchscreen|(?:performance|ultra) mobile",
        loose=True,
    ),
    "isforbusinesscomputing": Slot(
        r"(?:non)?business(?:es)?(?: computing)?|isforbusinesscomputing|home|personal"
        r"|general (?:use|computing|purposes?)",
        binary=True,
        opposite="nonbusiness.*|home|personal|general .*",
    ),
}
SCREEN = r"screens?(?: ?sizes?)?(?: ?ranges?)?|size[sd]?(?: ranges?)?|display"
TV = PRODUCT | {
    "name": Slot(before=NAME.before, shape=r"(?<=the )[a-z]+(?:us|os|on|es) \d\d"),
    "family": Slot(FAMILY, shape=r"[a-z]\d"),
    "ecorating": Slot(
        r"eco(?:logical)?(?: ?ratings?| rated)?|ratings?|rated",
        words=_plain("a++|a+"),
        labelled={"a": r"a(?! (?:[abc]|do not)\b)", "b": "b", "c": "c"},
    ),
    "hdmiport": Slot(
        r"hdmi(?: ?ports?)?",
        labelled={"1": "1|one|single", "2": "2|two", "3": "3|three", "4": "4|four"},
    ),
    "screensizerange": Slot(SCREEN, labelled=SIZES, loose=True),
    "screensize": Slot(SCREEN, shape=r"[\d.]+ inch(?:es)?", loose=True),
    "powerconsumption": Slot(
        r"power ?consumption|consumption|power|consumes", shape=r"[\d.]+ watts?"
    ),
    "resolution": Slot("(?:screen )?resolutions?", shape="1080p|720p|4k"),
    "color": Slot("colou?r(?:s|ed)?", shape="bezel", loose=True),
    "accessories": Slot("accessor(?:y|ies)", shape="remote control|3d glasses|warranty"),
    "audio": Slot("audio|sound", shape="nicam|cevo|audyssey"),
    "hasusbport": Slot(r"usb(?: ?ports?)?|has_?usb_?port", binary=True),
}


def _stars(number):
    return rf"(?:{number})(?: stars?)? (?:out of|out|of) (?:5|five)|(?<!out of )(?:{number}) stars?"


E2E = {
    "name": NAME,
    "near": Slot(
        before=NEAR,
        shape=r"near (?:to )?(?:the )?(?!the\b|to\b)[a-z]\w+"
        r"|caf[eé] (?:adriatic|brazil|rouge|sicilia)",
    ),
    "eattype": Slot(
        words={"coffee shop": r"coffee(?: ?shops?| house)?", "pub": "pubs?"},
        labelled={"restaurant": "restaurants?"},
    ),
    "food": Slot(
        FOOD.topic,
        before=FOOD.before,
        words=_plain("chinese|french|indian|italian|japanese|fast food")
        | {"english": "english|british"},
        loose=True,
    ),
    "area": Slot(
        words={
            "riverside": "river ?(?:side|front|bank)?|waterfront",
            "city centre": r"(?:city |town )?cent(?:re|er)|central|downtown",
        }
    ),
    "customerrating": Slot(
        r"(?:customer |consumer )?(?:ratings?|rated|rates?|reviews?|reviewed|satisfaction)",
        words={"low": _stars("1|one"), "average": _stars("3|three"), "high": _stars("5|five")},
        labelled={
            "low": "low(?:ly)?|poor(?:ly)?|bad(?:ly)?",
            "average": r"averagely|average(?! (?:customer )?rating (?:of|is) (?:\d|low|high))"
            "|moderate(?:ly)?",
            "high": "high(?:ly)?|well|excellent|great|top|perfect",
        },
        same={"1 out of 5": "low", "3 out of 5": "average", "5 out of 5": "high"},
    ),
    "pricerange": Slot(
        PRICE,
        words={
            "cheap": r"cheap(?:ly)?|inexpensive|affordable|(?:less than|under|below) £?20",
            "moderate": r"£?20 (?:to |and )?£?25|mid range",
            "high": r"expensive|pricey|(?:more than|over|above) £?30",
        },
        labelled={
            "cheap": "low(?:er)?",
            "moderate": "moderate(?:ly)?|mid|medium|reasonabl[ey]|average(?:ly)?"
            r"(?! price (?:range )?(?:of|is) (?:£|less|more|over|under))",
            "high": "high(?:ly|er)?",
        },
        same={"less than £20": "cheap", "£20 25": "moderate", "more than £30": "high"},
    ),
    "familyfriendly": Slot(KIDS, binary=True, opposite="adults?"),
}
DSTC2 = {
    "name": NAME,
    "count": COUNT,
    "food": FOOD,
    "pricerange": PRICE_RANGE,
    "area": Slot(
        VENUE["area"].topic,
        after="of town",
        asks=VENUE["area"].asks,
        words=_plain("north|south|east|west") | {"centre": "cent(?:re|er)"},
        loose=True,
    ),
    "addr": Slot("addr(?:ess)?", before="is on", shape=VENUE["address"].shape),
    "phone": VENUE["phone"],
    "postcode": VENUE["postcode"],
}
DOMAINS = {
    "restaurant": RESTAURANT,
    "hotel": HOTEL,
    "laptop": LAPTOP,
    "tv": TV,
    "e2e": E2E,
    "dstc2": DSTC2,
}
