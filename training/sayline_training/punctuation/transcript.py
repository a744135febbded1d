"""Reading a punctuated file as a recogniser's words, with the marks and capitals as labels."""

import csv
import math
import os
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields, replace
from itertools import chain, count, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sayline.files import name_of, read_lines
from sayline.punctuation.model import Case, Floats, Ids, Mask
from sayline.punctuation.spelling import (
    COMMA,
    FULL_STOP,
    KNOWN_MARKS,
    POSSESSIVE,
    QUESTION_MARK,
    ends_sentence,
    split_mark,
)
from sayline_schemas.errors import InputError
from sayline_schemas.networks import EMPTY, Column

Strings: TypeAlias = NDArray[np.object_]

NO_SPEAKER = -1

# A dash or an ellipsis parts two words even with no space around it.
_BREAK = re.compile(r"(--+|\.\.\.+|[\N{EM DASH}\N{HORIZONTAL ELLIPSIS}])")
_LABELS = {"O": EMPTY, "COMMA": COMMA, "PERIOD": FULL_STOP, "QUESTION": QUESTION_MARK}
_CLITICS = frozenset({"'s", "n't", "'re", "'m", "'ll", "'ve", "'d"})
_COLUMNS = frozenset({"recording", "speaker", "start", "end", "word", "mark", "text"})
_LINES_ABOVE_A_HEADER = 10


@dataclass(frozen=True, eq=False)
class Transcript:
    """A text as arrays with an entry for each word. A time that is not known is NaN."""

    words: Strings
    written: Strings  # the word as the file has it, with its capitals and signs
    marks: Strings
    cases: Ids
    recordings: Ids
    speakers: Ids
    starts: Floats
    ends: Floats

    def __len__(self) -> int:
        return len(self.words)

    def __getitem__(self, index: slice | Ids | Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[index] for field in fields(self)))

    def by_recording(self) -> list[Self]:
        bounds = [0, *(np.flatnonzero(self.ends_recording()) + 1)]
        return [self[start:end] for start, end in pairwise(bounds)]

    def columns(self) -> list[Column]:
        """Return the words as a recogniser would send them, with their times and speakers."""
        times = (self.starts.tolist(), self.ends.tolist())
        starts, ends = ([None if math.isnan(time) else time for time in each] for each in times)
        speakers = (None if each == NO_SPEAKER else str(each) for each in self.speakers)
        return [
            Column(arcs=((word, 1.0),), start=start, end=end, speaker=speaker)
            for word, start, end, speaker in zip(self.words, starts, ends, speakers, strict=True)
        ]

    def events(self, marks: Sequence[str]) -> Ids:
        """Return what fills each gap, numbered as by a model that has these marks."""
        events = np.zeros(len(self), np.int64)
        for number, mark in enumerate(marks, 1):
            events[self.marks == mark] = number
        return events

    def pauses(self) -> Floats:
        """Return the seconds of silence after each word."""
        pauses = (np.roll(self.starts, -1) - self.ends).round(3).clip(min=0)
        return np.where(self.ends_recording(), np.nan, pauses)

    def ends_recording(self) -> Mask:
        return np.append(self.recordings[1:] != self.recordings[:-1], True)

    def ends_turn(self) -> Mask:
        changes: Mask = np.append(self.speakers[1:] != self.speakers[:-1], True)
        return changes | self.ends_recording()

    def ends_sentence(self) -> Mask:
        return self.events([mark for mark in set(self.marks) if ends_sentence(mark)]) > 0

    def begins_sentence(self) -> Mask:
        """Return which words begin a sentence or a turn."""
        return np.roll(self.ends_sentence() | self.ends_turn(), 1)


class _Passage(NamedTuple):
    """Words that one speaker says in a row: a line of text, or a row of a table."""

    words: Sequence[str]
    recording: str = ""
    speaker: str = ""
    start: float = math.nan
    end: float = math.nan


def check_marks(marks: str) -> None:
    """Refuse a set of marks that no model can have."""
    if not marks or len(set(marks) & set(KNOWN_MARKS)) < len(marks):
        raise InputError(f"marks {marks!r}: give some of {''.join(KNOWN_MARKS)}")


def short_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Name files from the folder that they share, so that a manifest holds no machine's paths."""
    shared = os.path.commonpath([path.resolve().parent for path in paths])
    return {path: path.resolve().relative_to(shared).as_posix() for path in paths}


def written_words(line: str) -> list[str]:
    """Return the words of a line, each with the signs around it."""
    return _BREAK.sub(r"\1 ", line).split()


