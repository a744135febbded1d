"""The scores of the RNNLG benchmark (Wen et al. 2015, 2016): BLEU and slot errors.

Its quirks are kept, so that the figures compare with published ones. No model learns from them.
Neither the slot errors nor the missing values can show a yes that is said as a no.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import starmap
from typing import Literal, NamedTuple

from sayline.nlg.corpus import Row
from sayline_training.nlg.rnnlg_texts import (
    PLACEHOLDER,
    Frame,
    Signature,
    corpus_form,
    delexicalise,
    frame_of,
    lexicalise,
    orderings,
    output_form,
    readable_form,
    replace_first,
)

_SIZES = range(1, 5)

_KEYWORDS = {
    "kidsallowed": "child children kid kids",
    "dogsallowed": "dog dogs puppy",
    "hasinternet": "internet wifi",
    "acceptscreditcards": "card cards",
    "isforbusinesscomputing": "business nonbusiness home personal general",
    "hasusbport": "usb",
}
_SLOT_OF_KEYWORD = {word: slot for slot, words in _KEYWORDS.items() for word in words.split()}
_UNCOUNTED_ACTS = ("?select", "suggest")
_TYPE = PLACEHOLDER + "type"
_UNCOUNTED_SLOTS = (_TYPE, PLACEHOLDER + "processor")

TOP = 5

Mode = Literal["raw", "natural"]
"""`raw` is the published protocol, for tokenised corpora. It puts texts in lower case but not
values, so it would miss `Café Zoë`. `natural` puts both in their readable form."""


class _Match(NamedTuple):
    """What BLEU needs of one text."""

    length: int
    reference_length: int
    hits: tuple[int, ...]
    """For each size of n-gram, how many of the text's are in a reference."""


@dataclass(frozen=True)
class Faults:
    """The number of faults, and of the items that could have had one."""

    count: int
    items: int

    @property
    def rate(self) -> float:
        return self.count / max(1, self.items)


@dataclass(frozen=True)
class Scores:
    """The scores of each row's best text, or of its five best."""

    bleu: float
    slot_errors: Faults
    values_missing: Faults


@dataclass(frozen=True)
class Report:
    """A system's scores.

    `five_distinct` is the share of rows with five distinct texts. If it is well under 1, the
    top-5 BLEU is too high.
    """

    top1: Scores
    top5: Scores
    five_distinct: float


class _TextScores(NamedTuple):
    match: _Match
    slot_errors: Faults
    values_missing: Faults
    readable: str


class Benchmark:
    """Scores outputs for one split, whose own texts are the only references.

    Keep it to score several systems: it remembers every text that it has judged.
    """

    def __init__(self, rows: Sequence[Row], mode: Mode = "raw") -> None:
        self._mode = mode
        self._frames = [self._frame(row) for row in rows]
        self._templates: dict[Signature, list[str]] = defaultdict(list)
        normalise = corpus_form if mode == "raw" else readable_form
        for row, frame in zip(rows, self._frames, strict=True):
            self._templates[frame.signature].append(delexicalise(normalise(row.text), frame))
        self._references = cache(self._gather_references)
        self._text_scores = cache(self._score_text)

    def score(self, outputs: Sequence[Sequence[str]]) -> Report:
        """Score `outputs`, which has the texts for each row, best first, in the rows' order."""
        if len(outputs) != len(self._frames) or not all(outputs):
            raise ValueError(f"each of the {len(self._frames)} rows needs at least one text")
        rows = [
            [self._text_scores(text, frame) for text in texts[:TOP]]
            for frame, texts in zip(self._frames, outputs, strict=True)
        ]
        varied = sum(len({each.readable for each in row}) == TOP for row in rows)
        return Report(
            top1=_add_up([row[0] for row in rows]),
            top5=_add_up([each for row in rows for each in row]),
            five_distinct=varied / len(rows),
        )

    def _frame(self, row: Row) -> Frame:
        frame = frame_of(row.acts)
        if self._mode == "raw":
            return frame
        literals = tuple((slot, readable_form(value)) for slot, value in frame.literals)
        return frame._replace(literals=literals)

    def _gather_references(self, frame: Frame) -> "References":
        templates = dict.fromkeys(self._templates[frame.signature])
        return References(lexicalise(template, frame) for template in templates)

    def _score_text(self, text: str, frame: Frame) -> _TextScores:
        readable = readable_form(text)
        normal = _raw_form(text, frame) if self._mode == "raw" else readable
        match = self._references(frame).match(normal)
        return _TextScores(match, slot_errors(normal, frame), values_missing(text, frame), readable)


