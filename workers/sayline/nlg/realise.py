"""From a wording and its values to a text."""

import re
from collections.abc import Mapping, Sequence

from sayline.nlg.meaning import slot_of
from sayline.nlg.vocabulary import Vocabulary

Values = Mapping[str, Sequence[str]]


def raw_text(words: Sequence[str], values: Values, vocabulary: Vocabulary) -> str:
    """The corpus's own token form: `there are 2 restaurant -s`."""
    return " ".join(_fill(words, values, vocabulary.raw))


def spoken_text(words: Sequence[str], values: Values, vocabulary: Vocabulary, mark: str) -> str:
    """Sentences, cased and closed. Values stay exactly as given, even at a sentence's start."""
    text = ""
    before = "."
    for word, spelled in zip(words, _fill(words, values, vocabulary.written), strict=True):
        if word == "i" or (before in ".?!" and not slot_of(word)):
            spelled = spelled[0].upper() + spelled[1:]
        text += spelled if not text or re.fullmatch(r"[,.?!;:]|'s", word) else f" {spelled}"
        before = word
    return text + mark


def _fill(words: Sequence[str], values: Values, spellings: Mapping[str, str]) -> list[str]:
    unused = {slot: iter(given) for slot, given in values.items()}
    return [next(unused[s]) if (s := slot_of(w)) else spellings.get(w, w) for w in words]
