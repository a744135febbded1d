"""Confusion networks as the Moses decoder reads them, and its way of escaping words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice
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
_SCORE = re.compile(r"[-+]?(?:(?:\d++\.?\d*+|\.\d++)(?:e[-+]?\d++)?|inf)", re.IGNORECASE)


def read_moses(path: Path) -> Iterator[NetworkRequest]:
    """A column a line. Blank lines end a network."""
    runs = groupby(enumerate(read_lines(path), 1), key=lambda pair: bool(pair[1].strip()))
    for seq, run in enumerate(run for has_words, run in runs if has_words):
        lines = [(number, line.split()) for number, line in islice(run, MAX_COLUMNS + 1)]
        if not seq:  # Moses takes one number of scores for a whole file
            with located(path, f"the network at line {lines[0][0]}"):
                _check_one_score([fields for _, fields in lines])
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


def _check_one_score(columns: Sequence[Sequence[str]]) -> None:
    """Three scores a word would pass for pairs, of which every second word is a number."""
    for width in range(len(columns[0]), 2, -1):
        if all(_is_in_groups(fields, width) for fields in columns):
            raise InputError(
                f"each word seems to have {width - 1} scores; keep only its probability, "
                "or give a word that is a number a factor, as in 2|CD"
            )


def _is_in_groups(fields: Sequence[str], width: int) -> bool:
    scores = (field for place, field in enumerate(fields) if place % width)
    return len(fields) % width == 0 and all(map(_SCORE.fullmatch, scores))


def _columns(path: Path, lines: Iterable[tuple[int, list[str]]]) -> Iterator[Column]:
    for count, (number, fields) in enumerate(lines):
        with located(path, f"line {number}"):
            if count == MAX_COLUMNS:
                raise InputError(f"over {MAX_COLUMNS:,} columns; end a network with a blank line")
            column = column_of((unescaped(token), p) for token, p in arcs_of(fields))
        yield column
