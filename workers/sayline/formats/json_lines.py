"""Sayline's own messages in JSON, one a line."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from sayline.files import read_lines
from sayline.formats.places import located
from sayline_schemas.codec import decode, encode
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork


def read_json(path: Path) -> Iterator[NetworkRequest]:
    """Messages as on `asr.networks`. Blank lines are skipped."""
    for number, line in enumerate(read_lines(path), 1):
        if line.strip():
            with located(path, f"line {number}"):
                if not (line.lstrip().startswith("{") and line.rstrip().endswith("}")):
                    raise InputError("not a whole JSON object; write one message a line")
                request = decode(NetworkRequest, line.encode())
            yield request


def write_json(networks: Iterable[PunctuatedNetwork]) -> Iterator[str]:
    """Messages as on `translation.networks`."""
    return (encode(network, "json").decode() for network in networks)
