"""Confusion networks as text: the sausages of Kaldi's `lattice-mbr-decode`, and SRILM's meshes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from math import log
from operator import attrgetter, itemgetter
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

from pydantic import AliasChoices, BaseModel, Field, FiniteFloat, model_validator

from sayline.files import name_of
from sayline.formats.reading import (
    arcs_of,
    column_of,
    field_of,
    index,
    located,
    number,
    numbered,
    numbered_lines,
    session_of,
    spoken,
)
from sayline.formats.transcripts import ENDPOINT_SECONDS, Result, Time, Word, network, read_results
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import EMPTY, MAX_COLUMNS, Column

_SAUSAGE = re.compile(r"\s*+(?P<key>[^\s\[]\S*+)(?P<columns>(?:\s*+\[[^\[\]]*+\])*+)\s*+")
_COLUMN = re.compile(r"\[(.*?)\]")


def read_kaldi(
    path: Path, lines: Iterable[str], words: Path | str | None = None
) -> Iterator[NetworkRequest]:
    """One utterance a line: its key, then `[ id posterior ... ]` for each column."""
    if words is None:
        raise InputError(f"{name_of(path)}: Kaldi's words are numbers; give --words words.txt")
    table = {**dict(_word_table(Path(words))), 0: EMPTY}
    for seq, (place, line) in enumerate(numbered(lines)):
        with located(path, place):
            if not (sausage := _SAUSAGE.fullmatch(line)):
                raise InputError("cut short or not a sausage; write KEY [ ID POSTERIOR ... ] ...")
            if line.count("[") > MAX_COLUMNS:
                raise InputError(f"over {MAX_COLUMNS:,} columns; split the speech into segments")
            columns = tuple(_kaldi_column(it, table) for it in _COLUMN.findall(sausage["columns"]))
            request = NetworkRequest(
                session=session_of(path), seq=seq, meta={"name": sausage["key"]}, columns=columns
            )
        yield request


def _word_table(path: Path) -> Iterator[tuple[int, str]]:
    for place, line in numbered_lines(path):
        with located(path, place):
            word, *rest = line.split()
            entry = index(" ".join(rest), "the word's id"), word
        yield entry


def _kaldi_column(text: str, table: Mapping[int, str]) -> Column:
    arcs = [(index(field, "a word's id"), p) for field, p in arcs_of(text.split())]
    if any(word_id not in table for word_id, _ in arcs):
        raise InputError("an id that the word table lacks; give the words.txt of this decoder")
    return column_of((table[word_id], posterior) for word_id, posterior in arcs)


_DELETE = "*DELETE*"
_UNUSED = frozenset({"posterior", "reference", "hyps", "time"})


@dataclass(slots=True)
class _Mesh:
    """What has been read of one mesh."""

    place: str
    name: str | None = None
    size: int | None = None
    columns: list[Column] = field(default_factory=list)


def read_srilm(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Meshes in a row. A column's times are its likeliest word's, or the first given."""
    for seq, mesh in enumerate(_meshes(path, lines)):
        with located(path, f"the mesh at {mesh.place}"):
            if len(mesh.columns) != mesh.size:
                raise InputError("its columns are not as many as numaligns says; is it cut short?")
        meta = None if mesh.name is None else {"name": mesh.name}
        yield NetworkRequest(session=session_of(path), seq=seq, meta=meta, columns=mesh.columns)


