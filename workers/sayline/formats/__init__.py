"""Other tools' formats. A new one is a module here and a line in a table."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from sayline.formats.dstc2 import read_dstc2
from sayline.formats.json_lines import read_json, write_json
from sayline.formats.text import read_text, write_text
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork

Reader = Callable[[Path], Iterator[NetworkRequest]]
"""Yields a file's segments as it reads them. `-` is standard input."""

Writer = Callable[[Iterable[PunctuatedNetwork]], Iterator[str]]
"""Yields the lines of the output, without their ends, as the networks come."""

READERS: dict[str, Reader] = {"text": read_text, "json": read_json, "dstc2": read_dstc2}
WRITERS: dict[str, Writer] = {"text": write_text, "json": write_json}
