"""Sayline's own formats: plain text and JSON messages, one a line, and a table for the terminal."""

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

# Sound labels, such as `[door slams]`, and redaction tags, such as `[PII]`.
#
# Both stay in the text as they came. A tag stands for words that were said, and a label does not.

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
TEXT_TOKEN = re.compile(rf"(?:{_SUNG}|{_BRACKETED})\S*|\S+")
"""A word, or a whole label. In a text that a person wrote, parentheses hold words."""
TRANSCRIPT_TOKEN = re.compile(rf"{_PARENTHESISED}\S*|{TEXT_TOKEN.pattern}")
"""A word, or a whole label, as recognisers and captions write them."""


def is_sound_label(token: str) -> bool:
    """Tell whether a token describes a sound or holds a song's words, with or without a mark."""
    return _LABEL.fullmatch(token) is not None and not REDACTION_TAG.match(token)


# Recognisers' names for languages: `en`, `en-GB`, `en_us` or `english`.

# Whisper's service gives names where all the others give codes.
_CODES = {
    "arabic": "ar",
    "chinese": "zh",
    "dutch": "nl",
    "eng": "en",
    "english": "en",
    "french": "fr",
    "german": "de",
    "hindi": "hi",
    "italian": "it",
    "japanese": "ja",
    "korean": "ko",
    "polish": "pl",
    "portuguese": "pt",
    "russian": "ru",
    "spanish": "es",
    "swedish": "sv",
    "turkish": "tr",
    "ukrainian": "uk",
}
_NOT_STATED = frozenset({"", "auto", "mul", "multi", "und", "unknown"})


def same_language(first: str, second: str) -> bool:
    """Compare two languages without their regions. One that is not stated could be any."""
    codes = {_code(first), _code(second)}
    return len(codes - _NOT_STATED) < 2


def _code(language: str) -> str:
    name = re.split("[-_]", language.strip().lower())[0]
    return _CODES.get(name, name)


_TABLE_ENTRIES = 4


def read_text(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """The file is one session, under its own name. A blank line keeps its place."""
    session = session_of(path)
    for seq, line in enumerate(lines):
        yield NetworkRequest(session=session, seq=seq, text=line)


def write_text(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Each network's readable text."""
    return (network.text for network in networks)


def columns_of(text: str) -> tuple[Column, ...]:
    """The network that is certain of each word of a text."""
    return tuple(Column(arcs=((word, 1.0),)) for word in words_of(text))


def words_of(text: str, token: re.Pattern[str] = TEXT_TOKEN) -> list[str]:
    """Split a text at white space, within the limits of a network. A sound label stays whole."""
    if SURROGATE.search(text):
        raise InputError("a text with half of a surrogate pair; cut it between whole characters")
    words = [found[0] for found in islice(token.finditer(text), MAX_COLUMNS + 1)]
    if len(words) > MAX_COLUMNS:
        raise InputError(f"a text of over {MAX_COLUMNS:,} words; split it into segments")
    if any(len(word) > MAX_WORD_LENGTH for word in words):
        raise InputError(f"a word of over {MAX_WORD_LENGTH:,} characters; put spaces between words")
    return words


def read_json(path: Path, lines: Iterable[str]) -> Iterator[NetworkRequest]:
    """Messages as on `asr.networks`. Blank lines are skipped."""
    for place, line in numbered(lines):
        with located(path, place):
            request = validate(NetworkRequest, fields_in(line))
        yield request


def fields_in(line: str) -> dict[str, Any]:
    if not (line.lstrip().startswith("{") and line.rstrip().endswith("}")):
        raise InputError("not a whole JSON object; write one message a line")
    return unpack(line.encode())


def write_json(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Messages as on `translation.networks`."""
    return (encode(network, "json").decode() for network in networks)


def write_table(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Each network's text, its rows, and a blank line."""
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