def read_transcript(path: Path, marks: str) -> Transcript:
    """Read running text, turns, a table of timed words, or the IWSLT benchmark's tokens."""
    text = _transcript(_passages(path), marks)
    if not text.marks.any():
        raise InputError(
            f"{name_of(path)}: no word is followed by any of {' '.join(marks)}; "
            "give punctuated text"
        )
    return text


def _transcript(passages: Iterable[_Passage], marks: str) -> Transcript:
    """Join passages. Each distinct word is parsed once, as a corpus has millions of words."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    labels: dict[str, int] = defaultdict(count().__next__, {"": NO_SPEAKER})
    numbered: list[int] = []
    rows = []
    for words, recording, speaker, start, end in passages:
        if words:
            numbered += map(numbers.__getitem__, words)
            rows.append((len(words), labels[recording], labels[speaker], start, end))
    table = np.array(rows).reshape(-1, 5).T
    lengths, recordings, speakers = table[:3].astype(np.int64)
    starts, ends = np.full((2, len(numbered)), np.nan)
    starts[lengths.cumsum() - lengths], ends[lengths.cumsum() - 1] = table[3:]
    distinct = np.array([(*split_mark(each, set(marks)), each) for each in numbers], object)
    indices = np.array(numbered, np.int64)
    spoken, following, written = (column[indices] for column in distinct.reshape(-1, 3).T)
    cases = np.array(list(map(case_of, numbers)), np.int64)[indices]
    recordings, speakers = recordings.repeat(lengths), speakers.repeat(lengths)
    return _without_lone_signs(
        Transcript(spoken, written, following, cases, recordings, speakers, starts, ends)
    )


def _without_lone_signs(text: Transcript) -> Transcript:
    """Drop signs that stand alone. Each becomes the mark of the word before, if it has none."""
    is_word = text.words.astype(bool)
    marks = text.marks.copy()
    for index in np.flatnonzero(~is_word[1:] & (text.recordings[1:] == text.recordings[:-1]))[::-1]:
        marks[index] = marks[index] or marks[index + 1]
    return replace(text, marks=marks)[is_word]


def case_of(written: str) -> Case:
    letters = "".join(filter(str.isalpha, POSSESSIVE.sub("", written)))
    if len(letters) > 1 and letters.isupper():
        return Case.UPPER
    return Case.CAPITALISED if letters[:1].isupper() else Case.AS_GIVEN


def _passages(path: Path) -> Iterable[_Passage]:
    """Read a file in the layout that its first lines show."""
    lines = read_lines(path)
    head = list(islice(lines, _LINES_ABOVE_A_HEADER))
    for number, line in enumerate(head, 1):
        for separator in "\t,;":
            names = [name.strip(' "').lower() for name in line.split(separator)]
            if len(_COLUMNS.intersection(names)) > 1:
                return _table(path, names, separator, chain(head[number:], lines), number)
    if head and head[0].partition("\t")[2] in _LABELS:
        return [_Passage(list(_rejoined(path, chain(head, lines))))]
    if ".tsv" in path.suffixes:
        return _turns(chain(head, lines))
    return (_Passage(written_words(line)) for line in chain(head, lines))


def _table(
    path: Path, names: Sequence[str], separator: str, lines: Iterable[str], header_line: int
) -> Iterator[_Passage]:
    """Read the rows under a header. Each has a `word` and perhaps its `mark`, or a `text`."""
    if "word" not in names and "text" not in names:
        raise InputError(f"{name_of(path)}, line {header_line}: name a column word or text")
    quoting: Any = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
    rows = csv.reader((f"{line}\n" for line in lines), delimiter=separator, quoting=quoting)
    for cells in rows:
        row = defaultdict(str, zip(names, map(str.strip, cells), strict=False))
        try:
            times = [float(row[name].replace(",", ".") or "nan") for name in ("start", "end")]
        except ValueError:
            raise InputError(
                f"{name_of(path)}, line {header_line + rows.line_num}: give start and end in "
                "seconds, such as 12.5, or leave them empty"
            ) from None
        words = written_words((row["word"] or row["text"]) + row["mark"])
        speaker = unicodedata.normalize("NFKC", row["speaker"]).casefold()  # people type these
        yield _Passage(words, row["recording"], speaker, *times)


def _turns(lines: Iterable[str]) -> Iterator[_Passage]:
    """Read a turn from each line. Without a recording and a speaker before it, it stands alone."""
    for number, line in enumerate(lines):
        *labels, text = line.split("\t")
        recording, speaker = labels if len(labels) == 2 else (str(number), "")
        yield _Passage(written_words(text), recording, speaker)


def _rejoined(path: Path, lines: Iterable[str]) -> Iterator[str]:
    """Yield the IWSLT benchmark's words, each followed by its mark. `it 's` becomes `it's`."""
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
