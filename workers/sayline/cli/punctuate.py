"""`sayline punctuate`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, TypeVar

import typer

from sayline.cli.settings import Hypotheses, Lookahead, MaxWords, MinProbability
from sayline.files import STDIN
from sayline.handlers.settings import HandlerSettings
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
    min_probability: MinProbability = HandlerSettings.min_probability,
    hypotheses: Hypotheses = None,
    stream: Annotated[
        bool, typer.Option("--stream", help="Read continuous speech, and write a sentence a line.")
    ] = False,
    lookahead: Lookahead = HandlerSettings.lookahead,
    max_words: MaxWords = HandlerSettings.max_words,
) -> None:
    """Punctuate text or confusion networks: one segment a line, or a stream."""
    from sayline.formats import READERS, WRITERS
    from sayline.handlers.in_order import answer_in_order
    from sayline.handlers.punctuation import PunctuationHandler

    read, write = _chosen("--from", source, READERS), _chosen("--to", target, WRITERS)
    settings = HandlerSettings(
        (model,), min_probability, hypotheses=hypotheses, lookahead=lookahead, max_words=max_words
    )
    handler = PunctuationHandler.load(settings)
    requests = read(file)
    if stream and source != "json":  # no other format can say where the speech ends
        requests = (request.model_copy(update={"more": True}) for request in requests)
    for line in write(answer_in_order(handler, requests, file, stream)):
        print(line, flush=True)


def _chosen(option: str, name: str, formats: Mapping[str, Format]) -> Format:
    if name not in formats:
        raise InputError(f"{option} {name}: no such format; give one of {', '.join(formats)}")
    return formats[name]
