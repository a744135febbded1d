"""How English performs each type of act."""

from tests.meaning.reading import OPEN_AHEAD, OPEN_BEHIND, either

NO_MATCH = {"inform_no_match", "canthelp"}
CHOICES = {"select", "suggest"}
THINGS = (
    r"restaurants?|hotels?|laptops?|televisions?|tvs?|places?|venues?|match(?:es)?|results?"
    r"|options?|computers?|products?|models?|ones?"
)
CLEAR_DENIAL = rf"no (?:(?!(?:and|but|with|on|in|for|is|this) )[\w+§]+ ){{0,5}}?(?:{THINGS})"
DENIAL = (
    r"there (?:\w+ ){1,3}?(?:no|not)|(?:i|we) (?:\w+ ){0,2}?(?:no|not|unable)(?! care| know)"
    rf"|no(?= (?:[\w+§]+,? ){{0,7}}?(?:{THINGS})\b)|none|nothing|zero|not(?= (?:exist|find))"
)
EXCEPTION = r"except|besides?|other than|apart from|aside from|others?|but (?:the )?@+|else"
QUESTION = r"\?|\b(?:please|would you|do you|tell me|let me know|choose|select|pick|confirm)\b"
BOTH_WAYS = r"\bor (?:\w+ ){0,5}?(?:not?|without)\b(?! (?:care|matter|mind|preference))"
ELLIPSIS = r"(?<=@ )(?:is|does)( not)?(?= ?[.,;])"  # "..., while X does not."
INDIFFERENCE = either(OPEN_AHEAD["dontcare"], OPEN_BEHIND["dontcare"], "not matter|any(?:thing)?")
# What a text must hold for an act type, beyond the act's facts.
REQUIRED = {
    "inform_only_match": f"only|sole|one match|just one|{EXCEPTION}",
    "inform_all": "all|every|each|any|none|always|only",
    "canthelp.exception": EXCEPTION,
    "goodbye": r"(?:good ?)?bye|thanks?|enjoy|have a \w+|see you|farewell|welcome",
    "reqmore": "else|more|further|other|another|all|help",
    "welcomemsg": "hello|welcome|hi",
    "repeat": "again|repeat",
    "confirm-domain": "restaurants?",
}
