"""Confusion networks as text: the sausages of Kaldi's `lattice-mbr-decode`, and SRILM's meshes."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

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
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import EMPTY, MAX_COLUMNS, Column

_SAUSAGE = re.compile(r"\s*+(?P<key>[^\s\[]\S*+)(?P<columns>(?:\s*+\[[^\[\]]*+\])*+)\s*+")
_COLUMN = re.compile(r"\[(.*?)\]")
_DELETE = "*DELETE*"  # SRILM's empty word
_UNUSED = frozenset({"posterior", "reference", "hyps", "time"})  # lines of a mesh


def read_kaldi(
    path: Path, lines: Iterable[str], words: Path | str | None = None
) -> Iterator[NetworkRequest]:
    """Yield a segment for each line: its key, then `[ id posterior ... ]` for each column."""
    if words is None:
        raise InputError(f"{name_of(path)}: Kaldi's words are numbers; give --words words.txt")
    table = {**dict(_word_table(Path(words))), 0: EMPTY}
    for seq, (location, line) in enumerate(numbered(lines)):
        with located(path, location):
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
    for location, line in numbered_lines(path):
        with located(path, location):
            word, *rest = line.split()
            entry = index(" ".join(rest), "the word's id"), word
        yield entry


def _kaldi_column(text: str, table: Mapping[int, str]) -> Column:
    arcs = [(index(field, "a word's id"), p) for field, p in arcs_of(text.split())]
    if any(word_id not in table for word_id, _ in arcs):
        raise InputError("an id that the word table lacks; give the words.txt of this decoder")
    return column_of((table[word_id], posterior) for word_id, posterior in arcs)


@dataclass(slots=True)
class _Mesh:
    """What has been read of one mesh."""

    location: str
    name: str | None = None
    size: int | None = None
    columns: list[Column] = field(default_factory=list)


def read_srilm(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Yield a segment for each mesh. A column has its likeliest word's times, or else the first."""
    for seq, mesh in enumerate(_meshes(path, lines)):
        with located(path, f"the mesh at {mesh.location}"):
            if len(mesh.columns) != mesh.size:
                raise InputError("its number of columns differs from numaligns; is it cut short?")
        meta = None if mesh.name is None else {"name": mesh.name}
        yield NetworkRequest(session=session_of(path), seq=seq, meta=meta, columns=mesh.columns)


def write_srilm(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Write a mesh for each network, named as it was when read, or by its session and `seq`."""
    for network in networks:
        name = (network.meta or {}).get("name") or f"{network.session}-{network.seq}"
        yield f"name {field_of(str(name))}"
        yield f"numaligns {len(network.columns)}"
        yield "posterior 1"
        for at, column in enumerate(network.columns):
            arcs = [(field_of(word) or _DELETE, probability) for word, probability in column.arcs]
            yield f"align {at} " + " ".join(f"{token} {p:.7g}" for token, p in arcs)
            if column.start is not None and column.end is not None:
                token, _ = max(arcs, key=lambda arc: (arc[0] != _DELETE, arc[1]))
                times = f"{column.start:.3f} {column.end - column.start:.3f}"
                yield f"info {at} {token} {times} 0 0 : :"  # no scores, and no phones


def _meshes(path: Path, lines: Iterable[str]) -> Iterator[_Mesh]:
    mesh = None
    for location, line in numbered(lines):
        keyword, *fields = line.split()
        if mesh and (keyword == "name" or (keyword == "numaligns" and mesh.size is not None)):
            yield mesh
            mesh = None
        mesh = mesh or _Mesh(location)
        with located(path, location):
            _take(mesh, keyword, fields)
    if mesh:
        yield mesh


def _take(mesh: _Mesh, keyword: str, fields: Sequence[str]) -> None:
    """Add one line to a mesh."""
    match keyword, fields:
        case "name", _:
            mesh.name = " ".join(fields)
        case "numaligns", [size]:
            mesh.size = index(size, "numaligns")
            if mesh.size > MAX_COLUMNS:
                raise InputError(f"over {MAX_COLUMNS:,} columns; split the speech into segments")
        case "align", [column, *arcs]:
            if not index(column, "the column") == len(mesh.columns) < (mesh.size or 0):
                raise InputError("a column out of place; number them from 0, below numaligns")
            mesh.columns.append(column_of(arcs_of(arcs)))
        case "info", [column, token, start, duration, *_]:
            if (at := index(column, "the column")) >= len(mesh.columns):
                raise InputError("info before its column; put it after the align line")
            begins, lasts = number(start, "the start"), number(duration, "the duration")
            mesh.columns[at] = _timed(mesh.columns[at], spoken(token), begins, begins + lasts)
        case _ if keyword not in _UNUSED:
            raise InputError("cut short or not a line of a word mesh; check the file's format")


def _timed(column: Column, word: str, start: float, end: float) -> Column:
    """Give a column a word's times, if it has none yet or the word is its likeliest."""
    likeliest, _ = max(column.arcs, key=itemgetter(1))
    if column.start is not None and word != likeliest:
        return column
    return Column(arcs=column.arcs, start=start, end=end)
