"""Reading acts and their texts."""

import json
from dataclasses import dataclass
from pathlib import Path

from sayline.files import read_lines
from sayline_schemas.acts import Act, parse_acts
from sayline_schemas.errors import InputError


@dataclass(frozen=True)
class Row:
    """A turn, a text that says it, and where in the corpus they stand."""

    acts: tuple[Act, ...]
    text: str
    place: str


def read_rnnlg(path: Path) -> list[Row]:
    """Read `#` comment lines, then a JSON list of `[act, text, ...]`."""
    body = "\n".join("" if line.startswith("#") else line for line in read_lines(path))
    try:
        pairs = [(act, text) for act, text, *_ in json.loads(body)]
    except json.JSONDecodeError as error:
        raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from None
    except (TypeError, ValueError):
        raise InputError(f"{path}: not a list of [act, text] rows") from None
    return [_row(act, text, f"{path}, row {n}") for n, (act, text) in enumerate(pairs, 1)]


def _row(act: object, text: object, place: str) -> Row:
    if not (isinstance(act, str) and isinstance(text, str)):
        raise InputError(f"{place}: the act and the text must be strings")
    try:
        return Row(parse_acts(act), text, place)
    except InputError as error:
        raise InputError(f"{place}: {error}") from None
