"""The Python lattice format of Moses: a tuple of nodes, each a tuple of the links that leave it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal

from sayline.files import read_lines
from sayline.formats.cleaning import spoken
from sayline.formats.fields import index, number
from sayline.formats.lattice import Link, check_size, columns_of_lattice
from sayline.formats.moses import escaped_columns, unescaped
from sayline.formats.places import located, session_of
from sayline.formats.scores import log_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import Arc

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

_Scale = Literal["probabilities", "logs"]


def read_plf(path: Path) -> Iterator[NetworkRequest]:
    """One lattice a line. A blank line is an empty network, and keeps its place."""
    scale = None
    for seq, line in enumerate(read_lines(path)):
        with located(path, f"line {seq + 1}"):
            links, last = _parse(line) if line.strip() else ([], 0)
            scale = _scale(links, scale)
            columns = columns_of_lattice(_in_logs(links, scale), 0, last)
            request = NetworkRequest(session=session_of(path), seq=seq, columns=columns)
        yield request


def write_plf(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """One network a line. Moses does not skip spaces everywhere, so there are none."""
    for network in networks:
        yield _tuple(_tuple(map(_written, arcs)) for arcs in escaped_columns(network))


def _scale(links: Sequence[Link], so_far: _Scale | None) -> _Scale | None:
    """What the file's scores have shown themselves to be. One near 0 could be either."""
    is_logs = so_far == "logs" or any(link.score < 0 for link in links)
    if so_far == "probabilities" or any(link.score > _LARGEST_LOG for link in links):
        if is_logs:
            raise InputError(
                "a negative probability, or logs mixed with probabilities; use one kind in a file"
            )
        return "probabilities"
    return "logs" if is_logs else None


def _in_logs(links: Sequence[Link], scale: _Scale | None) -> Sequence[Link]:
    """On an unknown scale, a 0 is certain or impossible. Only a lone path leaves no doubt."""
    if scale == "logs":
        return links
    if scale == "probabilities" or all(link.score for link in links):
        return [replace(link, score=log_of(link.score)) for link in links]
    if len({link.source for link in links}) < len(links):
        raise InputError(
            "scores that are all 0 or nearly could be logs or probabilities; "
            "write probabilities that sum to 1"
        )
    return links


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
    if any(link.target > node for link in links):
        raise InputError("a link leads past the last node; check its distance")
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
