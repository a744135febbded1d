"""Read and write tables of acts and texts: CSV, TSV or .xlsx.

Titles, empty rows, other columns and repeated headers are skipped. A row that may have lost a part
of its text is refused, since callers would hear only the rest.
"""

import csv
import io
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

from sayline.files import name_of
from sayline.formats.reading import located
from sayline_schemas.acts import Act
from sayline_schemas.errors import InputError
from sayline_schemas.turns import read_turn

_DELIMITERS = "\t;,"  # the one least likely to be part of a cell first
_NAME_THE_COLUMNS = "put a header above the rows that names one column act and one text"

# Names in a header, in lower case and without spaces or signs.
_ACT_NAME = re.compile(r"((dialog|dialogue|system)?act|mr|da|meaningrepresentation)s?")
_TEXT_NAME = re.compile(r"(system)?(text|ref|reference|sentence|utterance|response|wording)s?")
_NOTE_NAME = re.compile(r"(source|check|note|comment|remark|status|id)s?")
_SECOND_TEXT_NAME = re.compile(
    rf"(other|second)?{_TEXT_NAME.pattern}(\d+|[a-z]{{,2}}|alt.*)"  # text 2, text_de
    r"|(alt|varia|paraphrase|wording).*"
    r"|"  # no name at all
)

_SENTENCE_END = re.compile(r"""[.?!…。\uff1f\uff01؟।]["'”\u2019»)]*\Z""")
_THOUSANDS = re.compile(r"\d,\d{3}\b")

# What a spreadsheet would not keep as it is. Month names vary, so any one word may be one.
_ERROR_VALUE = re.compile(r"#N/A|#[A-Z/0]+[!?]")  # such as #NAME?
_SIGNS_AND_DIGITS = r"[\d\s.,:/%$€£¥+-]*+"
_CONVERTED = re.compile(
    r"[=+\-@'\s].*"  # a formula, or a first character that is dropped
    rf"|true|false|{_ERROR_VALUE.pattern}"
    rf"|(?=.*\d)\(?{_SIGNS_AND_DIGITS}[^\W\d]*+{_SIGNS_AND_DIGITS}([ap]m)?\)?",  # number, date
    re.DOTALL | re.IGNORECASE,
)


@dataclass(frozen=True)
class Row:
    """A turn, a text that says it, and where in the corpus they stand."""

    acts: tuple[Act, ...]
    text: str
    location: str


@dataclass(frozen=True)
class _Layout:
    """Where a table starts, and what its columns hold. Rows and columns count from 0."""

    start: int
    width: int
    act: int
    text: int
    second_texts: tuple[int, ...]
    """The columns whose name, or lack of one, suggests that they may hold texts too."""


