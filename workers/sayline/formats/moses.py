"""The inputs of the Moses decoder: confusion networks, and lattices in its format, PLF.

A PLF lattice is a tuple of nodes, each a tuple of the links that leave it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, islice
from pathlib import Path
from typing import Literal

from sayline.formats.lattice import Link, check_size, columns_of_lattice
from sayline.formats.reading import (
    arcs_of,
    column_of,
    field_of,
    index,
    located,
    log_of,
    number,
    session_of,
    spoken,
)
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import EMPTY, MAX_COLUMNS, Arc, Column

_ESCAPES = {
    "&": "&amp;",
    "|": "&#124;",
    "<": "&lt;",
    ">": "&gt;",
    "'": "&apos;",
    '"': "&quot;",
    "[": "&#91;",
    "]": "&#93;",
}
_ESCAPING = str.maketrans(_ESCAPES)
_SIGNS = {escape: sign for sign, escape in _ESCAPES.items()}
_ESCAPE = re.compile("|".join(_SIGNS))
_SCORE = re.compile(r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf)", re.IGNORECASE)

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


def read_moses(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Yield a segment for each network. A line is a column, and a blank line ends a network."""
    runs = groupby(enumerate(lines, 1), key=lambda pair: bool(pair[1].strip()))
    for seq, run in enumerate(run for has_words, run in runs if has_words):
        rows = [(at, line.split()) for at, line in islice(run, MAX_COLUMNS + 1)]
        if not seq:  # Moses takes one number of scores for a whole file
            with located(path, f"the network at line {rows[0][0]}"):
                _check_one_score([fields for _, fields in rows])
        columns = tuple(_columns(path, rows))
        yield NetworkRequest(session=session_of(path), seq=seq, columns=columns)


def write_moses(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Write a line for each column, and a blank line after each network."""
    for network in networks:
        for arcs in _escaped_columns(network):
            yield " ".join(f"{token} {probability:.7g}" for token, probability in arcs)
        yield ""


def read_plf(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Yield a segment for each line, which is a lattice. A blank line gives an empty network."""
    scale = None
    for seq, line in enumerate(lines):
        with located(path, f"line {seq + 1}"):
            links, last = _parse(line) if line.strip() else ([], 0)
            scale = _scale(links, scale)
            columns = columns_of_lattice(_in_logs(links, scale), 0, last)
            request = NetworkRequest(session=session_of(path), seq=seq, columns=columns)
        yield request


def write_plf(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Write a line for each network. It has no spaces, because Moses does not skip them all."""
    for network in networks:
        yield _tuple(_tuple(map(_written, arcs)) for arcs in _escaped_columns(network))


def _escaped_columns(network: PunctuatedNetwork) -> list[list[Arc]]:
    """Return the columns' arcs, with the words escaped for Moses.

    A network with no column gets one empty word, because Moses would stop reading there.
    """
    return [
        [
            (field_of(word).translate(_ESCAPING) or "*EPS*", probability)
            for word, probability in arcs
        ]
        for arcs in [column.arcs for column in network.columns] or [((EMPTY, 1.0),)]
    ]


def _unescaped(token: str) -> str:
    """Return a token's word: its first factor, as in `house|NN`, without the escapes."""
    return _ESCAPE.sub(lambda escape: _SIGNS[escape[0]], token.partition("|")[0] or token)


def _check_one_score(columns: Sequence[Sequence[str]]) -> None:
    """Refuse a network with several scores for each word. Some scores would be read as words."""
    for width in range(len(columns[0]), 2, -1):
        if all(_is_in_groups(fields, width) for fields in columns):
            raise InputError(
                f"each word seems to have {width - 1} scores; keep only its probability, "
                "or give a word that is a number a factor, as in 2|CD"
            )


def _is_in_groups(fields: Sequence[str], width: int) -> bool:
    scores = (field for position, field in enumerate(fields) if position % width)
    return len(fields) % width == 0 and all(map(_SCORE.fullmatch, scores))


def _columns(path: Path, rows: Iterable[tuple[int, list[str]]]) -> Iterator[Column]:
    for count, (line, fields) in enumerate(rows):
        with located(path, f"line {line}"):
            if count == MAX_COLUMNS:
                raise InputError(f"over {MAX_COLUMNS:,} columns; end a network with a blank line")
            column = column_of((_unescaped(token), p) for token, p in arcs_of(fields))
        yield column


def _scale(links: Sequence[Link], so_far: _Scale | None) -> _Scale | None:
    """Return whether the scores so far are logs or probabilities, or None if all are near 0."""
    is_logs = so_far == "logs" or any(link.score < 0 for link in links)
    if so_far == "probabilities" or any(link.score > _LARGEST_LOG for link in links):
        if is_logs:
            raise InputError(
                "a negative probability, or logs mixed with probabilities; use one kind in a file"
            )
        return "probabilities"
    return "logs" if is_logs else None


def _in_logs(links: Sequence[Link], scale: _Scale | None) -> Sequence[Link]:
    """Return the links with their scores as logs.

    If the scale is unknown, a score of 0 could mean certain or impossible. It is then accepted only
    in a lattice with a single path.
    """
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
    """Return a lattice's links, with their scores as written, and the number of its last node."""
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
    """Return the position after the bracket that must come next."""
    if not (found := bracket.match(line, at)):
        raise InputError(
            f"cut short or not PLF at character {at + 1}; write ((('word',score,distance),),)"
        )
    return found.end()


def _link(node: int, found: re.Match[str]) -> Link:
    word = spoken(_unescaped(_BACKSLASHED.sub(r"\1", found["word"][1:-1])))
    target = node + index(found["distance"], "a distance")
    return Link(node, target, word, number(found["score"], "a score"))


def _written(arc: Arc) -> str:
    token, probability = arc
    quoted = token.replace("\\", "\\\\")
    return f"('{quoted}',{probability:.7g},1)"


def _tuple(items: Iterable[str]) -> str:
    return f"({','.join(items)},)"
