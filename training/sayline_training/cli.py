"""`sayline-train punctuation`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.flags import refuse
from sayline.extras import needing


class Kind(StrEnum):
    NGRAM = "ngram"
    TAGGER = "tagger"


def punctuation(
    context: typer.Context,
    texts: Annotated[
        list[Path],
        typer.Argument(
            metavar="TEXT...", help="Punctuated text, turns or timed words, compressed or not."
        ),
    ],
    out: Annotated[
        Path, typer.Option(file_okay=False, help="The model folder. It gives the model its name.")
    ],
    kind: Annotated[
        Kind, typer.Option(help="An n-gram model, or a neural tagger, which needs PyTorch.")
    ] = Kind.NGRAM,
    order: Annotated[int, typer.Option(min=2, max=5, help="The longest n-gram.")] = 3,
    max_words: Annotated[
        int, typer.Option(min=1, help="Keep the commonest words; the rest are unknown.")
    ] = 30_000,
    max_ngrams: Annotated[
        int, typer.Option(min=1, help="Prune to this many n-grams, besides the single words.")
    ] = 10_000_000,
    marks: Annotated[
        str, typer.Option(help="The marks to predict. Other signs count as their nearest.")
    ] = ",.?",
    weight: Annotated[
        list[float] | None,
        typer.Option(help="A text's share of a tagger's training. Give one for each, or none."),
    ] = None,
    steps: Annotated[int, typer.Option(min=1, help="A tagger's steps of training.")] = 10_000,
    rows: Annotated[
        int, typer.Option(min=1, max=1_024, help="A tagger's rows of 64 words in each step.")
    ] = 48,
    dropout: Annotated[
        float, typer.Option(min=0, max=0.9, help="A tagger's dropout. Less suits more text.")
    ] = 0.15,
    seed: Annotated[int, typer.Option(min=0, help="Seeds a tagger's weights and batches.")] = 1,
    embeddings: Annotated[
        str | None,
        typer.Option(help="Start a tagger's words from this pretrained encoder: a name or folder."),
    ] = None,
    language: Annotated[
        str | None,
        typer.Option(help="The texts' language, such as en. Speech in another is then left alone."),
    ] = None,
    held_out: Annotated[
        list[Path] | None,
        typer.Option(help="Text to score the model on, and to calibrate a tagger. Repeatable."),
    ] = None,
    credit: Annotated[str, typer.Option(help="Whom to thank for the text, and its terms.")] = "",
) -> None:
    """Train a hidden-event n-gram model or a neural tagger on punctuated text."""
    if kind == Kind.NGRAM:
        from sayline_training.punctuation.train_ngram import Settings, train

        unused = ["weight", "steps", "rows", "dropout", "seed", "embeddings"]
        refuse(context, unused, "it needs --kind tagger")
        settings = Settings(order, max_words, max_ngrams, marks, language)
        folder = train(texts, out, settings, held_out or [], credit)
    else:
        refuse(context, ["order", "max_ngrams"], "it needs --kind ngram")
        with needing("training"):
            from sayline_training.punctuation.recipe import Recipe
            from sayline_training.punctuation.train_tagger import train as train_tagger

        recipe = Recipe(
            marks,
            max_words,
            dropout=dropout,
            steps=steps,
            rows=rows,
            seed=seed,
            embeddings=embeddings,
            language=language,
        )
        folder = train_tagger(texts, weight or [], out, recipe, held_out or [], credit)
    print(folder.id)
    for name, score in folder.manifest.scores.items():
        print(f"{name}: {score}")
