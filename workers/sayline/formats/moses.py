"""Confusion networks as the Moses decoder reads them, and its way of escaping words."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby
from pathlib import Path

from sayline.files import read_lines
from sayline.formats.cleaning import column_of
from sayline.formats.fields import arcs_of, field_of
from sayline.formats.places import located, session_of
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


def read_moses(path: Path) -> Iterator[NetworkRequest]:
    """A column a line. Blank lines end a network."""
    runs = groupby(enumerate(read_lines(path), 1), key=lambda pair: bool(pair[1].strip()))
    for seq, lines in enumerate(run for has_words, run in runs if has_words):
        columns = tuple(_columns(path, lines))
        yield NetworkRequest(session=session_of(path), seq=seq, columns=columns)


def write_moses(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """A column a line, and a blank line after each network."""
    for network in networks:
        for arcs in escaped_columns(network):
            yield " ".join(f"{token} {probability:.7g}" for token, probability in arcs)
        yield ""


def escaped_columns(network: PunctuatedNetwork) -> list[list[Arc]]:
    """Moses stops reading at a network with no column, so that one gets an empty word."""
    return [
        [
            (field_of(word).translate(_ESCAPING) or "*EPS*", probability)
            for word, probability in arcs
        ]
        for arcs in [column.arcs for column in network.columns] or [((EMPTY, 1.0),)]
    ]


def unescaped(token: str) -> str:
    """The word of a token: its first factor, as in `house|NN`, without the escapes."""
    return _ESCAPE.sub(lambda escape: _SIGNS[escape[0]], token.partition("|")[0] or token)


def _columns(path: Path, lines: Iterable[tuple[int, str]]) -> Iterator[Column]:
    for count, (number, line) in enumerate(lines):
        with located(path, f"line {number}"):
            if count == MAX_COLUMNS:
                raise InputError(f"over {MAX_COLUMNS:,} columns; end a network with a blank line")
            column = column_of((unescaped(token), p) for token, p in arcs_of(line.split()))
        yield column
