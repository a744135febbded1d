"""Turn a wording and its values into text. Values stay as given, and the words near them agree."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from sayline.nlg import english
from sayline.nlg.meaning import Words, slot_of
from sayline.nlg.networks import Vocabulary
from sayline.nlg.phrases import STOPS
from sayline.nlg.speech import Span
from sayline_schemas.acts import Item

_ATTACHED = STOPS | {",", ";", ":", "'s", "-s"}


class Draft(NamedTuple):
    """A wording cut at its blanks, and the item for each blank. `text` has one piece more."""

    text: Sequence[str]
    items: Sequence[Item]


class Sentence(NamedTuple):
    """A finished text, and where its values stand."""

    text: str
    spans: tuple[Span, ...]


class Detokenised(NamedTuple):
    """A candidate's text, cut at its placeholders: as spoken, and in the corpus's token form.

    `blanks` has each placeholder, and how many times it has occurred before.
    """

    spoken: tuple[str, ...]
    raw: tuple[str, ...]
    blanks: tuple[tuple[str, int], ...]

    def drafts(self, copied: Mapping[str, Sequence[Item]]) -> tuple[Draft, Draft]:
        """Give each blank its item, and return the spoken draft and the raw one."""
        items = [copied[token][number] for token, number in self.blanks]
        return Draft(self.spoken, items), Draft(self.raw, items)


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
    text, spans = "", []
    before = draft.text[0]
    for item, after in zip(draft.items, draft.text[1:], strict=True):
        value = item.value or ""
        if in_english:
            is_name = item.slot.lower().endswith("name")
            before, after = english.agree(before, value, after, is_name)
        if value[-1] in STOPS and after[:1] in (".", value[-1]):  # "Acme Inc." closes a sentence
            after = after[1:]
        text += before
        spans.append(Span(item.slot, len(text), len(text) + len(value)))
        text, before = text + value, after
    return Sentence(text + before, tuple(spans))


def join(sentences: Iterable[Sentence]) -> Sentence:
    """Join sentences with a space, except after a Chinese or Japanese closing mark."""
    text = ""
    spans: list[Span] = []
    for sentence in sentences:
        text += " " if text and text[-1] not in "。？！" else ""
        offset = len(text)
        spans += (Span(slot, start + offset, end + offset) for slot, start, end in sentence.spans)
        text += sentence.text
    return Sentence(text, tuple(spans))


def tokenised(draft: Draft) -> Draft:
    """Return a draft in a corpus's token form: lower case, marks apart, none at the end."""
    text = [re.sub(r"[,.?!:]", r" \g<0>", piece.lower()) for piece in draft.text]
    return Draft([*text[:-1], re.sub(r" [.?!]$", "", text[-1])], draft.items)
