"""Other tools' formats. A new one is a module here and a line in the table."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from sayline.formats.dstc2 import read_dstc2
from sayline.formats.json_lines import read_json, write_json
from sayline.formats.requests import network_of
from sayline.formats.text import read_text, write_text
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork

__all__ = ["FORMATS", "network_of", "read", "write"]


@dataclass(frozen=True, slots=True)
class Format:
    """A reader takes a path, and a writer networks. Both take the `options` as keywords."""

    reader: Callable[..., Iterator[NetworkRequest]] | None = None
    writer: Callable[..., Iterator[str]] | None = None
    options: tuple[str, ...] = ()


FORMATS = {
    "text": Format(read_text, write_text),
    "json": Format(read_json, write_json),
    "dstc2": Format(read_dstc2),
}


def read(file: Path | str, name: str, *, words: Path | None = None) -> Iterator[NetworkRequest]:
    """Yield a file's segments as they are read. `-` is standard input; `words` is Kaldi's table."""
    readers = {known: each.reader for known, each in FORMATS.items() if each.reader}
    if name not in readers:
        raise InputError(f"--from {name}: no such format; give one of {', '.join(readers)}")
    return readers[name](Path(file), **_given(name, words=words))


def write(
    networks: Iterable[PunctuatedNetwork], name: str, *, k: int | None = None
) -> Iterator[str]:
    """Yield lines without their ends as the networks come. `k` is the number of `paths`."""
    writers = {known: each.writer for known, each in FORMATS.items() if each.writer}
    if name not in writers:
        raise InputError(f"--to {name}: no such format; give one of {', '.join(writers)}")
    return writers[name](networks, **_given(name, k=k))


def _given(name: str, **options: object) -> dict[str, object]:
    given = {option: value for option, value in options.items() if value is not None}
    for option in given:
        if option not in FORMATS[name].options:
            raise InputError(f"--{option}: the {name} format has no use for it; leave it out")
    return given
