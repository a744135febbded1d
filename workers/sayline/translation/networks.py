"""Merged networks from a file."""

from collections.abc import Iterator
from pathlib import Path

from sayline.formats import network_of, read
from sayline.formats.json_lines import fields_in
from sayline.formats.places import located, numbered_lines
from sayline.formats.requests import end_of, speaker_of, start_of
from sayline.translation.sources import consensus_text
from sayline_schemas.codec import validate
from sayline_schemas.errors import InputError
from sayline_schemas.messages import NetworkRequest, PunctuatedNetwork


def read_networks(path: Path, name: str, words: Path | None = None) -> Iterator[PunctuatedNetwork]:
    """The final ones. Other formats than `json` are taken to have their marks already."""
    if name == "json":
        return (network for network in _messages(path) if not network.partial)
    return (_merged(request) for request in read(path, name, words=words) if not request.partial)


def _messages(path: Path) -> Iterator[PunctuatedNetwork]:
    for place, line in numbered_lines(path):
        with located(path, place):
            fields = fields_in(line)
            if "column" not in fields:
                raise InputError(
                    "not a merged network; pass it through `sayline punctuate --to json`"
                )
            network = validate(PunctuatedNetwork, fields)
        yield network


def _merged(request: NetworkRequest) -> PunctuatedNetwork:
    columns = network_of(request)
    text = consensus_text(columns) if request.text is None else request.text
    return PunctuatedNetwork(
        session=request.session,
        meta=request.meta,
        seq=request.seq,
        column=0,
        model="",
        text=text,
        columns=columns,
        speaker=speaker_of(columns),
        start=start_of(columns),
        end=end_of(columns),
    )
