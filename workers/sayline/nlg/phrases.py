"""The phrase list that training makes of a corpus, its file `phrases.tsv`, and the owner's bans."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

from sayline.nlg.meaning import Meaning, Words, slot_of
from sayline_schemas.errors import InputError

START = "^"
"""Opens every sentence, so that a phrase can be one that only opens sentences."""
STOPS = frozenset(".?!")
LONGEST = 4

Condition = frozenset[str]
"""A set of topics. A turn meets the condition if it has one of them, so never an empty one."""

_HEADER = "phrase\tstands for\tevidence of\tusage"
_ANY_VALUE = "<*>"
_GAP = "..."
_WORD_OF_BAN = re.compile(r"\S*\|\S*|<[^>]*>|\.\.\.|'s\b|[,.?:;]|(?:(?!'s\b)[^\s,.?:;])+")


class Phrase(NamedTuple):
    """When a phrase may be said, and what saying it proves.

    A turn must meet every condition in `stands_for`. `evidence_of` has the topics that the phrase
    counts as saying. `usage` is the chance that one of two writers would use it in such a turn.
    """

    stands_for: tuple[Condition, ...] = ()
    evidence_of: frozenset[str] = frozenset()
    usage: float = 0.0


Phrases = dict[Words, Phrase]


def sentences(words: Words, mark: str) -> Iterator[Words]:
    """Yield the sentences of a wording, each with its mark. `mark` closes the last."""
    start = 0
    for at, word in enumerate(words):
        if word in STOPS:
            yield words[start : at + 1]
            start = at + 1
    yield (*words[start:], mark)


def phrases_in(words: Words, mark: str, longest: int = LONGEST) -> list[tuple[int, Words]]:
    """Return each run of words within a sentence, with the position of its first word."""
    found, offset = [], 0
    for sentence in sentences(words, mark):
        tokens = (START, *sentence)
        found += [(offset + at, tokens[run]) for at, run in _runs(len(tokens), longest)]
        offset += len(sentence)
    return found


@lru_cache(128)
def _runs(length: int, longest: int) -> list[tuple[int, slice]]:
    """Return the runs of a sentence of `length` tokens. The first, `START`, is no run by itself."""
    return [
        (max(start - 1, 0), slice(start, end))
        for start in range(length)
        for end in range(max(start + 1, 2), min(start + longest, length) + 1)
    ]


class Bans:
    """Phrases that may not be said, unless the turn has one of the ban's topics.

    In a ban, `<*>` is any value, `is|are` is either word, and `...` is any words of one sentence. A
    `short` ban is no longer than a listed phrase, so the search can avoid it.
    """

    def __init__(self, bans: Mapping[str, Words], phrases: Phrases, longest: int) -> None:
        self.short: dict[Words, Condition] = {}
        self._long: list[tuple[str, re.Pattern[str], Condition]] = []
        values = [words[0] for words in phrases if len(words) == 1 and slot_of(words[0])]
        for ban, unless in bans.items():
            choices = [_matching_words(word, values) for word in _WORD_OF_BAN.findall(ban.lower())]
            if [_GAP] in choices or len(choices) > longest:
                self._long.append((ban, _pattern(choices), frozenset(unless)))
            else:
                for words in product(*choices):
                    self.short[words] = self.short.get(words, frozenset(unless)) & {*unless}

    def short_in(self, found: Iterable[Words], meaning: Meaning) -> Iterator[str]:
        """Yield the short bans that a wording's phrases break."""
        for words in filter(self.short.__contains__, found):
            if meaning.topics.isdisjoint(self.short[words]):
                yield " ".join(words)

    def long_in(self, words: Words, meaning: Meaning) -> Iterator[str]:
        """Yield the long bans that a wording breaks."""
        text = "".join(f" {START} {' '.join(each)} " for each in sentences(words, meaning.mark))
        for ban, pattern, unless in self._long:
            if pattern.search(text) and meaning.topics.isdisjoint(unless):
                yield ban


def _matching_words(written: str, values: list[str]) -> list[str]:
    """Return the words that one token of a ban matches. Wordings write "an" as "a"."""
    others = {_ANY_VALUE: values, "an": ["a"]}
    return [word for choice in written.split("|") for word in others.get(choice, [choice])]


def _pattern(choices: list[list[str]]) -> re.Pattern[str]:
    gap = r"(?: [^ .?!]\S*)*"
    either = (gap if p == [_GAP] else f" (?:{'|'.join(map(re.escape, p))})" for p in choices)
    return re.compile("".join(either) + " ")


def format_phrases(phrases: Phrases) -> str:
    """Write the list with a phrase on each line, in alphabetical order."""
    lines = [_HEADER]
    for words, (stands_for, evidence_of, usage) in sorted(phrases.items()):
        conditions = "; ".join(" | ".join(sorted(condition)) for condition in stands_for)
        cells = " ".join(words), conditions, "; ".join(sorted(evidence_of)), f"{usage:.2g}"
        lines.append("\t".join(cells))
    return "\n".join(lines) + "\n"


def parse_phrases(content: str, file_name: str) -> Phrases:
    """Read a phrase list, which its owner may have edited. Only the first cell is required."""

    @cache
    def phrase(cells: str) -> Phrase:
        stands_for, evidence_of, usage, *_ = (*cells.split("\t"), "", "")
        conditions = (frozenset(_split(condition, "|")) for condition in _split(stands_for, ";"))
        share = float(usage.strip() or 0)
        if not 0 <= share <= 1:
            raise ValueError(usage)
        return Phrase(tuple(conditions), frozenset(_split(evidence_of, ";")), share)

    phrases: Phrases = {}
    for number, line in enumerate(content.lower().splitlines(), 1):
        text, _, cells = line.partition("\t")
        if (words := tuple(text.split())) and line != _HEADER:
            if len(words) > LONGEST:
                raise InputError(
                    f"{file_name}, line {number}: a phrase has at most {LONGEST} words"
                )
            try:
                phrases[words] = phrase(cells)
            except ValueError:
                raise InputError(f"{file_name}, line {number}: usage must be from 0 to 1") from None
    return phrases


def _split(cell: str, separator: str) -> list[str]:
    return [part.strip() for part in cell.split(separator) if part.strip()]
