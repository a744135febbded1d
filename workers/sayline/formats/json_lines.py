"""Sayline's own messages in JSON, one a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sayline.formats.places import located, numbered_lines
from sayline_schemas.codec import encode, unpack, validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork


def read_json(path: Path) -> Iterator[NetworkRequest]:
    """Messages as on `asr.networks`. Blank lines are skipped."""
    for place, line in numbered_lines(path):
        with located(path, place):
            request = validate(NetworkRequest, fields_in(line))
        yield request


def fields_in(line: str) -> dict[str, Any]:
    if not (line.lstrip().startswith("{") and line.rstrip().endswith("}")):
        raise InputError("not a whole JSON object; write one message a line")
    return unpack(line.encode())


def write_json(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Messages as on `translation.networks`."""
    return (encode(network, "json").decode() for network in networks)
