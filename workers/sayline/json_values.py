"""JSON values one after another, each with its line, which `json.loads` would not tell."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path

from sayline.files import name_of
from sayline_schemas.errors import InputError

_GAP = re.compile(r"[\s,]*")


def json_values(
    path: Path,
    text: str,
    remedy: str,
    first_line: int = 1,
    *,
    parse_float: Callable[[str], object] = float,
) -> Iterator[tuple[int, object]]:
    """Yield each value in a part of a file. White space or commas may stand between them."""
    decoder = json.JSONDecoder(parse_float=parse_float)
    line, start, end = first_line, 0, 0
    while (gap := _GAP.match(text, end)) and gap.end() < len(text):
        line, start = line + text.count("\n", start, gap.end()), gap.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{name_of(path)}, line {first_line + error.lineno - 1}: not valid JSON at column "
                f"{error.colno} ({error.msg}); {remedy}"
            ) from None
        except (ValueError, RecursionError):
            raise InputError(
                f"{name_of(path)}, line {line}: JSON nested too deeply, or a number too long"
            ) from None
        yield line, value
