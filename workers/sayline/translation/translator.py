"""The method from end to end: the k best paths, their translations, the log-linear choice."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, FiniteFloat, ValidationError

from sayline.formats import Result
from sayline.formats.paths import check_path_count
from sayline.formats.text import REDACTION_TAG, columns_of
from sayline.formats.transcripts import UNSPACED
from sayline.models import open_model
from sayline.translation.engine import Engine, MeteredEngine, Target, check_network, check_tokens
from sayline.translation.limits import DEFAULT_K
from sayline.translation.sources import Source, sources_of
from sayline_schemas.errors import InputError, describe

# Step 2: translating what the model cannot read, such as `< 5`, `¥500` and `Łódź`.
#
# A model reads such a character as "unknown", and writes what would be likely there: "at least" for
# `<`, or euros for yen. So each word that has one is swapped for a stand-in that the model copies,
# and swapped back afterwards.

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
_CODES = ("X", "X", "ZQ")  # of each attempt; the first also tries names without their accents


def translated(engine: MeteredEngine, texts: Sequence[str]) -> list[Target]:
    """Translate texts, and carry through each word that the model cannot read.

    A word for which no stand-in comes back is `unplaced`, and follows the translation in brackets.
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
    found = _FRAMED.fullmatch(text)
    return (found[1], found[2], found[3]) if found else ("", text, "")


def _swapped(
    engine: MeteredEngine, text: str, code: str, folds: bool
) -> tuple[str, dict[str, str]]:
    """Return a text that the model can read, and the word that each stand-in stands for."""
    stand_ins: dict[str, str] = {}
    taken = text.lower()

    def candidates(word: str) -> Iterator[str]:
        if folds and word.isalpha() and (plain := _without_accents(word)).isascii():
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
    unplaced = "".join(f" [{word}]" for word in target.unplaced)
    return replace(target, text=before + target.text + after + unplaced)


KIND = "translation"


class Candidate(NamedTuple):
    source: Source
    target: Target


class Weights(BaseModel, frozen=True):
    """Of the path's log-posterior, and of each word of the translation. Its own score has 1."""

    path: FiniteFloat = 32
    length: FiniteFloat = 2

    def score(self, candidate: Candidate) -> float:
        source, target = candidate
        length = len(target.text.split())
        return self.path * source.log_posterior + target.log_probability + self.length * length


class Settings(BaseModel, frozen=True):
    """What a translation model's manifest holds."""

    source: str
    target: str
    prefix: list[str] = []
    weights: Weights = Weights()


@dataclass(frozen=True, slots=True)
class Translated:
    """The translation, and the path of the network that it translates.

    `unplaced` are the names and signs that the translator left out. They follow their sentence in
    square brackets.
    """

    text: str
    source_text: str
    unplaced: tuple[str, ...] = ()
    sentences: tuple[str, ...] = ()  # of `text`


@dataclass(frozen=True)
class Translator:
    """A batch is one sentence's paths, so that no result depends on what else is waiting."""

    engine: Engine
    id: str
    weights: Weights
    k: int = DEFAULT_K
    language: str = "en"  # of the speech

    @classmethod
    def load(cls, model: str | Path, k: int = DEFAULT_K) -> Self:
        """Open a folder that `sayline-train translation` made. `k` paths are translated."""
        check_path_count(k)
        if not Path(model).is_dir():
            raise InputError(f"{model}: no such folder; make one with `sayline-train translation`")
        folder = open_model(Path(model), [KIND])
        try:
            settings = Settings.model_validate(folder.manifest.settings)
        except ValidationError as error:
            raise InputError(f"{model}: settings: {describe(error)}") from None
        engine = Engine(folder.files, settings.prefix, folder.path)
        return cls(engine, folder.id, settings.weights, k, settings.source)

    def translate(self, speech: str | Result) -> Translated:
        """Translate a text, or what a `Punctuator` made of a text or a network."""
        return choose(self.candidates(speech), self.weights)

    def candidates(self, speech: str | Result) -> list[list[Candidate]]:
        """For each sentence, its paths and their translations."""
        text = speech if isinstance(speech, str) else speech.text
        columns = columns_of(speech) if isinstance(speech, str) else speech.columns
        check_network(columns, text)
        sentences = sources_of(columns, text, self.k)
        check_tokens(self.engine, sentences)
        engine = MeteredEngine(self.engine)
        return [_translated(engine, sources) for sources in sentences]


def _translated(engine: MeteredEngine, sources: Sequence[Source]) -> list[Candidate]:
    """Signs with no word among them stay as they are: a model would make words up."""
    targets = translated(engine, [each.text for each in sources])
    return [
        Candidate(source, target if _has_words(source) else Target(source.text, 0))
        for source, target in zip(sources, targets, strict=True)
    ]


def _has_words(source: Source) -> bool:
    return any(map(str.isalnum, source.text))


def choose(sentences: Sequence[Sequence[Candidate]], weights: Weights) -> Translated:
    """Step 3: take each sentence's best candidate. Ties go to the likelier path."""
    best = [max(candidates, key=weights.score) for candidates in sentences]
    return Translated(
        " ".join(each.target.text for each in best),
        " ".join(each.source.text for each in best),
        tuple(word for each in best for word in each.target.unplaced),
        tuple(each.target.text for each in best),
    )