def write_srilm(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Meshes in a row, each under the name that it was read with, or its session and `seq`."""
    for network in networks:
        name = (network.meta or {}).get("name") or f"{network.session}-{network.seq}"
        yield f"name {field_of(str(name))}"
        yield f"numaligns {len(network.columns)}"
        yield "posterior 1"
        for place, column in enumerate(network.columns):
            arcs = [(field_of(word) or _DELETE, probability) for word, probability in column.arcs]
            yield f"align {place} " + " ".join(f"{token} {p:.7g}" for token, p in arcs)
            if column.start is not None and column.end is not None:
                token, _ = max(arcs, key=lambda arc: (arc[0] != _DELETE, arc[1]))
                times = f"{column.start:.3f} {column.end - column.start:.3f}"
                yield f"info {place} {token} {times} 0 0 : :"  # no scores, and no phones


def _meshes(path: Path, lines: Iterable[str]) -> Iterator[_Mesh]:
    mesh = None
    for place, line in numbered(lines):
        keyword, *fields = line.split()
        if mesh and (keyword == "name" or (keyword == "numaligns" and mesh.size is not None)):
            yield mesh
            mesh = None
        mesh = mesh or _Mesh(place)
        with located(path, place):
            _take(mesh, keyword, fields)
    if mesh:
        yield mesh


def _take(mesh: _Mesh, keyword: str, fields: Sequence[str]) -> None:
    match keyword, fields:
        case "name", _:
            mesh.name = " ".join(fields)
        case "numaligns", [size]:
            mesh.size = index(size, "numaligns")
            if mesh.size > MAX_COLUMNS:
                raise InputError(f"over {MAX_COLUMNS:,} columns; split the speech into segments")
        case "align", [place, *arcs]:
            if not index(place, "the column") == len(mesh.columns) < (mesh.size or 0):
                raise InputError("a column out of place; number them from 0, below numaligns")
            mesh.columns.append(column_of(arcs_of(arcs)))
        case "info", [place, token, start, duration, *_]:
            if (at := index(place, "the column")) >= len(mesh.columns):
                raise InputError("info before its column; put it after the align line")
            begins, lasts = number(start, "the start"), number(duration, "the duration")
            mesh.columns[at] = _timed(mesh.columns[at], spoken(token), begins, begins + lasts)
        case _ if keyword not in _UNUSED:
            raise InputError("cut short or not a line of a word mesh; check the file's format")


def _timed(column: Column, word: str, start: float, end: float) -> Column:
    likeliest, _ = max(column.arcs, key=itemgetter(1))
    if column.start is not None and word != likeliest:
        return column
    return Column(arcs=column.arcs, start=start, end=end)


# NIST's time-marked words, one a line.
#
# A line is `recording channel start duration word [confidence [type speaker]]`. Rival wordings
# stand between lines whose word is `<ALT_BEGIN>`, `<ALT>` and `<ALT_END>`.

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
    place: str
    session: str
    column: Column


def read_ctm(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """A recording's channel is a session, and a run of its lines a segment."""
    segments: Counter[str] = Counter()
    for session, run in groupby(_entries(path, lines), attrgetter("session")):
        entries = list(islice(run, MAX_COLUMNS + 1))
        with located(path, entries[-1].place):
            if len(entries) > MAX_COLUMNS:
                raise InputError(f"a recording of over {MAX_COLUMNS:,} words; split it")
            columns = tuple(entry.column for entry in entries)
            request = NetworkRequest(session=session, seq=segments[session], columns=columns)
        segments[session] += 1
        yield request


def _entries(path: Path, lines: Iterable[str]) -> Iterator[_Entry]:
    rivals: list[list[_Line]] = []  # of an alternation that has begun
    for place, text in numbered(lines):
        if (fields := text.split())[0].startswith(";;"):
            continue
        with located(path, place):
            columns = _take_words(fields, rivals)
        yield from (_Entry(place, "/".join(fields[:2]), column) for column in columns)
    if rivals:
        with located(path, place):
            raise InputError(f"{_BEGIN} without its {_END}; is the file cut short?")


def _take_words(fields: Sequence[str], rivals: list[list[_Line]]) -> Sequence[Column]:
    """Return the columns that a line completes."""
    if not 5 <= len(fields) <= 8:
        raise InputError("not a line of CTM; give recording, channel, start, duration and word")
    marker = fields[4].upper()
    if marker in _MARKERS and bool(rivals) == (marker == _BEGIN):
        raise InputError(f"{marker} out of place; write {', then '.join(_MARKERS)}")
    if marker == _END:
        columns = _alternation(rivals)
        rivals.clear()
        return columns
    if marker in _MARKERS:
        rivals.append([])
    elif not rivals:
        word = _parsed(fields).timed
        arcs = ((spoken(word.text), 1.0),)
        column = Column(arcs=arcs, start=word.start, end=word.end, speaker=word.speaker)
        return [column] if arcs[0][0] else []
    elif marker != _NO_WORD:
        rivals[-1].append(_parsed(fields))
    return []


def _parsed(fields: Sequence[str]) -> _Line:
    if "," in fields[2] + fields[3]:
        raise InputError("a time with a decimal comma; write a point")
    named = zip(_Line.model_fields, fields[2:], strict=False)
    given = {name: text for name, text in named if name == "word" or text not in _NOT_GIVEN}
    return _Line.model_validate(given)


def _alternation(rivals: Sequence[Sequence[_Line]]) -> tuple[Column, ...]:
    """Weigh the wordings by their words' mean confidence if those are probabilities.

    If they are not, the first wording leads.
    """
    means = [fmean([line.confidence or 0 for line in lines] or [0]) for lines in rivals]
    scores = None
    if all(0 < mean <= 1 for mean in means):
        ranked = sorted(zip(means, rivals, strict=True), key=lambda pair: -pair[0])
        scores, rivals = [log(mean) for mean, _ in ranked], [lines for _, lines in ranked]
    texts = [" ".join(line.word for line in lines) for lines in rivals]
    return network(texts, [line.timed for line in rivals[0]], scores, clean=spoken)


# Vosk: what `Result`, `PartialResult` and `FinalResult` return, one after another.


class _Word(BaseModel):
    word: str
    start: Time
    end: Time


class _Alternative(BaseModel):
    text: str
    confidence: FiniteFloat  # despite its name, a log score
    result: list[_Word] = []


class _Document(BaseModel):
    text: str = ""
    partial: str | None = None
    result: list[_Word] = Field([], validation_alias=AliasChoices("result", "partial_result"))
    alternatives: list[_Alternative] = []

    @model_validator(mode="before")
    @classmethod
    def _is_vosks(cls, fields: dict[str, Any]) -> dict[str, Any]:
        if fields.keys().isdisjoint({"text", "partial", "alternatives"}):
            raise ValueError("it has no text, partial or alternatives")
        return fields


def read_vosk(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """A result is a segment. Vosk gives one only at the end of an utterance."""
    return read_results(path, lines, "Vosk", _Document, _results)


def _results(document: _Document) -> Iterator[Result]:
    texts, words, scores = [document.partial or document.text], document.result, None
    if ranked := sorted(document.alternatives, key=lambda each: -each.confidence):
        texts, scores = [each.text for each in ranked], [each.confidence for each in ranked]
        words = ranked[0].result
    timed = [Word(each.word, each.start, each.end) for each in words]
    columns = network(texts, timed, scores, clean=spoken)
    yield Result(columns, partial=document.partial is not None, pause=ENDPOINT_SECONDS)
