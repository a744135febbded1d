"""Turn a wording and its values into text. Values stay as given, and the words near them agree."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sayline.nlg import english
from sayline.nlg.meaning import Words, slot_of
from sayline.nlg.networks import Vocabulary
from sayline.nlg.phrases import STOPS
from sayline.nlg.speech import Span
from sayline_schemas.acts import Item

_ATTACHED = STOPS | {",", ";", ":", "'s", "-s"}
_MARK = re.compile(r"[,.?!:]")
_CLOSING_MARK = re.compile(r" [.?!]$")


class Draft(NamedTuple):
    """A wording cut at its blanks, and the item for each blank. `text` has one piece more.

    If the networks worded it, `raw` has the same pieces in the corpus's token form.
    """

    text: Sequence[str]
    items: Sequence[Item]
    raw: Sequence[str] = ()


@dataclass(slots=True)
class Sentence:
    """A finished text. It consists of the `pieces`, and every second one is an item's value."""

    text: str
    pieces: Sequence[str]
    items: Sequence[Item]


class Detokenised(NamedTuple):
    """A candidate's text, cut at its placeholders: as spoken, and in the corpus's token form.

    `blanks` has each placeholder, and how many times it has occurred before.
    """

    spoken: tuple[str, ...]
    raw: tuple[str, ...]
    blanks: tuple[tuple[str, int], ...]

    def draft(self, copied: Mapping[str, Sequence[Item]]) -> Draft:
        """Give each blank its item."""
        return Draft(self.spoken, [copied[token][nth] for token, nth in self.blanks], self.raw)


def detokenise(words: Words, mark: str, vocabulary: Vocabulary) -> Detokenised:
    """Give a candidate's words their capitals, their spaces and the closing `mark`."""
    spoken, raw, blanks = [""], [""], []
    seen: Counter[str] = Counter()
    for before, word, after in zip(
        (".", *words), (*words, mark), (*words[1:], "", ""), strict=False
    ):
        if slot_of(word):
            spoken[-1:], raw[-1:] = [spoken[-1] + " ", ""], [raw[-1] + " ", ""]
            blanks.append((word, seen[word]))
            seen[word] += 1
            continue
        form = english.article(after) if word == "a" else word
        written = vocabulary.written.get(form, form)
        if before in STOPS or word == "i":
            written = written[0].upper() + written[1:]
        joint = "-" if f"{before}-{word}" in vocabulary.hyphenated else " "
        spoken[-1] += written if word in _ATTACHED else joint + written
        raw[-1] += " " + vocabulary.raw.get(form, form)
    raw[-1] = raw[-1][:-2]  # the corpus's form has no closing mark
    spoken[0], raw[0] = spoken[0].lstrip(), raw[0].lstrip()
    return Detokenised(tuple(spoken), tuple(raw), tuple(blanks))


def fill(draft: Draft, in_english: bool = True) -> Sentence:
    """Put the values into a draft."""
    pieces = _pieces(draft.text, draft.items, in_english)
    return Sentence("".join(pieces), pieces, draft.items)


def fill_raw(draft: Draft, in_english: bool = True) -> str:
    """Put the values into a draft in a corpus's token form."""
    return "".join(_pieces(draft.raw or _tokenised(draft.text), draft.items, in_english))


def _pieces(text: Sequence[str], items: Sequence[Item], in_english: bool) -> list[str]:
    """Return the pieces of a wording with the values between them, and make them agree."""
    pieces = [text[0]]
    for number, item in enumerate(items, 1):
        value, after = item.value or "", text[number]
        if in_english:
            pieces[-1], after = english.agree(pieces[-1], value, after, item.slot)
        if value[-1] in STOPS and after[:1] in (".", value[-1]):  # "Acme Inc." closes a sentence
            after = after[1:]
        pieces += value, after
    return pieces


def _tokenised(text: Sequence[str]) -> list[str]:
    """Return pieces in a corpus's token form: lower case, marks apart, none at the end."""
    pieces = [_MARK.sub(lambda mark: f" {mark[0]}", piece.lower()) for piece in text]
    return [*pieces[:-1], _CLOSING_MARK.sub("", pieces[-1])]


def join(sentences: Iterable[Sentence]) -> tuple[str, tuple[Span, ...]]:
    """Join sentences, and return the text and where its values stand.

    A space comes between two, except after a Chinese or Japanese closing mark.
    """
    text, spans = "", []
    for sentence in sentences:
        text += " " if text and text[-1] not in "。？！" else ""
        for number, item in enumerate(sentence.items):
            text += sentence.pieces[2 * number]
            value = sentence.pieces[2 * number + 1]
            spans.append(Span(item.slot, len(text), len(text) + len(value)))
            text += value
        text += sentence.pieces[-1]
    return text, tuple(spans)
