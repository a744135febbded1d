"""`sayline generate`."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.files import STDIN, read_lines
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.nlg.generator import Explanation


def generate(
    acts: Annotated[
        list[str] | None,
        typer.Argument(metavar="[ACT]...", help="With none, one act a line from standard input."),
    ] = None,
    model: Annotated[
        str, typer.Option(help="A shipped model's name, or a model folder.")
    ] = "restaurant",
    top: Annotated[
        int, typer.Option(min=1, help="List the wordings that could be said, up to this many.")
    ] = 1,
    templates: Annotated[
        Path | None, typer.Option(help="A JSON file of your own template wordings.")
    ] = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each candidate's costs and checks.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object for each act.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Use the corpus's own token form.")] = False,
) -> None:
    """Turn dialogue acts, such as "inform(name='Blue Door';food=thai)", into sentences."""
    from sayline.nlg.generator import Generator

    generator = Generator.load(model, templates=templates)
    for place, act in _acts(acts):
        try:
            utterances = generator.alternatives(act)[:top]
        except InputError as error:
            raise InputError(f"{place}: {error}") from None
        texts = [utterance.raw if raw else utterance.text for utterance in utterances]
        explanations = generator.explain(act) if explain else []
        if as_json:
            record: dict[str, object] = {"act": act, "texts": texts, "source": utterances[0].source}
            if explain:
                record["explanation"] = list(map(asdict, explanations))
            print(json.dumps(record, ensure_ascii=False), flush=True)
        else:
            lines = (line for explanation in explanations for line in _explain(explanation))
            print(*texts, *lines, sep="\n", flush=True)


def _explain(explanation: "Explanation") -> Iterator[str]:
    yield f"\n{explanation.act}"
    if explanation.unseen:
        yield f"  a template, since training has not seen {explanation.unseen}"
    elif not explanation.verdicts:
        yield "  a template, since the search found no wording"
    for verdict in explanation.verdicts:
        costs = "  ".join(f"{name} {cost:.3g}" for name, cost in verdict.costs.items())
        yield f"  {'fails ' if verdict.faults else 'passes'}  {' '.join(verdict.words)}"
        yield f"          total {verdict.total:.2f}  {costs}"
        yield from (f"          {fault}" for fault in verdict.faults)


def _acts(arguments: list[str] | None) -> Iterator[tuple[str, str]]:
    """Each act, and its place for an error to name."""
    if arguments:
        return ((f"act {number}", act) for number, act in enumerate(arguments, 1))
    lines = enumerate(read_lines(STDIN), 1)
    return ((f"standard input, line {number}", line) for number, line in lines if line.strip())
