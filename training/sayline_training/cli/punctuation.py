"""`sayline-train punctuation`."""

from pathlib import Path
from typing import Annotated

import typer


def punctuation(
    texts: Annotated[
        list[Path],
        typer.Argument(metavar="TEXT...", help="Ordinary punctuated text, compressed or not."),
    ],
    out: Annotated[
        Path, typer.Option(file_okay=False, help="The model folder. It gives the model its name.")
    ],
    order: Annotated[int, typer.Option(min=2, max=5, help="The longest n-gram.")] = 3,
    max_words: Annotated[
        int, typer.Option(min=1, help="Keep the commonest words; the rest are unknown.")
    ] = 30_000,
    max_ngrams: Annotated[
        int, typer.Option(min=1, help="Prune to this many n-grams, besides the single words.")
    ] = 10_000_000,
    held_out: Annotated[
        list[Path] | None, typer.Option(help="Punctuated text to score the model on. Repeatable.")
    ] = None,
    credit: Annotated[str, typer.Option(help="Whom to thank for the text, and its terms.")] = "",
) -> None:
    """Train a hidden-event n-gram model on punctuated text."""
    from sayline_training.punctuation.train import Settings, train

    folder = train(texts, out, Settings(order, max_words, max_ngrams), held_out or [], credit)
    typer.echo(folder.id)
    for name, score in folder.manifest.scores.items():
        typer.echo(f"{name}: {score}")
