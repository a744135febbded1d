"""`sayline translate`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.settings import K, WordTable
from sayline.files import STDIN
from sayline.handlers.settings import HandlerSettings


class Output(StrEnum):
    TEXT = "text"
    JSON = "json"


def translate(
    model: Annotated[str, typer.Option(help="A folder that `sayline-train translation` made.")],
    file: Annotated[
        Path, typer.Argument(help="The input, compressed or not.", show_default="standard input")
    ] = STDIN,
    source: Annotated[
        str,
        typer.Option(
            "--from", help="json for merged networks, or any format that punctuate reads."
        ),
    ] = "text",
    target: Annotated[Output, typer.Option("--to", help="The output's format.")] = Output.TEXT,
    words: WordTable = None,
    k: K = HandlerSettings.k,
) -> None:
    """Translate merged networks, or punctuated text: one segment a line."""
    from sayline.formats.places import located
    from sayline.handlers.translation import TranslationHandler
    from sayline.translation.networks import read_networks
    from sayline_schemas.codec import encode

    networks = read_networks(file, source, words)
    handler = TranslationHandler.load(HandlerSettings((model,), k=k))
    for number, network in enumerate(networks, 1):
        with located(file, f"segment {number}"):
            answer = handler.translate(network)
        print(encode(answer, "json").decode() if target == "json" else answer.text, flush=True)
