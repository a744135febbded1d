"""Corpora in CSV or TSV, as spreadsheets save them and people type them."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from sayline.files import name_of
from sayline.formats.places import located
from sayline_schemas.errors import InputError
from sayline_schemas.turns import read_turn
from sayline_training.nlg.corpus.rows import Row

_DELIMITERS = "\t;,"  # the one least likely to be part of a cell first
_ACT_NAMES = re.compile(r"((dialog|dialogue|system)?act|mr|da|meaningrepresentation)s?")
_TEXT_NAMES = re.compile(r"(system)?(text|ref|reference|sentence|utterance|response)s?")
_NAME_THE_COLUMNS = "put a header above the rows that names one column act and one text"


@dataclass(frozen=True)
class _Layout:
    """How lines are cut into cells, and which two of them matter."""

    delimiter: str
    width: int
    act: int
    text: int


def read_table(path: Path, content: str) -> Iterator[Row]:
    """Titles, empty rows, other columns and the header, wherever it recurs, are passed over."""
    lines = content.split("\n")
    start, layout = _find_layout(path, lines)
    reader = csv.reader(
        (line + "\n" for line in lines[start:]),
        delimiter=layout.delimiter,
        skipinitialspace=True,
        strict=True,  # or a quote left open would swallow the rows after it
    )
    while (number := start + reader.line_num + 1) <= len(lines):
        with located(path, f"line {number}"):
            try:
                cells = [cell.strip() for cell in next(reader)]
            except csv.Error:
                raise InputError(
                    'a quote is out of place; quote the whole cell, and write "" for " inside it'
                ) from None
            if any(cells) and not all(_named_columns(cells)):
                yield _row(cells, layout, f"{name_of(path)}, line {number}")


def _find_layout(path: Path, lines: list[str]) -> tuple[int, _Layout]:
    """Where the table starts: at its header or, if it has none, at its first act."""
    for find_columns in (_named_columns, _evident_columns):
        for index, line in enumerate(lines):
            for delimiter in _DELIMITERS:
                cells = _cells(line, delimiter)
                acts, texts = find_columns(cells)
                if acts and texts:
                    with located(path, f"line {index + 1}"):
                        act, text = _only(acts, "act"), _only(texts, "text")
                    headed = find_columns is _named_columns
                    start = index if headed else _first_row(lines[:index], delimiter)
                    return start, _Layout(delimiter, len(cells), act, text)
    raise InputError(f"{name_of(path)}: no act with a text beside it; {_NAME_THE_COLUMNS}")


def _first_row(above: list[str], delimiter: str) -> int:
    """With no header, a line that begins like an act is no title, but a row to complain of."""
    for index, line in enumerate(above):
        if any(re.match(r"\??\w+[(\[]", cell) for cell in _cells(line, delimiter)):
            return index
    return len(above)


def _cells(line: str, delimiter: str) -> list[str]:
    head = line[: csv.field_size_limit()]
    return next(csv.reader([head], delimiter=delimiter, skipinitialspace=True))


def _named_columns(cells: list[str]) -> tuple[list[int], list[int]]:
    names = [re.sub(r"[\W_]", "", cell.lower()) for cell in cells]
    return (
        [column for column, name in enumerate(names) if _ACT_NAMES.fullmatch(name)],
        [column for column, name in enumerate(names) if _TEXT_NAMES.fullmatch(name)],
    )


def _evident_columns(cells: list[str]) -> tuple[list[int], list[int]]:
    acts = [column for column, cell in enumerate(cells) if _is_act(cell)]
    worded = [column for column, cell in enumerate(cells) if any(map(str.isalpha, cell))]
    return acts, [column for column in worded if column not in acts]


def _is_act(cell: str) -> bool:
    try:
        return bool(read_turn(cell))
    except InputError:
        return False


def _only(columns: list[int], role: str) -> int:
    if len(columns) > 1:
        raise InputError(
            f"column {columns[0] + 1} or {columns[1] + 1} could be the {role}; {_NAME_THE_COLUMNS}"
        )
    return columns[0]


def _row(cells: list[str], layout: _Layout, place: str) -> Row:
    if len(cells) > layout.width:
        raise InputError(
            f"{len(cells)} cells in a table of {layout.width} columns; "
            f"put double quotes round a cell that holds {layout.delimiter!r}"
        )
    cells = cells + [""] * layout.width
    act, text = cells[layout.act], cells[layout.text]
    if not (act and text):
        raise InputError(f"the {'text' if act else 'act'} is empty; fill it in or delete the row")
    return Row(read_turn(act), text, place)
