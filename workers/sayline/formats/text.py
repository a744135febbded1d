"""Plain text, one segment a line."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sayline.files import SURROGATE, name_of, read_lines
from sayline.formats.places import session_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork
from sayline_schemas.networks import MAX_COLUMNS, MAX_WORD_LENGTH, Column

_JSON = re.compile(r'[\s\[]*+\{\s*+(?:"|$)')


def read_text(path: Path) -> Iterator[NetworkRequest]:
    """The file is one session, under its own name. A blank line keeps its place."""
    session = session_of(path)
    for seq, line in enumerate(read_lines(path)):
        if not seq and _JSON.match(line):
            raise InputError(
                f"{name_of(path)}, line 1: JSON, not text; give --from json, or its recogniser"
            )
        yield NetworkRequest(session=session, seq=seq, text=line)


def write_text(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Each network's readable text."""
    return (network.text for network in networks)


def columns_of(text: str) -> tuple[Column, ...]:
    """The network that is certain of each word of a text."""
    return tuple(Column(arcs=((word, 1.0),)) for word in words_of(text))


def words_of(text: str) -> list[str]:
    """Split a text at white space, within the limits of a network."""
    if SURROGATE.search(text):
        raise InputError("a text with half of a surrogate pair; cut it between whole characters")
    words = text.split(maxsplit=MAX_COLUMNS)
    if len(words) > MAX_COLUMNS:
        raise InputError(f"a text of over {MAX_COLUMNS:,} words; split it into segments")
    if any(len(word) > MAX_WORD_LENGTH for word in words):
        raise InputError(f"a word of over {MAX_WORD_LENGTH:,} characters; put spaces between words")
    return words
