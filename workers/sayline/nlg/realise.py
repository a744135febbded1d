"""From a wording and its values to a text. Values stay as given, and the words round them agree."""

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
    """A wording with its values beside it: there is one more piece of `text` than `items`."""

    text: Sequence[str]
    items: Sequence[Item]


class Sentence(NamedTuple):
    """A finished text, and where its values stand."""

    text: str
    spans: tuple[Span, ...]


class Detokenised(NamedTuple):
    """A wording of the networks, cut at its placeholders: as spoken, and in the corpus's tokens.

    `blanks` has each placeholder, and how many of its like came before it.
    """

    spoken: Words
    raw: Words
    blanks: tuple[tuple[str, int], ...]

    def drafts(self, copied: Mapping[str, Sequence[Item]]) -> tuple[Draft, Draft]:
        """The spoken draft and the raw one."""
        items = [copied[token][number] for token, number in self.blanks]
        return Draft(self.spoken, items), Draft(self.raw, items)


def detokenise(words: Words, mark: str, vocabulary: Vocabulary) -> Detokenised:
    """Case, space and close a wording. It serves any values, so it is worth keeping."""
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
    """Say texts one after another. Chinese and Japanese put no space after their full stop."""
    text = ""
    spans: list[Span] = []
    for sentence in sentences:
        text += " " if text and text[-1] not in "。？！" else ""
        offset = len(text)
        spans += (Span(slot, start + offset, end + offset) for slot, start, end in sentence.spans)
        text += sentence.text
    return Sentence(text, tuple(spans))


def tokenised(draft: Draft) -> Draft:
    """A draft in a corpus's form: lower case, marks apart, and none at the end."""
    text = [re.sub(r"[,.?!:]", r" \g<0>", piece.lower()) for piece in draft.text]
    return Draft([*text[:-1], re.sub(r" [.?!]$", "", text[-1])], draft.items)
