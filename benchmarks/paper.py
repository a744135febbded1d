"""The comparison and the ablations of Wen et al. 2015, as tables and plots."""

import os
from pathlib import Path
from typing import Annotated

import typer

from reproduction.report import draw, markdown
from reproduction.trials import run_experiments
from sayline.cli.running import run

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def paper(
    corpus: Annotated[
        Path, typer.Argument(exists=True, file_okay=False, help="An RNNLG folder: restaurant.")
    ],
    out: Annotated[Path, typer.Option(help="The folder for paper.md and paper.png.")],
    seeds: Annotated[int, typer.Option(min=1, help="Runs of each system to average.")] = 3,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Trainings at a time.", show_default="one a core")
    ] = None,
    epochs: Annotated[
        int | None, typer.Option(min=1, help="Passes over the corpus.", show_default="by recipe")
    ] = None,
) -> None:
    out.mkdir(parents=True, exist_ok=True)
    os.environ["OMP_NUM_THREADS"] = "1"  # the pool's processes inherit it, for NumPy and PyTorch
    results = run_experiments(corpus, seeds, jobs, epochs)
    caption = f"The {corpus.resolve().name} test split. Seeds: {seeds}."
    if epochs:
        caption += f" Epochs: {epochs}."
    (out / "paper.md").write_text(markdown(results, caption), encoding="utf-8")
    draw(results, caption).savefig(out / "paper.png", dpi=130)


if __name__ == "__main__":
    run(app, "paper.py")