class References:
    """The texts that a row's outputs are compared with, in the corpus's order.

    A row may have hundreds. Searching them for a text's few n-grams is quicker than listing theirs.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        references = [text.split() for text in texts]
        self._lengths = list(dict.fromkeys(map(len, references)))
        self._lines = "\n".join(map(_spaced, references))

    def match(self, text: str) -> _Match:
        """Count a text's hits. Of two references as close in length, the earlier counts."""
        words = text.split()
        closest = min(self._lengths, key=lambda length: abs(length - len(words)))
        hits = (sum(starmap(self._clip, _ngrams(words, size).items())) for size in _SIZES)
        return _Match(len(words), closest, tuple(hits))

    def _clip(self, ngram: str, count: int) -> int:
        """Clip an n-gram's count to the most that any one reference has."""
        if ngram not in self._lines:
            return 0
        while count > 1 and not _repeated(ngram, count).search(self._lines):
            count -= 1
        return count


def bleu(matches: Sequence[_Match]) -> float:
    """Return corpus BLEU-4 from 0 to 1, unsmoothed. Each text is a segment of its own."""
    hits = [sum(match.hits[size - 1] for match in matches) for size in _SIZES]
    if not all(hits):
        return 0.0
    totals = [sum(max(0, match.length - size + 1) for match in matches) for size in _SIZES]
    brevity = min(0.0, 1 - sum(match.reference_length for match in matches) / totals[0])
    return math.exp(brevity + math.log(math.prod(hits) / math.prod(totals)) / len(_SIZES))


def _ngrams(words: list[str], size: int) -> Counter[str]:
    return Counter(_spaced(words[i : i + size]) for i in range(len(words) - size + 1))


def _spaced(words: list[str]) -> str:
    return f" {' '.join(words)} "


@cache
def _repeated(ngram: str, count: int) -> re.Pattern[str]:
    """Return a pattern for `count` mentions of an n-gram on one line, which may overlap."""
    mention = f" (?={re.escape(ngram[1:])})"
    return re.compile(f"{mention}(?>.*?{mention}){{{count - 1}}}")


def slot_errors(text: str, frame: Frame) -> Faults:
    """Count a normalised text's missing and surplus placeholders and keywords (ERR)."""
    if frame.type in _UNCOUNTED_ACTS:
        return Faults(0, 0)
    due = [placeholder for placeholder, _ in frame.literals if placeholder not in _UNCOUNTED_SLOTS]
    due += [slot for slot in frame.special_slots if slot in _KEYWORDS]
    balance = Counter(due)
    for word in delexicalise(text, frame).split():
        if word in _SLOT_OF_KEYWORD:
            balance[_SLOT_OF_KEYWORD[word]] -= 1
        elif word.startswith(PLACEHOLDER) and word not in _UNCOUNTED_SLOTS:
            balance[word] -= 1
    return Faults(sum(map(abs, balance.values())), len(due))


def values_missing(text: str, frame: Frame) -> Faults:
    """Count the literal values that a text does not say, except `type`.

    Each word of the text can serve only one value.
    """
    values = [value for placeholder, value in sorted(set(frame.literals)) if placeholder != _TYPE]
    rest, missing = readable_form(text), 0
    for value in sorted(values, key=len, reverse=True):
        phrases = (order + suffix for suffix in ("", " -s", " -ly") for order in orderings(value))
        before, rest = rest, replace_first(rest, map(readable_form, phrases), PLACEHOLDER)
        missing += rest == before
    return Faults(missing, len(values))


def _raw_form(text: str, frame: Frame) -> str:
    """Normalise a text but not its values, which references spell as the act does."""
    template = delexicalise(" ".join(text.split()), frame, spellings=lambda value: [value])
    return lexicalise(output_form(template), frame)


def _add_up(texts: list[_TextScores]) -> Scores:
    return Scores(
        bleu([each.match for each in texts]),
        _total([each.slot_errors for each in texts]),
        _total([each.values_missing for each in texts]),
    )


def _total(faults: list[Faults]) -> Faults:
    return Faults(sum(each.count for each in faults), sum(each.items for each in faults))
