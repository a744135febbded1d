"""`sayline generate` and `sayline wordings`."""

import io
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.cli.options import refuse_to_overwrite
from sayline.files import STDIN, read_lines
from sayline_schemas.errors import InputError

if TYPE_CHECKING:
    from sayline.nlg.generator import Explanation, Utterance
    from sayline_schemas.acts import Act

Acts = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ACT]...", help="With none, one act a line from standard input."),
]
Model = Annotated[
    str, typer.Option(help="A file of examples, a model folder, a shipped model's name, or plain.")
]
Templates = Annotated[
    Path | None, typer.Option(help="A file of your own wordings, which win over the model's.")
]

_ORIGINS = {
    "owner": "your own wording, from --templates",
    "examples": "a row of the model's examples",
    "plain": "a plain sentence, since no example or candidate says it",
}


def generate(
    acts: Acts = None,
    model: Model = "restaurant",
    top: Annotated[
        int, typer.Option(min=1, help="List the wordings that could be said, up to this many.")
    ] = 1,
    templates: Templates = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Show each candidate's costs and checks.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="One JSON object for each act.")] = False,
    raw: Annotated[bool, typer.Option("--raw", help="Use the corpus's own token form.")] = False,
) -> None:
    """Turn dialogue acts, such as "inform(name='Blue Door';food=thai)", into sentences."""
    from sayline.nlg.generator import Generator

    generator = Generator.load(model, templates=templates)
    for written, turn in _turns(acts):
        utterances = generator.alternatives(turn)[:top]
        texts = [utterance.raw if raw else utterance.text for utterance in utterances]
        explanations = generator.explain(turn) if explain else []
        if as_json:
            record = {"act": written, "texts": texts, **_described(utterances)}
            if explain:
                record["explanation"] = list(map(asdict, explanations))
            print(json.dumps(record, ensure_ascii=False), flush=True)
        else:
            lines = (line for explanation in explanations for line in _explain(explanation))
            print(*texts, *lines, sep="\n", flush=True)


def wordings(
    acts: Acts = None,
    model: Model = "restaurant",
    templates: Templates = None,
    recording: Annotated[
        Path | None, typer.Option(help="Take the acts from this recording.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(help="The CSV file to write.", show_default="standard output")
    ] = None,
) -> None:
    """List every wording that callers could hear, to edit and give back as --templates."""
    from sayline.nlg.corpus import write_table
    from sayline.nlg.generator import Generator
    from sayline.nlg.wordings import HEADER, list_wordings

    refuse_to_overwrite([Path(model), *filter(None, [templates, recording])], [out])
    generator = Generator.load(model, templates=templates)
    turns = [turn for _, turn in _turns(acts)] if acts or not recording else []
    turns += _recorded_turns(recording, generator.domain) if recording else []
    listed = list_wordings(generator, turns)
    table = io.StringIO()
    write_table(table, HEADER, [wording.cells() for wording in listed])
    if out:
        out.write_text(table.getvalue(), encoding="utf-8")
    else:
        print(table.getvalue(), end="")
    plain = sum("plain" in wording.origins for wording in listed)
    print(f"Turns: {len(turns)}. Wordings: {len(listed)}. Plain: {plain}.", file=sys.stderr)


def _described(utterances: list["Utterance"]) -> dict[str, object]:
    return {
        "source": utterances[0].source,
        "speech": [utterance.speech for utterance in utterances],
        "ssml": [utterance.ssml for utterance in utterances],
        "spans": [[span._asdict() for span in utterance.spans] for utterance in utterances],
    }


def _explain(explanation: "Explanation") -> Iterator[str]:
    yield f"\n{explanation.act}"
    if explanation.unseen:
        yield f"  a plain sentence, since training has not seen {explanation.unseen}"
    elif explanation.origin in _ORIGINS:
        yield f"  {_ORIGINS[explanation.origin]}"
    for verdict in explanation.verdicts:
        costs = "  ".join(f"{name} {cost:.3g}" for name, cost in verdict.costs.items())
        yield f"  {'fails ' if verdict.faults else 'passes'}  {' '.join(verdict.words)}"
        yield f"          total {verdict.total:.2f}  {costs}"
        yield from (f"          {fault}" for fault in verdict.faults)


def _turns(arguments: list[str] | None) -> Iterator[tuple[str, tuple["Act", ...]]]:
    """Yield each turn, as written and as parsed, from the arguments or standard input."""
    from sayline_schemas.turns import read_turn

    location = "act" if arguments else "standard input, line"
    for number, written in enumerate(arguments or read_lines(STDIN), 1):
        try:
            if arguments or written.strip():
                yield written, read_turn(written)
        except InputError as error:
            raise InputError(f"{location} {number}: {error}") from None


def _recorded_turns(recording: Path, domain: str) -> list[tuple["Act", ...]]:
    """Return the recorded turns for this domain, without the requests that are invalid."""
    from sayline.replay.recording import read_recording
    from sayline.worker.handlers import KINDS
    from sayline_schemas.codec import decode
    from sayline_schemas.messages import ActRequest

    requests = []
    for entry in read_recording(recording):
        if entry.record.topic == KINDS["nlg"].input_topic:
            with suppress(InputError):
                requests.append(decode(ActRequest, entry.record.value))
    turns = [request.act for request in requests if request.domain in (None, domain)]
    others = ", ".join(sorted({r.domain for r in requests if r.domain} - {domain}))
    if not turns:
        advice = f"; give the --model for one of its domains: {others}" if others else ""
        raise InputError(f"{recording}: it has no dialogue act for {domain}{advice}")
    if others:
        print(f"Left out the turns for other domains: {others}.", file=sys.stderr)
    return turns
