"""`sayline-train evaluate`."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer


def evaluate(
    model: Annotated[str, typer.Argument(help="A shipped model's name, or a model folder.")],
    corpus: Annotated[
        Path, typer.Argument(help="A file of acts and texts, or a folder with one for each split.")
    ],
    split: Annotated[str, typer.Option(help="Which of a folder's files to score.")] = "test",
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a model. A generator gets BLEU and slot errors, by the RNNLG benchmark's protocol."""
    from sayline.models import open_model
    from sayline.nlg.model import KIND as NLG
    from sayline_training.nlg.benchmark.evaluate import evaluate as evaluate_nlg

    evaluators = {NLG: evaluate_nlg}
    folder = open_model(model, evaluators)
    evaluation = evaluators[folder.manifest.kind](folder, corpus, split)
    print(json.dumps(asdict(evaluation)) if as_json else evaluation)
