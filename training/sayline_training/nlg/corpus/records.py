"""Corpora in JSON: a list of records, or one record a line.

A record is RNNLG's `[act, text, ...]`, an object with `act` and `text`, or a DSTC2 call.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel, field_validator

from sayline.files import name_of
from sayline.formats.places import located
from sayline.json_values import json_values
from sayline_schemas.errors import InputError
from sayline_schemas.turns import Turn
from sayline_training.nlg.corpus.dstc2 import system_turns
from sayline_training.nlg.corpus.rows import Row

_COMMENT = re.compile(r"^#.*", re.MULTILINE)
_OUTER_LIST = re.compile(r"\A(\s*)\[(\s*(?:[\[{].*[\]}],?\s*)?)\]\s*\Z", re.DOTALL)


class _Pair(BaseModel):
    act: Turn
    text: str

    @field_validator("text")
    @classmethod
    def _says_something(cls, text: str) -> str:
        if not text.strip():
            raise ValueError("it is empty; fill it in or delete the row")
        return text


def read_records(path: Path, content: str, text_column: int = 1) -> Iterator[Row]:
    """`text_column` picks among a list's texts: RNNLG has a person's, then a handcrafted one."""
    content = _OUTER_LIST.sub(r"\1 \2", _COMMENT.sub("", content))
    for line, record in json_values(path, content, "mend it there or just before"):
        with located(path, f"line {line}"):
            pairs = _pairs(record, text_column)
        for number, pair in enumerate(pairs, 1):
            turn = f", turn {number}" if len(pairs) > 1 else ""
            yield Row(pair.act, pair.text, f"{name_of(path)}, line {line}{turn}")


def _pairs(record: object, text_column: int) -> list[_Pair]:
    match record:
        case {"act": _, "text": _}:
            return [_Pair.model_validate(record)]
        case list() if len(record) > text_column:
            return [_Pair(act=record[0], text=record[text_column])]
        case {"log": log} | ({"turns": _} as log):
            return [_Pair(act=acts, text=text) for acts, text in system_turns(log)]
    raise InputError('no act and text here; write {"act": "bye()", "text": "Goodbye."}')
