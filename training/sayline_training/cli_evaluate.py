"""`sayline-train evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.flags import refuse


def evaluate(
    context: typer.Context,
    model: Annotated[str, typer.Argument(help="A shipped model, a folder, or a file of examples.")],
    corpus: Annotated[
        Path,
        typer.Argument(
            help="For a generator, acts and texts: a file, or a folder with one for each split. "
            "For punctuation, a file of text, turns, timed words or labelled tokens."
        ),
    ],
    split: Annotated[str, typer.Option(help="Which of a folder's files to score.")] = "test",
    lookahead: Annotated[
        int | None,
        typer.Option(min=0, max=100, help="Punctuate as a stream that sees this many words ahead."),
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a model: a generator by BLEU and its faults, a punctuator by the marks it finds."""
    from sayline.models import open_model
    from sayline.nlg.generator import Generator, is_examples
    from sayline.nlg.model import KIND as NLG
    from sayline.punctuation.punctuator import KINDS, Punctuator
    from sayline_training.benchmark.evaluate_evaluate import evaluate as evaluate_nlg
    from sayline_training.punctuation.evaluate import evaluate as evaluate_punctuation

    generates = is_examples(model) or open_model(model, [NLG, *KINDS]).manifest.kind == NLG
    unused = "lookahead" if generates else "split"
    refuse(context, [unused], f"{model} has no use for it; leave it out")
    evaluation = (
        evaluate_nlg(Generator.load(model), corpus, split)
        if generates
        else evaluate_punctuation(Punctuator.load(model), corpus, lookahead)
    )
    print(json.dumps(asdict(evaluation)) if as_json else evaluation)
