"""`sayline generate`."""

import json
from collections.abc import Iterator
from typing import Annotated

import typer

from sayline.files import STDIN, read_lines
from sayline_schemas.errors import InputError


def generate(
    acts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ACT]...", help="With none, one act a line from standard input."),
    ] = None,
    model: Annotated[
        str, typer.Option(help="A shipped model's name, or a model folder.")
    ] = "restaurant",
    top: Annotated[int, typer.Option(min=1, help="List up to this many wordings.")] = 1,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object for each act.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Use the corpus's own token form.")] = False,
) -> None:
    """Turn dialogue acts, such as "inform(name='Blue Door';food=thai)", into sentences."""
    from sayline.nlg.generator import Generator

    generator = Generator.load(model)
    for place, act in _acts(acts):
        try:
            utterances = generator.alternatives(act)[:top]
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        texts = [utterance.raw if raw else utterance.text for utterance in utterances]
        if as_json:
            record = {"act": act, "texts": texts, "source": utterances[0].source}
            texts = [json.dumps(record, ensure_ascii=False)]
        print(*texts, sep="\n", flush=True)


def _acts(arguments: list[str] | None) -> Iterator[tuple[str, str]]:
    """Each act, and its place for an error to name."""
    if arguments:
        return ((f"act {number}", act) for number, act in enumerate(arguments, 1))
    lines = enumerate(read_lines(STDIN), 1)
    return ((f"standard input, line {number}", line) for number, line in lines if line.strip())
