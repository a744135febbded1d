"""JSON as recognisers' clients save it: one document, a list of them, or one after another."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from sayline.files import name_of
from sayline.json_values import json_values
from sayline_schemas.errors import InputError

MAX_DOCUMENT_LENGTH = 100_000_000

_REMEDY = "check --from, and that the file is not cut short"
_NO_DECIMAL_COMMAS = "its numbers have decimal commas, so run the recogniser with LC_NUMERIC=C"
_DECIMAL_COMMA = re.compile(r'" ?: ?\d+,\d')
_ALL_BUT_BRACKETS = re.compile(r'(?:[^"\[\]{}]++|"(?:[^"\\]++|\\.)*+"?)++')


def read_documents(path: Path, lines: Iterable[str]) -> Iterator[tuple[str, object]]:
    """Yield each document with its place, as soon as its last line has come."""
    for first_line, text in _balanced_runs(path, lines):
        remedy = _NO_DECIMAL_COMMAS if _DECIMAL_COMMA.search(text) else _REMEDY
        for line, value in json_values(path, text, remedy, first_line):
            if isinstance(value, list):
                yield from ((f"line {line}, item {n}", each) for n, each in enumerate(value, 1))
            else:
                yield f"line {line}", value


def _balanced_runs(path: Path, lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Runs of lines that close every bracket they open, so that no line is parsed twice."""
    run: list[str] = []
    first_line, depth, length = 1, 0, 0
    for number, line in enumerate(lines, 1):
        run.append(line)
        length += len(line) + 1
        if length > MAX_DOCUMENT_LENGTH:
            raise InputError(
                f"{name_of(path)}, line {first_line}: a document of over "
                f"{MAX_DOCUMENT_LENGTH:,} characters; split the recording"
            )
        signs = _ALL_BUT_BRACKETS.sub("", line)
        depth += sum(map(signs.count, "[{")) - sum(map(signs.count, "]}"))
        if depth <= 0:
            yield first_line, "\n".join(run)
            run, first_line, depth, length = [], number + 1, 0, 0
    yield first_line, "\n".join(run)
