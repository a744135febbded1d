"""HTK's standard lattice format, as HTK, SRILM and the Sphinx recognisers write it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from sayline.formats.lattice import Link, check_size, columns_of_lattice
from sayline.formats.reading import (
    checked,
    index,
    located,
    log_of,
    number,
    numbered,
    session_of,
    spoken,
)
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import EMPTY, Column

_FIELD = re.compile(r'\s*+(\w++)=("(?:\\.|[^"\\])*+"(?!\S)|\S++)')
_LINE = re.compile(rf"(?:{_FIELD.pattern})++\s*+")
_ESCAPE = re.compile(rb"\\(?:([0-3][0-7]{2})|(.))")
_SHORT_NAMES = {
    "UTTERANCE": "U",
    "NODES": "N",
    "LINKS": "L",
    "START": "S",
    "END": "E",
    "WORD": "W",
    "time": "t",
    "acoustic": "a",
    "language": "l",
}
_SCALES = {"a": "acscale", "l": "lmscale", "r": "prscale"}
_DEFAULTS = {"base": math.e, "tscale": 1, "wdpenalty": 0, **dict.fromkeys(_SCALES.values(), 1)}
# Posteriors through a node add up to 1 at most, give or take the recogniser's rounding.
_LARGEST_FLOW = 1.1

_Fields = dict[str, str]


@dataclass(slots=True)
class _Lattice:
    """What has been read of one lattice. `words`, `penalised` and `times` are the nodes'."""

    location: str
    header: _Fields = field(default_factory=dict)
    from_sphinx: bool = False
    words: dict[int, str] = field(default_factory=dict)
    penalised: set[int] = field(default_factory=set)
    times: dict[int, float] = field(default_factory=dict)
    links: list[Link] = field(default_factory=list)
    posteriors: list[float] = field(default_factory=list)


