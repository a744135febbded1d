"""A file's words as a recogniser would write them, each with the mark and the case that it lost."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, pairwise
from pathlib import Path

import numpy as np

from sayline.files import name_of, read_lines
from sayline.punctuation.model import Case, Ids, Mask
from sayline.punctuation.spelling import (
    COMMA,
    FULL_STOP,
    POSSESSIVE,
    QUESTION_MARK,
    ends_sentence,
    split_mark,
)
from sayline_schemas.errors import InputError
from sayline_schemas.networks import EMPTY
from sayline_training.punctuation.corpus import written_words

_LABELS = {"O": EMPTY, "COMMA": COMMA, "PERIOD": FULL_STOP, "QUESTION": QUESTION_MARK}
_CLITICS = frozenset({"'s", "n't", "'re", "'m", "'ll", "'ve", "'d"})


@dataclass(frozen=True)
class Transcript:
    """`marks` and `cases` go word by word. `starts` has the place of each turn's first word."""

    words: list[str] = field(default_factory=list)
    marks: list[str] = field(default_factory=list)
    cases: list[Case] = field(default_factory=list)
    starts: list[int] = field(default_factory=list)

    def turns(self) -> list[list[str]]:
        """The words of each turn. Running text is one turn."""
        return [self.words[start:end] for start, end in pairwise([*self.starts, len(self.words)])]

    def events(self, marks: Sequence[str]) -> Ids:
        """What fills each gap, numbered as by a model that has these marks."""
        numbers = {mark: number for number, mark in enumerate(marks, 1)}
        return np.array([numbers.get(mark, 0) for mark in self.marks])

    def begins_sentence(self) -> Mask:
        """Whether each word is the first of a sentence."""
        closing = set(filter(ends_sentence, set(self.marks)))
        begins = np.roll([mark in closing for mark in self.marks], 1)
        begins[self.starts] = True
        return begins


def read_transcript(path: Path, marks: str) -> Transcript:
    """Read running text, the turns of a `.tsv` file, or the IWSLT benchmark's labelled tokens."""
    text = Transcript()
    for turn in _turns(path):
        start = len(text.words)
        for written in turn:
            word, mark, case = _split(written, marks)
            if word:
                text.words.append(word)
                text.marks.append(mark)
                text.cases.append(case)
            elif len(text.words) > start:
                text.marks[-1] = text.marks[-1] or mark
        if len(text.words) > start:
            text.starts.append(start)
    if not any(text.marks):
        raise InputError(
            f"{name_of(path)}: no word is followed by any of {' '.join(marks)}; "
            "give punctuated text"
        )
    return text


def _turns(path: Path) -> Iterable[Iterable[str]]:
    lines = read_lines(path)
    first = next(lines, "")
    lines = chain([first], lines)
    if first.partition("\t")[2] in _LABELS:
        return [_rejoined(path, lines)]
    if ".tsv" in path.suffixes:
        return (written_words(line.rpartition("\t")[2]) for line in lines)
    return [chain.from_iterable(map(written_words, lines))]


def _rejoined(path: Path, lines: Iterable[str]) -> Iterator[str]:
    """Words, each followed by its mark. The benchmark has `it 's`; recognisers write `it's`."""
    word = mark = ""
    for number, line in enumerate(lines, 1):
        token, _, label = line.partition("\t")
        if line and label not in _LABELS:
            raise InputError(
                f"{name_of(path)}, line {number}: no label; "
                f"give a token, a tab and one of {', '.join(_LABELS)}"
            )
        if token not in _CLITICS:
            yield from (split_mark(word)[0], mark)
            word = ""
        word, mark = word + token, _LABELS.get(label, EMPTY)
    yield from (split_mark(word)[0], mark)


@lru_cache(maxsize=2**18)
def _split(written: str, marks: str) -> tuple[str, str, Case]:
    letters = "".join(filter(str.isalpha, POSSESSIVE.sub("", written)))
    if len(letters) > 1 and letters.isupper():
        case = Case.UPPER
    else:
        case = Case.CAPITALISED if letters[:1].isupper() else Case.AS_GIVEN
    return *split_mark(written, set(marks)), case
