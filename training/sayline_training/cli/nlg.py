"""`sayline-train nlg`."""

from pathlib import Path
from typing import Annotated

import typer

from sayline_training.cli.extra import training_extra


def nlg(
    corpus: Annotated[Path, typer.Argument(help="A folder with train.json and valid.json.")],
    out: Annotated[Path, typer.Option(help="The model folder to write. It names the domain.")],
    credit: Annotated[str, typer.Option(help="Whom to thank for the data, and its licence.")] = "",
    seed: Annotated[int, typer.Option(help="Seeds the weights and the order of batches.")] = 1,
    epochs: Annotated[int, typer.Option(min=1, help="The most passes over the corpus.")] = 40,
) -> None:
    """Train a generator on dialogue acts and their texts."""
    with training_extra():
        from sayline_training.nlg.recipe import Recipe
        from sayline_training.nlg.train import train

    print(train(corpus, out, Recipe(seed=seed, epochs=epochs), credit).id)
