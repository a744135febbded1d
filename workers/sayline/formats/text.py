"""Splitting text into words, and Sayline's own formats: plain text, JSON lines and a table.

A sound label such as `[door slams]`, or a redaction tag such as `[PII]`, is one token and stays as
it came. A tag stands for words that were said, and a label does not.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from operator import itemgetter
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from sayline.files import SURROGATE
from sayline.formats.reading import located, numbered, session_of
from sayline.terminal import printable
from sayline_schemas.codec import encode, unpack, validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import MAX_COLUMNS, MAX_WORD_LENGTH, Column

_NOTES = "\N{EIGHTH NOTE}\N{BEAMED EIGHTH NOTES}\N{MUSICAL NOTE}\N{MULTIPLE MUSICAL NOTES}"
_SUNG = rf"[{_NOTES}]+[^{_NOTES}]{{1,200}}[{_NOTES}]+"
_BRACKETED = r"\[[^\[\]]{1,80}\]"
_PARENTHESISED = r"\(\s?[^\W\d_][^()\d]{3,80}\)"
_LABEL = re.compile(rf"(?:{_SUNG}|{_BRACKETED}|{_PARENTHESISED})\W*")
_SOUNDS = (
    "APPLAU|BEEP|BREATH|CHEER|CHUCKL|CLAP|COUGH|CROSSTALK|CRY|GASP|GROAN|INAUDIBLE|LAUGH|MUSIC"
    "|NOISE|SCREAM|SIGH|SILENCE|SINGING|SOUND|STATIC|UNINTELLIGIBLE"
)

REDACTION_TAG = re.compile(rf"\[(?:(?!{_SOUNDS})[A-Z][A-Z\d_]*|(?i:redacted))\]")
_TEXT_TOKEN = re.compile(rf"(?:{_SUNG}|{_BRACKETED})\S*|\S+")
"""A word, or a whole label. In a text that a person wrote, parentheses hold words."""
TRANSCRIPT_TOKEN = re.compile(rf"{_PARENTHESISED}\S*|{_TEXT_TOKEN.pattern}")
"""A word, or a whole label. Recognisers and captions put labels in parentheses too."""

_TABLE_ENTRIES = 4  # the arcs of a column that a table shows


def columns_of(text: str) -> tuple[Column, ...]:
    """Return a text as a network, with one certain word in each column."""
    return tuple(Column(arcs=((word, 1.0),)) for word in words_of(text))


def words_of(text: str, token: re.Pattern[str] = _TEXT_TOKEN) -> list[str]:
    """Split a text at white space, but keep sound labels whole. Refuse what no network can hold."""
    if SURROGATE.search(text):
        raise InputError("a text with half of a surrogate pair; cut it between whole characters")
    words = [found[0] for found in islice(token.finditer(text), MAX_COLUMNS + 1)]
    if len(words) > MAX_COLUMNS:
        raise InputError(f"a text of over {MAX_COLUMNS:,} words; split it into segments")
    if any(len(word) > MAX_WORD_LENGTH for word in words):
        raise InputError(f"a word of over {MAX_WORD_LENGTH:,} characters; put spaces between words")
    return words


def is_sound_label(token: str) -> bool:
    """Tell whether a token describes a sound or holds a song's words, with or without a mark."""
    return _LABEL.fullmatch(token) is not None and not REDACTION_TAG.match(token)


def read_text(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Yield a segment for each line, even a blank one. The session is the file's name."""
    session = session_of(path)
    for seq, line in enumerate(lines):
        yield NetworkRequest(session=session, seq=seq, text=line)


def write_text(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Write each network's readable text."""
    return (network.text for network in networks)


def read_json(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Yield a message of `asr.networks` for each line. Blank lines are skipped."""
    for location, line in numbered(lines):
        with located(path, location):
            request = validate(NetworkRequest, fields_in(line))
        yield request


def fields_in(line: str) -> dict[str, Any]:
    """Parse a line that holds one JSON object."""
    if not (line.lstrip().startswith("{") and line.rstrip().endswith("}")):
        raise InputError("not a whole JSON object; write one message a line")
    return unpack(line.encode())


def write_json(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Write each network as a message of `translation.networks`."""
    return (encode(network, "json").decode() for network in networks)


def write_table(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Write each network's text, then a row for each column, and then a blank line."""
    for network in networks:
        yield printable(f"{network.session} {network.seq}: {network.text}")
        rows = [_cells(column) for column in network.columns]
        widths = [max(map(cell_len, cells)) for cells in zip_longest(*rows, fillvalue="")]
        for row in rows:
            cells = zip(row, widths, strict=False)
            padded = (cell + " " * (width - cell_len(cell)) for cell, width in cells if width)
            yield f"  {'  '.join(padded)}".rstrip()
        yield ""


def _cells(column: Column) -> list[str]:
    times = "-".join(f"{time:.2f}" for time in (column.start, column.end) if time is not None)
    arcs = sorted(column.arcs, key=itemgetter(1), reverse=True)
    entries = [f"{p:.2f} {printable(word) or 'ε'}" for word, p in arcs[:_TABLE_ENTRIES]]
    rest = [f"+{len(arcs) - _TABLE_ENTRIES}"] if len(arcs) > _TABLE_ENTRIES else []
    return [times, *entries, *rest]
