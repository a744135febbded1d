"""The protocol from top to bottom: gather references, judge each text, add up."""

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

# Corpus BLEU-4, in which every text is a segment of its own.

_SIZES = range(1, 5)


class Match(NamedTuple):
    """What BLEU needs of one text."""

    length: int
    reference_length: int
    hits: tuple[int, ...]
    """For each size of n-gram, how many of the text's are in a reference."""


class References:
    """The texts that a row's outputs are held against, in the corpus's order.

    A row may have hundreds, so searching them for a text's few n-grams beats listing all theirs.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        references = [text.split() for text in texts]
        self._lengths = list(dict.fromkeys(map(len, references)))
        self._lines = "\n".join(map(_spaced, references))

    def match(self, text: str) -> Match:
        """Of two references as close in length, the earlier counts, not the shorter."""
        words = text.split()
        closest = min(self._lengths, key=lambda length: abs(length - len(words)))
        hits = (sum(starmap(self._clip, _ngrams(words, size).items())) for size in _SIZES)
        return Match(len(words), closest, tuple(hits))

    def _clip(self, ngram: str, count: int) -> int:
        """As much of the count as any one reference has."""
        if ngram not in self._lines:
            return 0
        while count > 1 and not _repeated(ngram, count).search(self._lines):
            count -= 1
        return count


def bleu(matches: Sequence[Match]) -> float:
    """From 0 to 1, unsmoothed."""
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
    """So many mentions on one line. Each takes up its first space alone, as they may overlap."""
    mention = f" (?={re.escape(ngram[1:])})"
    return re.compile(f"{mention}(?>.*?{mention}){{{count - 1}}}")


# Counting what a text leaves out or adds. Neither count sees a yes said as a no.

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


@dataclass(frozen=True)
class Faults:
    """So many faults in so many items."""

    count: int
    items: int

    @property
    def rate(self) -> float:
        return self.count / max(1, self.items)


def slot_errors(text: str, frame: Frame) -> Faults:
    """ERR, of a normalised text: the placeholders and keywords that are missing or surplus."""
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
    """The literal values, but for `type`, that a text does not say. No word serves two of them."""
    values = [value for placeholder, value in sorted(set(frame.literals)) if placeholder != _TYPE]
    rest, missing = readable_form(text), 0
    for value in sorted(values, key=len, reverse=True):
        phrases = (order + suffix for suffix in ("", " -s", " -ly") for order in orderings(value))
        before, rest = rest, replace_first(rest, map(readable_form, phrases), PLACEHOLDER)
        missing += rest == before
    return Faults(missing, len(values))


TOP = 5

Mode = Literal["raw", "natural"]
"""`raw` is the published protocol, for tokenised corpora. It would not find `Café Zoë` in a text
that it has put in lower case, so `natural` puts texts and values alike in their readable form."""


@dataclass(frozen=True)
class Scores:
    """Of the best text of each row, or of the five best."""

    bleu: float
    slot_errors: Faults
    values_missing: Faults


@dataclass(frozen=True)
class Report:
    """`five_distinct` is a share of the rows. Well under 1, it flatters the top-5 BLEU."""

    top1: Scores
    top5: Scores
    five_distinct: float


class _Verdict(NamedTuple):
    match: Match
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
        self._verdict = cache(self._judge)

    def score(self, outputs: Sequence[Sequence[str]]) -> Report:
        """`outputs` has the texts for each row, best first, in the order of the rows."""
        if len(outputs) != len(self._frames) or not all(outputs):
            raise ValueError(f"each of the {len(self._frames)} rows needs at least one text")
        rows = [
            [self._verdict(text, frame) for text in texts[:TOP]]
            for frame, texts in zip(self._frames, outputs, strict=True)
        ]
        varied = sum(len({verdict.readable for verdict in row}) == TOP for row in rows)
        return Report(
            top1=_add_up([row[0] for row in rows]),
            top5=_add_up([verdict for row in rows for verdict in row]),
            five_distinct=varied / len(rows),
        )

    def _frame(self, row: Row) -> Frame:
        frame = frame_of(row.acts)
        if self._mode == "raw":
            return frame
        literals = tuple((slot, readable_form(value)) for slot, value in frame.literals)
        return frame._replace(literals=literals)

    def _gather_references(self, frame: Frame) -> References:
        templates = dict.fromkeys(self._templates[frame.signature])
        return References(lexicalise(template, frame) for template in templates)

    def _judge(self, text: str, frame: Frame) -> _Verdict:
        readable = readable_form(text)
        normal = _raw_form(text, frame) if self._mode == "raw" else readable
        match = self._references(frame).match(normal)
        return _Verdict(match, slot_errors(normal, frame), values_missing(text, frame), readable)


def _raw_form(text: str, frame: Frame) -> str:
    """Values are taken out first, since references have them as the act spells them."""
    template = delexicalise(" ".join(text.split()), frame, spellings=lambda value: [value])
    return lexicalise(output_form(template), frame)


def _add_up(verdicts: list[_Verdict]) -> Scores:
    return Scores(
        bleu([verdict.match for verdict in verdicts]),
        _total([verdict.slot_errors for verdict in verdicts]),
        _total([verdict.values_missing for verdict in verdicts]),
    )


def _total(faults: list[Faults]) -> Faults:
    return Faults(sum(each.count for each in faults), sum(each.items for each in faults))
