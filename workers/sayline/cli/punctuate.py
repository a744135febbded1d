"""`sayline punctuate`."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from sayline.files import STDIN
from sayline_schemas.errors import InputError

Format = TypeVar("Format")


def punctuate(
    file: Annotated[
        Path, typer.Argument(help="The input, compressed or not.", show_default="standard input")
    ] = STDIN,
    model: Annotated[
        str, typer.Option(help="A shipped model's name, a model folder or an ARPA file.")
    ] = "english",
    source: Annotated[
        str, typer.Option("--from", help="The input's format: text, json or dstc2.")
    ] = "text",
    target: Annotated[
        str, typer.Option("--to", help="The output's format: text or json.")
    ] = "text",
    min_probability: Annotated[
        float, typer.Option(help="Marks under this are folded into the empty word.")
    ] = 0.01,
) -> None:
    """Punctuate text or confusion networks, one segment a line."""
    from sayline.formats import READERS, WRITERS
    from sayline.formats.places import located
    from sayline.handlers.punctuation import PunctuationHandler
    from sayline.punctuation.punctuator import Punctuator
    from sayline_schemas.messages import PunctuatedNetwork

    read, write = _chosen("--from", source, READERS), _chosen("--to", target, WRITERS)
    handler = PunctuationHandler(Punctuator.load(model, min_probability))

    def answers() -> Iterator[PunctuatedNetwork]:
        for number, request in enumerate(read(file), 1):  # singly: a live pipe must not wait
            with located(file, f"segment {number}"):
                yield from handler.answer([request])

    for line in write(answers()):
        print(line, flush=True)


def _chosen(option: str, name: str, formats: Mapping[str, Format]) -> Format:
    if name not in formats:
        raise InputError(f"{option} {name}: no such format; give one of {', '.join(formats)}")
    return formats[name]
