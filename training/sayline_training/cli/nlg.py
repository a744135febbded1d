"""`sayline-train nlg`."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.extras import needing

if TYPE_CHECKING:
    from sayline_training.nlg.corpus import Row

_ROWS_SHOWN = 10


class RecipeName(StrEnum):
    DEFAULT = "default"
    PAPER = "2015"


def nlg(
    corpus: Annotated[
        Path, typer.Argument(help="Acts and texts: CSV, TSV, JSON Lines, or an RNNLG folder.")
    ],
    out: Annotated[Path, typer.Option(help="The model folder to write. It names the domain.")],
    report: Annotated[
        Path | None, typer.Option(help="A text file in which to list all the rows left out.")
    ] = None,
    credit: Annotated[str, typer.Option(help="Whom to thank for the data, and its licence.")] = "",
    recipe: Annotated[
        RecipeName, typer.Option(help="An LSTM and beam search, or the 2015 paper's method.")
    ] = RecipeName.DEFAULT,
    glove: Annotated[Path | None, typer.Option(help="Start from these word vectors.")] = None,
    brevity: Annotated[
        float | None,
        typer.Option(min=0, help="How much to prefer longer wordings.", show_default="by recipe"),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Seeds the weights and the batches.")] = 1,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Passes over the corpus.", show_default="by recipe")
    ] = None,
) -> None:
    """Train a generator on dialogue acts and their texts."""
    with needing("training"):
        from sayline_schemas.manifest import TrainingData, prepare_folder
        from sayline_training.nlg.corpus import read_corpus
        from sayline_training.nlg.recipe import RECIPES
        from sayline_training.nlg.train import study, train

    rows = read_corpus(corpus)
    studied = study(rows)
    prepare_folder(out)
    _report(studied.left_out, len(rows.training) + len(rows.validation), report)
    settings = RECIPES[recipe].adjusted(seed, epochs, brevity)
    data = TrainingData(sources=(corpus.resolve().name,), credit=credit)
    print(train(studied, out, settings, data, glove).id)


def _report(left_out: Sequence[tuple["Row", list[str]]], total: int, report: Path | None) -> None:
    lines = [f"{row.place}: {'; '.join(faults)}: {row.text!r}\n" for row, faults in left_out]
    if report:
        report.write_text("".join(lines), encoding="utf-8")
    if lines:
        sys.stderr.write(
            f"Left out {len(lines)} of {total} rows, whose text may not say the act:\n"
        )
        sys.stderr.writelines(f"  {line}" for line in lines[:_ROWS_SHOWN])
    if len(lines) > _ROWS_SHOWN:
        sys.stderr.write(f"  ... all are in {report}\n" if report else "  ... --report lists all\n")
