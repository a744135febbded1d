"""Step 2: translating texts, with stand-ins for what the model cannot read, such as `¥500`.

A model reads a sign like `<` or `¥` as "unknown", and writes what would be likely there: "at
least" for `<`, or euros for yen. So each word with such a character is replaced by a stand-in that
the model copies, and is put back afterwards.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from sayline.formats.text import REDACTION_TAG
from sayline.formats.transcripts import UNSPACED
from sayline.translation.engine import MeteredEngine, Target

_PLAIN_MARKS = dict(
    zip("\u2018\u2019\u201a“”„«»\u2010\u2011\u2013\u2014", '\'\'\'"""""----', strict=True)
)
_MARKS = re.escape(".,;:!?'\"()-…" + "".join(_PLAIN_MARKS))
_PART = rf"[^\s{_MARKS}{UNSPACED}]+"
# A sign stays with the number after it, and a number with its decimals.
_SIGN = rf"(?<!\S)[^\w\s{_MARKS}] (?=\S?\d)"
_WORD = re.compile(rf"{REDACTION_TAG.pattern}|(?:{_SIGN})?{_PART}(?:[.,:](?=\d){_PART})*|\S")
# Music signs and emoji around a sentence are no part of it.
_AROUND = "\\s\u2600-\u27bf\ufe0f\U0001f300-\U0001faff"
_FRAMED = re.compile(rf"([{_AROUND}]*+)(.*[^{_AROUND}])(.*)", re.DOTALL)
_PLAIN_LETTERS = str.maketrans("ŁłØøĐđĦħ\u0131ðÐ", "LlOoDdHhidD")
_CODES = ("X", "X", "ZQ")  # the stand-ins' prefix at each attempt


def translated(engine: MeteredEngine, texts: Sequence[str]) -> list[Target]:
    """Translate texts, and copy each word that the model cannot read into the translation.

    If the model drops a stand-in, another kind is tried. If it drops them all, the word is
    `unplaced`, and follows the translation in square brackets.
    """
    framed = [_unframed(unicodedata.normalize("NFC", text)) for text in texts]
    best: dict[int, Target] = {}
    for attempt, code in enumerate(_CODES):
        due = [index for index in range(len(texts)) if index not in best or best[index].unplaced]
        if not due:
            break
        swapped = [_swapped(engine, framed[index][1], code, not attempt) for index in due]
        targets = engine.translate([text for text, _ in swapped])
        for index, (_, originals), target in zip(due, swapped, targets, strict=True):
            result = _restored(target, originals)
            if index not in best or len(result.unplaced) < len(best[index].unplaced):
                best[index] = result
    return [
        _finished(best[index], before, after) for index, (before, _, after) in enumerate(framed)
    ]


def _unframed(text: str) -> tuple[str, str, str]:
    """Split a text into leading music signs and emoji, the text itself, and trailing ones."""
    found = _FRAMED.fullmatch(text)
    return (found[1], found[2], found[3]) if found else ("", text, "")


def _swapped(
    engine: MeteredEngine, text: str, code: str, drops_accents: bool
) -> tuple[str, dict[str, str]]:
    """Return a text that the model can read, and the original word for each stand-in in it.

    A stand-in is `code` and a number. With `drops_accents`, a name without accents is tried first.
    """
    stand_ins: dict[str, str] = {}
    taken = text.lower()

    def candidates(word: str) -> Iterator[str]:
        if drops_accents and word.isalpha() and (plain := _without_accents(word)).isascii():
            yield plain
        yield from (f"{code}{number}" for number in count(1))

    def stand_in(found: re.Match[str]) -> str:
        word = found[0]
        # A vocabulary may have `today?` as one piece, and neither of its parts.
        around = text[: found.start()].rpartition(" ")[2], text[found.end() :].partition(" ")[0]
        is_readable = engine.can_read(word.join(around)) or engine.can_read(word)
        if is_readable and not REDACTION_TAG.fullmatch(word):
            return word
        if word in _PLAIN_MARKS:
            return _PLAIN_MARKS[word]
        if word not in stand_ins:
            stand_ins[word] = next(
                each
                for each in candidates(word)
                if each.lower() not in taken and each not in stand_ins.values()
            )
        return stand_ins[word]

    return _WORD.sub(stand_in, text), {new: word for word, new in stand_ins.items()}


def _without_accents(word: str) -> str:
    parts = unicodedata.normalize("NFD", word.translate(_PLAIN_LETTERS))
    return "".join(part for part in parts if not unicodedata.combining(part))


def _restored(target: Target, originals: dict[str, str]) -> Target:
    """Put the original words back in place of their stand-ins."""
    if not originals:
        return target
    # A name may take the `s` of a genitive. A code may follow a word or another code directly.
    patterns = (rf"(?<!\w){new}(?=s?\b)" if new.isalpha() else rf"{new}(?!\d)" for new in originals)
    pattern = re.compile("|".join(patterns))
    placed = set(pattern.findall(target.text))
    return Target(
        pattern.sub(lambda found: originals[found[0]], target.text),
        target.log_probability,
        tuple(word for new, word in originals.items() if new not in placed),
    )


def _finished(target: Target, before: str, after: str) -> Target:
    """Add the signs that were around the text, and then the unplaced words."""
    unplaced = "".join(f" [{word}]" for word in target.unplaced)
    return replace(target, text=before + target.text + after + unplaced)