def write_table(file: TextIO, header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> None:
    """Write CSV whose strings stay text in a spreadsheet, and are read back as they were.

    A string that would become a formula, a number or a date gets an apostrophe before it, which
    the readers take off. The byte order mark tells Excel that the file is UTF-8.
    """
    file.write("\N{BYTE ORDER MARK}")
    for cells in (header, *rows):
        file.write(",".join(_quote(_protect(cell)) for cell in cells) + "\n")


def _protect(cell: str | int) -> str:
    return f"'{cell}" if isinstance(cell, str) and _CONVERTED.fullmatch(cell) else str(cell)


def _unprotect(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _CONVERTED.fullmatch(cell, 1) else cell


def _quote(cell: str) -> str:
    """Quote for every delimiter, not only the comma: a spreadsheet may split at any of them."""
    return '"' + cell.replace('"', '""') + '"' if re.search(r'[,;\t"\r\n]', cell) else cell


def read_delimited(path: Path, content: str) -> Iterator[Row]:
    """Yield the rows of a table whose cells are separated by commas, semicolons or tabs."""
    lines = io.StringIO(content, newline="").readlines()
    readings = {each: [_split(line, each) for line in lines] for each in _DELIMITERS}
    if not (found := _find_layout(path, readings, "line")):
        raise _no_table(path)
    delimiter, layout = found
    reader = csv.reader(
        lines[layout.start :],
        delimiter=delimiter,
        skipinitialspace=True,
        strict=True,  # or a quote left open would swallow the rows after it
    )
    spaced = f"{delimiter} " in lines[layout.start]
    while (index := layout.start + reader.line_num) < len(lines):
        location = f"line {index + 1}"
        with located(path, location):
            try:
                cells = next(reader)
            except csv.Error:
                raise InputError(
                    'a quote is out of place; quote the whole cell, and write "" for " inside it'
                ) from None
            if not _is_row(cells):
                continue
            if len(cells) > layout.width:
                raise InputError(
                    f"{len(cells)} cells in a table of {layout.width} columns; "
                    f"put double quotes around a cell that holds {delimiter!r}"
                )
            written = "".join(lines[index : layout.start + reader.line_num])
            if _is_cut_short(cells, layout, written, delimiter, spaced):
                raise InputError(
                    f"the text seems to go on after a {delimiter!r}; "
                    "put double quotes around the whole text"
                )
            yield _row(cells, layout, f"{name_of(path)}, {location}")


def _split(line: str, delimiter: str) -> list[str]:
    head = line[: csv.field_size_limit()]
    return next(csv.reader([head], delimiter=delimiter, skipinitialspace=True))


def _is_cut_short(
    cells: list[str], layout: _Layout, written: str, delimiter: str, spaced: bool
) -> bool:
    """Tell whether the cell after the text is really the rest of it, as in `Sorry, no bikes.`

    `written` is the row as it stands in the file. `spaced` says that this table has a space
    after its delimiters, so that such a space proves nothing by itself.
    """
    following = layout.text + 1
    if delimiter == "\t" or following == layout.act or following >= len(cells):
        return False
    text, rest = cells[layout.text], cells[following]
    after = written.partition(text + delimiter)[2]
    if not (text and rest.strip() and after.lstrip(" ").startswith(rest)):
        return False  # one of the two is empty, or quoted
    is_complete = bool(_SENTENCE_END.search(text))
    if after.startswith(" "):
        return not (spaced and is_complete)
    reads_on = _SENTENCE_END.search(rest) or (" " in rest and not rest[0].isupper())
    return not is_complete and bool(reads_on or _THOUSANDS.match(f"{text[-1]},{rest}"))


def read_workbook(path: Path, data: bytes) -> Iterator[Row]:
    """Yield the rows of every visible sheet that has a table of acts and texts."""
    has_table = False
    for title, values in _sheets(path, data).items():
        table = [["" if value is None else str(value) for value in row] for row in values]
        if not (found := _find_layout(path, {title: table}, f"sheet {title}, row")):
            continue
        has_table, layout = True, found[1]
        for index in range(layout.start, len(table)):
            if _is_row(table[index]):
                location = f"sheet {title}, row {index + 1}"
                with located(path, location):
                    row = _row(table[index], layout, f"{name_of(path)}, {location}")
                    stored = values[index][layout.text]
                    if not isinstance(stored, str) or _ERROR_VALUE.fullmatch(stored):
                        raise InputError(
                            "the text is stored as a number, a date or an error; "
                            "type it again with an apostrophe before it"
                        )
                yield row
    if not has_table:
        raise _no_table(path)


def _sheets(path: Path, data: bytes) -> dict[str, list[list[object]]]:
    """Return the values in each visible sheet. A formula gives the value that it last had."""
    import openpyxl  # slow to import, and few files need it
    from openpyxl.utils.escape import unescape

    try:
        with warnings.catch_warnings(action="ignore"):  # of styles and charts that it leaves out
            workbook = openpyxl.load_workbook(io.BytesIO(data), data_only=True)
    except Exception:  # openpyxl passes on whatever its zip and XML parsers raise
        raise InputError(
            f"{name_of(path)}: not an .xlsx workbook, or a damaged one; save it as .xlsx or CSV"
        ) from None
    return {
        sheet.title: [
            [unescape(value) if isinstance(value, str) else value for value in row]
            for row in sheet.values
        ]
        for sheet in workbook.worksheets
        if sheet.sheet_state == "visible"
    }


def _no_table(path: Path) -> InputError:
    return InputError(f"{name_of(path)}: no act with a text beside it; {_NAME_THE_COLUMNS}")


def _find_layout(
    path: Path, readings: Mapping[str, list[list[str]]], row_name: str
) -> tuple[str, _Layout] | None:
    """Find a table's header or, if it has none, its first act.

    `readings` holds the ways to cut the same rows into cells. Returns the key of the one that
    fits, with the layout.
    """
    for find_columns in (_named_columns, _evident_columns):
        for index, alternatives in enumerate(zip(*readings.values(), strict=True)):
            for key, cells in zip(readings, alternatives, strict=True):
                acts, texts = find_columns(cells)
                if not (acts and texts):
                    continue
                with located(path, f"{row_name} {index + 1}"):
                    act, text = _only(acts, "act"), _only(texts, "text")
                if find_columns is _named_columns:
                    start, suspects = index, _columns(cells, _SECOND_TEXT_NAME)
                elif any(text in _columns(row, _NOTE_NAME) for row in readings[key][:index]):
                    continue  # the texts are missing, and callers must not hear the notes
                else:
                    start, suspects = _first_row(readings[key][:index]), list(range(len(cells)))
                second_texts = tuple(each for each in suspects if each not in (act, text))
                return key, _Layout(start, len(cells), act, text, second_texts)
    return None


def _named_columns(cells: list[str]) -> tuple[list[int], list[int]]:
    acts = _columns(cells, _ACT_NAME)
    return acts, _columns(cells, _TEXT_NAME) if acts else []


def _columns(header: list[str], name: re.Pattern[str]) -> list[int]:
    names = (re.sub(r"[\W_]+", "", cell.lower()) for cell in header)
    return [column for column, each in enumerate(names) if name.fullmatch(each)]


def _evident_columns(cells: list[str]) -> tuple[list[int], list[int]]:
    """Return the columns that hold an act, and the others that hold words."""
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


def _first_row(above: list[list[str]]) -> int:
    """Return where a table with no header starts: at the first line that begins like an act.

    Such a line may be a broken row. It must be reported, and not skipped as a title.
    """
    for index, cells in enumerate(above):
        if any(re.match(r"\??\w+[(\[]", cell) for cell in cells):
            return index
    return len(above)


def _is_row(cells: list[str]) -> bool:
    """Tell a row of the corpus from an empty row and from the header."""
    return any(map(str.strip, cells)) and not all(_named_columns(cells))


def _row(cells: list[str], layout: _Layout, location: str) -> Row:
    cells = [_unprotect(cell.strip()) for cell in cells] + [""] * layout.width
    act, text = cells[layout.act], cells[layout.text]
    if not (act and text):
        raise InputError(f"the {'text' if act else 'act'} is empty; fill it in or delete the row")
    for column in layout.second_texts:
        if sum(map(str.isalpha, cells[column])) > 1:  # more than a label such as B or 2
            raise InputError(
                f"column {column + 1} holds a second text; give each text a row of its own, "
                "or name that column notes in the header"
            )
    return Row(read_turn(act), text, location)
