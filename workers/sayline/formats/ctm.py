"""CTM: NIST's time-marked words, one on each line.

A line is `recording channel start duration word [confidence [type speaker]]`. Alternative wordings
stand between lines whose word is `<ALT_BEGIN>`, `<ALT>` and `<ALT_END>`.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
from math import log
from operator import attrgetter
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from pydantic import BaseModel, FiniteFloat

from sayline.formats.reading import (
    located,
    numbered,
    spoken,
)
from sayline.formats.results import Time
from sayline.formats.transcripts import Word, network
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import MAX_COLUMNS, Column

_BEGIN, _NEXT, _END = _MARKERS = ("<ALT_BEGIN>", "<ALT>", "<ALT_END>")
_NO_WORD = "@"
_NOT_GIVEN = frozenset({"NA", "<NA>", "null", "unknown"})
_TYPES = frozenset({"lex", "frag", "fp", "un-lex", "for-lex", "non-lex", "misc", "noscore"})


class _Line(BaseModel):
    start: Time
    duration: Time
    word: str
    confidence: FiniteFloat | None = None  # on any scale
    type: str | None = None
    speaker: str | None = None

    @property
    def timed(self) -> Word:
        # Some tools leave the type out.
        speaker = self.speaker or (None if self.type in _TYPES else self.type)
        return Word(self.word, self.start, round(self.start + self.duration, 6), speaker)


class _Entry(NamedTuple):
    location: str
    session: str
    column: Column


def read_ctm(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Yield a segment for each run of lines of one recording and channel, which is its session."""
    segments: Counter[str] = Counter()
    for session, run in groupby(_entries(path, lines), attrgetter("session")):
        entries = list(islice(run, MAX_COLUMNS + 1))
        with located(path, entries[-1].location):
            if len(entries) > MAX_COLUMNS:
                raise InputError(f"a recording of over {MAX_COLUMNS:,} words; split it")
            columns = tuple(entry.column for entry in entries)
            request = NetworkRequest(session=session, seq=segments[session], columns=columns)
        segments[session] += 1
        yield request


def _entries(path: Path, lines: Iterable[str]) -> Iterator[_Entry]:
    alternatives: list[list[_Line]] = []  # of an alternation that has begun
    for location, text in numbered(lines):
        if (fields := text.split())[0].startswith(";;"):
            continue
        with located(path, location):
            columns = _take_words(fields, alternatives)
        yield from (_Entry(location, "/".join(fields[:2]), column) for column in columns)
    if alternatives:
        with located(path, location):
            raise InputError(f"{_BEGIN} without its {_END}; is the file cut short?")


def _take_words(fields: Sequence[str], alternatives: list[list[_Line]]) -> Sequence[Column]:
    """Return the columns that a line completes."""
    if not 5 <= len(fields) <= 8:
        raise InputError("not a line of CTM; give recording, channel, start, duration and word")
    marker = fields[4].upper()
    if marker in _MARKERS and bool(alternatives) == (marker == _BEGIN):
        raise InputError(f"{marker} out of place; write {', then '.join(_MARKERS)}")
    if marker == _END:
        columns = _alternation(alternatives)
        alternatives.clear()
        return columns
    if marker in _MARKERS:
        alternatives.append([])
    elif not alternatives:
        word = _parsed(fields).timed
        arcs = ((spoken(word.text), 1.0),)
        column = Column(arcs=arcs, start=word.start, end=word.end, speaker=word.speaker)
        return [column] if arcs[0][0] else []
    elif marker != _NO_WORD:
        alternatives[-1].append(_parsed(fields))
    return []


def _parsed(fields: Sequence[str]) -> _Line:
    if "," in fields[2] + fields[3]:
        raise InputError("a time with a decimal comma; write a point")
    named = zip(_Line.model_fields, fields[2:], strict=False)
    given = {name: text for name, text in named if name == "word" or text not in _NOT_GIVEN}
    return _Line.model_validate(given)


def _alternation(alternatives: Sequence[Sequence[_Line]]) -> tuple[Column, ...]:
    """Return the network of alternative wordings.

    Each is weighted by the mean confidence of its words, if those are probabilities. Otherwise the
    first wording ranks first.
    """
    means = [fmean([line.confidence or 0 for line in lines] or [0]) for lines in alternatives]
    scores = None
    if all(0 < mean <= 1 for mean in means):
        ranked = sorted(zip(means, alternatives, strict=True), key=lambda pair: -pair[0])
        scores, alternatives = [log(mean) for mean, _ in ranked], [lines for _, lines in ranked]
    texts = [" ".join(line.word for line in lines) for lines in alternatives]
    return network(texts, [line.timed for line in alternatives[0]], scores, clean=spoken)
