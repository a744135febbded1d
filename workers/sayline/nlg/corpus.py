"""Read a corpus file: acts, each with a text that says it.

A corpus is a table (see `tables.py`) or JSON. JSON is a list of records, or one record a line.
A record is an object with `act` and `text`, RNNLG's `[act, text, ...]`, or a DSTC2 call.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

from pydantic import AliasPath, BaseModel, BeforeValidator, Field, field_validator

from sayline.files import json_values, name_of, read_bytes
from sayline.formats.reading import located
from sayline.nlg.tables import Row, read_delimited, read_workbook, write_table
from sayline_schemas.acts import Act
from sayline_schemas.errors import InputError
from sayline_schemas.turns import Turn, from_dstc2

__all__ = ["Row", "read_rows", "read_templates", "system_turns", "write_table"]

_ZIP_SIGNATURE = b"PK\x03\x04"  # a workbook is a zip archive
_JSON_START = re.compile(r'(?:\s|#.*\n)*(?:\{\s*["}]|\[\s*[\[\]{"])')
_COMMENT = re.compile(r"^#.*", re.MULTILINE)
_OUTER_LIST = re.compile(r"\A(\s*)\[(\s*(?:[\[{].*[\]}],?\s*)?)\]\s*\Z", re.DOTALL)
_JSON_STRING = re.compile(r'(?P<string>"(?:[^"\\]|\\.)*+")(?P<colon>\s*:)?')
_RECORD_FIELDS = frozenset({"act", "text", "log", "turns"})


def read_rows(path: Path, text_column: int = 1) -> list[Row]:
    """Read a corpus file in any of the formats, compressed or not. `-` is standard input.

    `text_column` picks among the texts of a JSON list: RNNLG has a person's text at 1, and a
    handcrafted one at 2. Raises `InputError` for a file with a bad row, or with no rows.
    """
    return _rows(path, read_bytes(path), text_column)


def read_templates(path: Path) -> dict[str, str] | list[Row]:
    """Read the owner's wordings: a JSON object of templates by key, or else a corpus."""
    data = read_bytes(path)
    templates = None if data.startswith(_ZIP_SIGNATURE) else _templates(path, _decode(path, data))
    return _rows(path, data) if templates is None else templates


def _rows(path: Path, data: bytes, text_column: int = 1) -> list[Row]:
    if data.startswith(_ZIP_SIGNATURE):
        rows = list(read_workbook(path, data))
    elif _is_json(path, content := _decode(path, data)):
        rows = list(_read_records(path, content, text_column))
    else:
        rows = list(read_delimited(path, content))
    if not rows:
        raise InputError(f"{name_of(path)}: no rows; give at least one act and its text")
    return rows


def _decode(path: Path, data: bytes) -> str:
    """Decode UTF-8 or UTF-16, or else Windows-1252, in which Excel saves its plain CSV."""
    unicode = json.detect_encoding(data)
    try:
        content = data.decode(unicode)
    except UnicodeDecodeError:
        content = data.decode("cp1252" if unicode == "utf-8" else unicode, errors="replace")
        if "\N{REPLACEMENT CHARACTER}" in content:
            raise _not_text(path, content, "\N{REPLACEMENT CHARACTER}") from None
    if "\0" in content:
        raise _not_text(path, content, "\0")
    return content.replace("\r\n", "\n")


def _not_text(path: Path, content: str, character: str) -> InputError:
    line = content.count("\n", 0, content.index(character)) + 1
    return InputError(
        f"{name_of(path)}, line {line}: not text in UTF-8, UTF-16 or Windows-1252; "
        "save the file as UTF-8 or as .xlsx"
    )


def _is_json(path: Path, content: str) -> bool:
    return bool({".json", ".jsonl"} & set(path.suffixes) or _JSON_START.match(content))


def _templates(path: Path, content: str) -> dict[str, str] | None:
    """Return the templates, or None if the content is not one JSON object of them."""
    try:
        templates = json.loads(content)
    except (ValueError, RecursionError):
        return None  # the corpus reader says what is wrong, and where
    if not isinstance(templates, dict) or _RECORD_FIELDS & templates.keys():
        return None
    first_lines: dict[str, int] = {}
    for line, key in _keys(content):
        with located(path, f"line {line}"):
            if key in first_lines:
                raise InputError(
                    f"the key {key!r} is already on line {first_lines[key]}; keep one of the two"
                )
            if not isinstance(templates.get(key), str):
                raise InputError(f"the template for {key!r} is not text; give one string")
        first_lines[key] = line
    return templates


def _keys(content: str) -> Iterator[tuple[int, str]]:
    """Yield each key in valid JSON, with its line. `json.loads` would hide a repeated one."""
    for number, line in enumerate(content.split("\n"), 1):
        for match in _JSON_STRING.finditer(line):
            if match["colon"]:
                yield number, json.loads(match["string"])


class _Pair(BaseModel):
    act: Turn
    text: str

    @field_validator("text")
    @classmethod
    def _not_empty(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("it is empty; fill it in or delete the row")
        return text


def _read_records(path: Path, content: str, text_column: int) -> Iterator[Row]:
    """Yield the rows of a JSON corpus. A number stays as it was written: 12.50, not 12.5."""
    content = _OUTER_LIST.sub(r"\1 \2", _COMMENT.sub("", content).rstrip())
    for line, record in json_values(path, content, "mend it there or just before", parse_float=str):
        with located(path, f"line {line}"):
            pairs = _pairs(record, text_column)
        for number, pair in enumerate(pairs, 1):
            turn = f", turn {number}" if len(pairs) > 1 else ""
            yield Row(pair.act, pair.text, f"{name_of(path)}, line {line}{turn}")


def _pairs(record: object, text_column: int) -> list[_Pair]:
    match record:
        case {"act": _, "text": _}:
            return [_Pair.model_validate(record)]
        case [act, *_] if len(record) > text_column:
            # RNNLG quotes every value, even the one that means "not known".
            unquoted = act.replace("='none'", "=none") if isinstance(act, str) else act
            return [_Pair(act=unquoted, text=record[text_column])]
        case {"log": log} | ({"turns": _} as log):
            return [_Pair(act=acts, text=text) for acts, text in system_turns(log)]
    raise InputError('no act and text here; write {"act": "bye()", "text": "Goodbye."}')


class _Dstc2Turn(BaseModel):
    acts: Annotated[tuple[Act, ...], BeforeValidator(from_dstc2)] = Field(
        validation_alias=AliasPath("output", "dialog-acts")
    )
    text: str = Field("", validation_alias=AliasPath("output", "transcript"))


class _Dstc2Log(BaseModel):
    turns: list[_Dstc2Turn]


def system_turns(log: object) -> list[tuple[tuple[Act, ...], str]]:
    """Return the acts and the text of each turn in which the system spoke, from a DSTC2 log."""
    turns = _Dstc2Log.model_validate(log).turns
    return [(turn.acts, turn.text) for turn in turns if turn.acts and turn.text]
