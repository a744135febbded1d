"""`sayline-train nlg` and `sayline-train upgrade`."""

import sys
from collections.abc import Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sayline.extras import needing

if TYPE_CHECKING:
    from sayline_training.nlg.delexicalise import Example


class RecipeName(StrEnum):
    DEFAULT = "default"
    PAPER = "2015"


def nlg(
    corpus: Annotated[
        Path, typer.Argument(help="Acts and texts: CSV, .xlsx, JSON Lines, or an RNNLG folder.")
    ],
    out: Annotated[Path, typer.Option(help="The model folder to write. It names the domain.")],
    report: Annotated[
        Path | None, typer.Option(help="A text file in which to list the rows left out, and why.")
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
    from sayline.nlg.generator import Generator
    from sayline_schemas.manifest import TrainingData, prepare_folder
    from sayline_training.nlg.corpus import read_corpus
    from sayline_training.nlg.recipe import RECIPES
    from sayline_training.nlg.study import study
    from sayline_training.nlg.summary import format_summary, summarise
    from sayline_training.nlg.train import FILES, MOST_EXAMPLES, keep_examples, train
    from sayline_training.nlg.upgrade import owners_bans

    read = read_corpus(corpus)
    data = TrainingData(sources=(corpus.resolve().name,), credit=credit)
    if len(rows := [*read.training, *read.validation]) <= MOST_EXAMPLES:
        folder = keep_examples(rows, out, data)
        _write_report([], report)
        _tell(f"The model serves all {len(rows)} rows as they stand; networks need more to learn.")
    else:
        studied = study(read, owners_bans(out))
        prepare_folder(out, FILES)
        _write_report(studied.left_out, report)
        with needing("training"):
            folder = train(
                studied, out, RECIPES[recipe].adjusted(seed, epochs, brevity), data, glove
            )
        _tell(*format_summary(summarise(studied, Generator.load(out.resolve()))))
        if studied.left_out:
            where = f"{report} says" if report else "--report says"
            _tell(f"Left out {len(studied.left_out)} of {len(rows)} rows; {where} why.")
    print(folder.id)


def upgrade(
    folder: Annotated[Path, typer.Argument(help="A model folder that an earlier Sayline wrote.")],
) -> None:
    """Rewrite a generator's folder in the present format, with its bans, labels and templates."""
    from sayline_training.nlg.upgrade import upgrade as upgrade_folder

    print(upgrade_folder(folder).id)


def _write_report(left_out: Sequence[tuple["Example", list[str]]], report: Path | None) -> None:
    if report:
        lines = (f"{e.row.place}: {'; '.join(faults)}: {e.row.text!r}\n" for e, faults in left_out)
        report.write_text("".join(lines), encoding="utf-8")


def _tell(*lines: str) -> None:
    print(*lines, sep="\n", file=sys.stderr)
