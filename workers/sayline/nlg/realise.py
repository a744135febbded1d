"""From a wording and its values to a text."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from sayline.nlg import english
from sayline.nlg.clauses import sentences
from sayline.nlg.meaning import Words, slot_of
from sayline.nlg.vocabulary import Vocabulary

Values = Mapping[str, Sequence[str]]


class _Piece(NamedTuple):
    text: str
    is_value: bool


def raw_text(words: Words, values: Values, vocabulary: Vocabulary) -> str:
    """The corpus's own token form: `there are 2 restaurant -s`."""
    pieces = _fill(words, values, vocabulary)
    return " ".join(
        text if is_value else vocabulary.raw.get(text, text) for text, is_value in pieces
    )


def spoken_text(words: Words, values: Values, vocabulary: Vocabulary, asks: bool) -> str:
    """Sentences, cased and closed. Values stay exactly as given, even at a sentence's start."""
    parts = sentences(words)
    questions = list(map(english.is_question, parts))
    is_question = questions[-1] or (asks and not any(questions))
    text = ""
    before = "."
    for word, is_value in _fill(words, values, vocabulary):
        if is_value:
            text += f" {word}"
        elif word in english.MARKS or word == "'s":
            text = english.close(text, word)
        else:
            written = vocabulary.written.get(word, word)
            text += "-" if f"{before}-{word}" in vocabulary.hyphenated else " "
            text += (
                written[0].upper() + written[1:]
                if before in english.STOPS or word == "i"
                else written
            )
        before = "" if is_value else word
    return english.close(text[1:], "?" if is_question else ".")


def tokenised(text: str, values: Values) -> str:
    """A template's text in a corpus's form: lower case, marks apart, and none at the end."""
    given = sorted((value for some in values.values() for value in some), key=len, reverse=True)
    parts = re.split(f"({'|'.join(map(re.escape, given)) or '(?!)'})", text)
    parts[::2] = [re.sub(r"[,.?!:]", r" \g<0>", part.lower()) for part in parts[::2]]
    return re.sub(r" [.?!]$", "", "".join(parts))


def _fill(words: Words, values: Values, vocabulary: Vocabulary) -> Iterator[_Piece]:
    """Put in the values, and make the words round them agree."""
    unused = {slot: iter(given) for slot, given in values.items()}
    pieces = [
        _Piece(next(unused[slot]), True) if (slot := slot_of(word)) else _Piece(word, False)
        for word in words
    ]
    for at, piece in enumerate(pieces):
        following = pieces[at + 1].text if at + 1 < len(pieces) else ""
        if piece.is_value:
            yield piece
        elif piece.text in ("a", "the") and following.lower().startswith("the "):
            continue  # the value brings its own article
        elif (
            at
            and pieces[at - 1].is_value
            and pieces[at - 1].text.lower().endswith(f" {piece.text}")
        ):
            continue  # "fast food" brings its own "food"
        elif piece.text == "a":
            yield _Piece(english.article(following), False)
        elif _counts_one(pieces, at) and piece.text.removesuffix("s") in vocabulary.word_ids:
            yield _Piece(piece.text.removesuffix("s"), False)
        else:
            yield piece


def _counts_one(pieces: Sequence[_Piece], at: int) -> bool:
    """Whether a word is in the noun phrase after the value 1: "1 hdmi ports"."""
    for piece in reversed(pieces[max(at - 2, 0) : at + 1]):
        if piece.is_value or piece.text in english.FUNCTION_WORDS:
            return piece.is_value and english.is_one(piece.text)
    return False
