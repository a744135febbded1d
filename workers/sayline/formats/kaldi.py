"""The sausages that Kaldi's `lattice-mbr-decode` writes as text."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from sayline.files import name_of
from sayline.formats.cleaning import column_of
from sayline.formats.fields import arcs_of, index
from sayline.formats.places import located, numbered_lines, session_of
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest
from sayline_schemas.networks import EMPTY, MAX_COLUMNS, Column

_SAUSAGE = re.compile(r"\s*+(?P<key>[^\s\[]\S*+)(?P<columns>(?:\s*+\[[^\[\]]*+\])*+)\s*+")
_COLUMN = re.compile(r"\[(.*?)\]")


def read_kaldi(path: Path, words: Path | str | None = None) -> Iterator[NetworkRequest]:
    """One utterance a line: its key, then `[ id posterior ... ]` for each column."""
    if words is None:
        raise InputError(f"{name_of(path)}: Kaldi's words are numbers; give --words words.txt")
    table = {**dict(_word_table(Path(words))), 0: EMPTY}
    for seq, (place, line) in enumerate(numbered_lines(path)):
        with located(path, place):
            if not (sausage := _SAUSAGE.fullmatch(line)):
                raise InputError("cut short or not a sausage; write KEY [ ID POSTERIOR ... ] ...")
            if line.count("[") > MAX_COLUMNS:
                raise InputError(f"over {MAX_COLUMNS:,} columns; split the speech into segments")
            columns = tuple(_column(each, table) for each in _COLUMN.findall(sausage["columns"]))
            request = NetworkRequest(
                session=session_of(path), seq=seq, meta={"name": sausage["key"]}, columns=columns
            )
        yield request


def _word_table(path: Path) -> Iterator[tuple[int, str]]:
    for place, line in numbered_lines(path):
        with located(path, place):
            word, *rest = line.split()
            entry = index(" ".join(rest), "the word's id"), word
        yield entry


def _column(text: str, table: Mapping[int, str]) -> Column:
    arcs = [(index(field, "a word's id"), p) for field, p in arcs_of(text.split())]
    if any(word_id not in table for word_id, _ in arcs):
        raise InputError("an id that the word table lacks; give the words.txt of this decoder")
    return column_of((table[word_id], posterior) for word_id, posterior in arcs)
