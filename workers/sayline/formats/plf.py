"""The Python lattice format of Moses: a tuple of nodes, each a tuple of the links that leave it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from sayline.files import read_lines
from sayline.formats.cleaning import checked, spoken
from sayline.formats.fields import index, number
from sayline.formats.lattice import Link, check_size, columns_of_lattice
from sayline.formats.moses import escaped_columns, unescaped
from sayline.formats.places import located, session_of
from sayline.formats.scores import log_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import Arc, Column

_OPEN = re.compile(r"\s*\(")
_CLOSE = re.compile(r"\s*\)\s*,?")
_LINK = re.compile(
    r"""\s*+ \( \s*+ (?P<word> '(?:\\.|[^'\\])*+' | "(?:\\.|[^"\\])*+" )
        \s*+ , \s*+ (?P<score> [^\s,()]++ )
        \s*+ , \s*+ (?P<distance> [^\s,()]++ ) \s*+ \) \s*+ ,?""",
    re.VERBOSE,
)
_BACKSLASHED = re.compile(r"\\(.)")
# Recognisers' rounding puts the log of a certain word a little above 0.
_LARGEST_LOG = 1e-3


def read_plf(path: Path) -> Iterator[NetworkRequest]:
    """One lattice a line. A blank line is an empty network, and keeps its place."""
    for seq, line in enumerate(read_lines(path)):
        with located(path, f"line {seq + 1}"):
            columns = _columns(line) if line.strip() else ()
            request = NetworkRequest(session=session_of(path), seq=seq, columns=columns)
        yield request


def write_plf(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """One network a line. Moses does not skip spaces everywhere, so there are none."""
    for network in networks:
        yield _tuple(_tuple(map(_written, arcs)) for arcs in escaped_columns(network))


def _columns(line: str) -> tuple[Column, ...]:
    links, last = _parse(line)
    if any(link.target > last for link in links):
        raise InputError("a link leads past the last node; check its distance")
    scores = [link.score for link in links]
    if not (min(scores, default=0) <= 0 and max(scores, default=0) <= _LARGEST_LOG):
        links = [replace(link, score=log_of(checked(link.score))) for link in links]
    return columns_of_lattice(links, 0, last)


def _parse(line: str) -> tuple[list[Link], int]:
    """The links, with their scores as written, and the number of the last node."""
    links: list[Link] = []
    node, at = 0, _past(_OPEN, line, 0)
    while opening := _OPEN.match(line, at):
        at = opening.end()
        while found := _LINK.match(line, at):
            links.append(_link(node, found))
            check_size(links)
            at = found.end()
        node, at = node + 1, _past(_CLOSE, line, at)
    if line[_past(_CLOSE, line, at) :].strip():
        raise InputError("text after the lattice's last bracket; write one lattice a line")
    return links, node


def _past(bracket: re.Pattern[str], line: str, at: int) -> int:
    if not (found := bracket.match(line, at)):
        raise InputError(
            f"cut short or not PLF at character {at + 1}; write ((('word',score,distance),),)"
        )
    return found.end()


def _link(node: int, found: re.Match[str]) -> Link:
    word = spoken(unescaped(_BACKSLASHED.sub(r"\1", found["word"][1:-1])))
    target = node + index(found["distance"], "a distance")
    return Link(node, target, word, number(found["score"], "a score"))


def _written(arc: Arc) -> str:
    token, probability = arc
    quoted = token.replace("\\", "\\\\")
    return f"('{quoted}',{probability:.7g},1)"


def _tuple(items: Iterable[str]) -> str:
    return f"({','.join(items)},)"
