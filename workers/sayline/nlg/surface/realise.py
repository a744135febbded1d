"""From a wording and its values to a text, by way of a frame that serves all values like them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from sayline.nlg.knowledge import english
from sayline.nlg.knowledge.clauses import sentences
from sayline.nlg.knowledge.vocabulary import Vocabulary
from sayline.nlg.meaning import Words, slot_of
from sayline.nlg.surface.blanks import Blank, Blanks, blank_out

Values = Mapping[str, Sequence[str]]


class Frame(NamedTuple):
    """A finished text in both its forms, for `str.format`: "{1} is an {0} place"."""

    spoken: str
    raw: str


class _Piece(NamedTuple):
    """A word, or the field of a blank."""

    text: str
    blank: Blank | None = None


def frame(words: Words, blanks: Blanks, vocabulary: Vocabulary, asks: bool) -> Frame:
    pieces = list(_agree(_place(words, blanks), vocabulary))
    questions = list(map(english.is_question, sentences(words)))
    is_question = questions[-1] if any(questions) else asks
    spoken = _speak([*pieces, _Piece("?" if is_question else ".")], vocabulary)
    raw = (text if blank else _escape(vocabulary.raw.get(text, text)) for text, blank in pieces)
    return Frame(spoken, " ".join(raw))


def distinct_frames(
    wordings: Iterable[Words], blanks: Blanks, vocabulary: Vocabulary, asks: bool
) -> Iterator[Frame]:
    """Two wordings can come out alike once their values are in: "the <name>" and "<name>"."""
    seen = set()
    for words in wordings:
        made = frame(words, blanks, vocabulary, asks)
        if (spoken := made.spoken.lower()) not in seen:
            seen.add(spoken)
            yield made


def raw_text(words: Words, values: Values, vocabulary: Vocabulary) -> str:
    """The corpus's own token form: `there are 2 restaurant -s`."""
    blanks, given = blank_out(values, vocabulary)
    return frame(words, blanks, vocabulary, asks=False).raw.format(*given)


def spoken_text(words: Words, values: Values, vocabulary: Vocabulary, asks: bool) -> str:
    """Sentences, cased and closed. Values stay exactly as given, even at a sentence's start."""
    blanks, given = blank_out(values, vocabulary)
    return frame(words, blanks, vocabulary, asks).spoken.format(*given)


def tokenised(text: str, values: Values) -> str:
    """A template's text in a corpus's form: lower case, marks apart, and none at the end."""
    given = sorted((value for some in values.values() for value in some), key=len, reverse=True)
    parts = re.split(f"({'|'.join(map(re.escape, given)) or '(?!)'})", text)
    parts[::2] = [re.sub(r"[,.?!:]", r" \g<0>", part.lower()) for part in parts[::2]]
    return re.sub(r" [.?!]$", "", "".join(parts))


def _place(words: Words, blanks: Blanks) -> list[_Piece]:
    """Each placeholder takes the next blank of its slot."""
    unused: dict[str, list[_Piece]] = {}
    for field, blank in enumerate(blanks):
        unused.setdefault(blank.slot, []).append(_Piece(f"{{{field}}}", blank))
    return [unused[slot].pop(0) if (slot := slot_of(word)) else _Piece(word) for word in words]


def _agree(pieces: Sequence[_Piece], vocabulary: Vocabulary) -> Iterator[_Piece]:
    """Make the words round each value agree with it."""
    for at, piece in enumerate(pieces):
        before = pieces[at - 1].blank if at else None
        following, after = pieces[at + 1] if at + 1 < len(pieces) else _Piece("")
        if piece.blank:
            yield piece
        elif piece.text in ("a", "the") and after and after.has_article:
            continue  # the value brings its own article
        elif before and before.last_word == piece.text:
            continue  # "fast food" brings its own "food"
        elif piece.text == "a":
            yield _Piece(after.article if after else english.article(following))
        elif piece.text.endswith("s") and _counts_one(pieces, at):
            yield _Piece(piece.text[:-1]) if piece.text[:-1] in vocabulary.word_ids else piece
        else:
            yield piece


def _counts_one(pieces: Sequence[_Piece], at: int) -> bool:
    """Whether a word is in the noun phrase after the value 1: "1 hdmi ports"."""
    for text, blank in reversed(pieces[max(at - 2, 0) : at + 1]):
        if blank or text in english.FUNCTION_WORDS:
            return blank is not None and blank.is_one
    return False


def _speak(pieces: Sequence[_Piece], vocabulary: Vocabulary) -> str:
    text, before = "", "."
    last = ""  # the text's last character; of a value, only a mark is known
    for word, blank in pieces:
        if blank:
            text, last = f"{text} {word}", blank.mark
        elif word in english.MARKS or word == "'s":
            if not english.closes(last, word):
                text, last = text + word, word[-1]
        else:
            written = vocabulary.written.get(word, word)
            if before in english.STOPS or word == "i":
                written = written[0].upper() + written[1:]
            joint = "-" if f"{before}-{word}" in vocabulary.hyphenated else " "
            text, last = text + joint + _escape(written), written[-1]
        before = "" if blank else word
    return text[1:]


def _escape(word: str) -> str:
    return word.replace("{", "{{").replace("}", "}}")