def read_slf(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Yield a segment for each lattice in the file."""
    for seq, lattice in enumerate(_lattices(path, lines)):
        with located(path, f"the lattice at {lattice.location}"):
            meta = {"name": lattice.header["U"]} if "U" in lattice.header else None
            columns = _columns(lattice)
            request = NetworkRequest(session=session_of(path), seq=seq, meta=meta, columns=columns)
        yield request


def _lattices(path: Path, lines: Iterable[str]) -> Iterator[_Lattice]:
    lattice, from_sphinx = None, False
    for location, line in numbered(lines):
        if line.lstrip().startswith("#"):
            from_sphinx |= "PocketSphinx" in line
            continue
        with located(path, location):
            fields = _fields(line)
        if lattice and (lattice.words or lattice.links) and not fields.keys() & {"I", "J"}:
            yield lattice
            lattice = None
        if not lattice:
            lattice, from_sphinx = _Lattice(location, from_sphinx=from_sphinx), False
        with located(path, location):
            _take(lattice, fields)
    if lattice:
        yield lattice


def _fields(line: str) -> _Fields:
    if not _LINE.fullmatch(line):
        raise InputError("cut short or not SLF, whose lines hold NAME=VALUE fields")
    return {_SHORT_NAMES.get(name, name): value for name, value in _FIELD.findall(line)}


def _take(lattice: _Lattice, fields: _Fields) -> None:
    """Add one line to a lattice: a link, a node, or part of the header."""
    is_word = fields.get("W", "!NULL") != "!NULL"  # the decoder counts a silence as a word too
    if "J" in fields:
        source, target = (index(fields.get(name, ""), f"{name}=") for name in "SE")
        score = _score(fields, lattice.header, is_word or target in lattice.penalised)
        lattice.links.append(Link(source, target, _word(fields), score))
        if "p" in fields:
            lattice.posteriors.append(checked(number(fields["p"], "p=")))
        check_size(lattice.links)
    elif "I" in fields:
        node = index(fields["I"], "I=")
        lattice.words[node] = _word(fields)
        if is_word:
            lattice.penalised.add(node)
        if "t" in fields:
            lattice.times[node] = round(
                number(fields["t"], "t=") * _setting(lattice.header, "tscale"), 6
            )
    elif fields.keys() & {"SUBLAT", "S"}:
        raise InputError("a sub-lattice; expand it first, as HBuild -x does")
    else:
        lattice.header |= fields
        lattice.from_sphinx |= fields.get("base") == "1.0001"  # Sphinx-4 has no other signature


def _word(fields: _Fields) -> str:
    """Return a line's word without HTK's escapes: a backslash before a quote, and octal bytes."""
    token = fields.get("W", EMPTY)
    if len(token) > 1 and token[0] == token[-1] == '"':
        token = token[1:-1]
    raw = _ESCAPE.sub(lambda found: found[2] or bytes([int(found[1], 8)]), token.encode())
    try:
        return spoken(raw.decode())
    except UnicodeDecodeError:
        raise InputError("a word whose octal escapes are not UTF-8; convert the words") from None


def _score(link: _Fields, header: _Fields, is_word: bool) -> float:
    """Return a link's log score, divided by `lmscale` so that no one path takes all the mass."""
    base, lmscale = _setting(header, "base"), _setting(header, "lmscale")
    if base <= 1:
        raise InputError("the header's base= is not above 1; write the scores as logs")
    total = _setting(header, "wdpenalty") if is_word else 0
    for name, scale in _SCALES.items():
        total += _setting(header, scale) * number(link.get(name, "0"), f"{name}=")
    return math.log(base) * total / (lmscale or 1)


def _setting(header: _Fields, name: str) -> float:
    return number(header[name], f"the header's {name}=") if name in header else _DEFAULTS[name]


def _columns(lattice: _Lattice) -> tuple[Column, ...]:
    nodes, links = (index(lattice.header.get(name, ""), f"the size {name}=") for name in "NL")
    if len(lattice.links) != links or len(lattice.words) not in (0, nodes):
        raise InputError(f"not the {nodes:,} nodes and {links:,} links it names; is it cut short?")
    sources = {link.source for link in lattice.links}
    targets = {link.target for link in lattice.links}
    if lattice.words and not sources | targets <= lattice.words.keys():
        raise InputError("a link to or from a node that has no I= line")
    first = _terminal(lattice, "start", sources - targets)
    last = _terminal(lattice, "end", targets - sources)
    scored = _from_posteriors(lattice.links, lattice.posteriors) or lattice.links
    times = lattice.times if lattice.times.keys() >= {first, last, *lattice.words} else {}
    return _with_node_words(lattice, scored, first, last, times)


def _terminal(lattice: _Lattice, name: str, candidates: set[int]) -> int:
    """Return the start or the end node: the one that the header names, or the only candidate.

    With no candidate the lattice has a cycle, which is reported later.
    """
    if name in lattice.header:
        return index(lattice.header[name], f"{name}=")
    if len(candidates) > 1:
        raise InputError(f"several nodes could be the {name}; name one with {name}=")
    return min(candidates, default=0)


def _from_posteriors(links: Sequence[Link], posteriors: Sequence[float]) -> list[Link]:
    """Score each link by its share of the posterior that leaves its node.

    Forward-backward then gives the same posteriors back.
    """
    if not posteriors:
        return []
    if len(posteriors) != len(links):
        raise InputError("only some links have p=; is it cut short?")
    flows: defaultdict[int, float] = defaultdict(float)
    for link, posterior in zip(links, posteriors, strict=True):
        flows[link.source] += posterior
    if max(flows.values()) > _LARGEST_FLOW:
        raise InputError("p= adds up to over 1 at a node; in PocketSphinx, call hyp() first")
    return [
        replace(link, score=log_of(posterior and posterior / flows[link.source]))
        for link, posterior in zip(links, posteriors, strict=True)
    ]


def _with_node_words(
    lattice: _Lattice, links: Sequence[Link], first: int, last: int, times: Mapping[int, float]
) -> tuple[Column, ...]:
    """Move the nodes' words onto links, and return the network.

    In HTK a node's time is the end of its word, so the word goes on the links into it. In Sphinx it
    is the start, so the word goes on the links out of it. The one node that has no such link gets a
    new one of no length.
    """
    outer = -1
    if lattice.from_sphinx:
        edge, links, last = last, [*links, Link(last, outer, EMPTY, 0)], outer
    else:
        edge, links, first = first, [*links, Link(outer, first, EMPTY, 0)], outer
    carried = []
    for link in links:
        node = link.source if lattice.from_sphinx else link.target
        carried.append(replace(link, word=link.word or lattice.words.get(node, EMPTY)))
    return columns_of_lattice(carried, first, last, times and {**times, outer: times[edge]})
