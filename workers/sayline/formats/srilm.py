"""SRILM's word meshes, as `lattice-tool -write-mesh` writes them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from operator import itemgetter
from pathlib import Path

from sayline.formats.cleaning import column_of, spoken
from sayline.formats.fields import arcs_of, field_of, index, number
from sayline.formats.places import located, numbered_lines, session_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import MAX_COLUMNS, Column

_DELETE = "*DELETE*"
_UNUSED = frozenset({"posterior", "reference", "hyps", "time"})


@dataclass(slots=True)
class _Mesh:
    """What has been read of one mesh."""

    place: str
    name: str | None = None
    size: int | None = None
    columns: list[Column] = field(default_factory=list)


def read_srilm(path: Path) -> Iterator[NetworkRequest]:
    """Meshes in a row. A column's times are its likeliest word's, or the first given."""
    for seq, mesh in enumerate(_meshes(path)):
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


def _meshes(path: Path) -> Iterator[_Mesh]:
    mesh = None
    for place, line in numbered_lines(path):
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
