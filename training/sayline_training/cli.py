"""The `sayline-train` command.

Each subcommand imports what it needs when it runs, so that `--help` is quick and PyTorch is
loaded only to train networks.
"""

import json
import sys
from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.running import Version, refuse, run
from sayline.extras import needing
from sayline.translation.limits import DEFAULT_K
from sayline_schemas.errors import InputError

app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)


class RecipeName(StrEnum):
    DEFAULT = "default"
    PAPER = "2015"


class Kind(StrEnum):
    NGRAM = "ngram"
    TAGGER = "tagger"


@app.callback()
def _about(_: Version = False) -> None:
    """Train a model: data in, model folder out."""


@app.command()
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
    from sayline_training.nlg.train import FILES, MOST_EXAMPLES, keep_examples, summary, train
    from sayline_training.nlg.upgrade import owners_bans

    read = read_corpus(corpus)
    data = TrainingData(sources=(corpus.resolve().name,), credit=credit)
    if len(rows := [*read.training, *read.validation]) <= MOST_EXAMPLES:
        folder = keep_examples(rows, out, data)
        if report:
            report.write_text("", encoding="utf-8")  # no row is left out
        notes = [
            f"The model serves all {len(rows)} rows as they stand; networks need more to learn."
        ]
    else:
        studied = study(read, owners_bans(out))
        prepare_folder(out, FILES)
        if report:
            report.write_text(studied.report(), encoding="utf-8")
        with needing("training"):
            folder = train(
                studied, out, RECIPES[recipe].adjusted(seed, epochs, brevity), data, glove
            )
        notes = summary(studied, Generator.load(out.resolve()))
        if studied.left_out:
            where = f"{report} says" if report else "--report says"
            notes.append(f"Left out {len(studied.left_out)} of {len(rows)} rows; {where} why.")
    print(*notes, sep="\n", file=sys.stderr)
    print(folder.id)


@app.command()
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


@app.command()
def translation(
    context: typer.Context,
    name: Annotated[
        str, typer.Argument(help="A Marian or T5 model: a folder, or a name to download.")
    ],
    out: Annotated[Path, typer.Option(help="The model folder to write.")],
    source: Annotated[str, typer.Option(help="The language of the speech.")] = "en",
    target: Annotated[str, typer.Option(help="The language to translate into.")] = "de",
    dev: Annotated[
        Path | None, typer.Option(help="Merged networks as JSON lines, to tune the weights on.")
    ] = None,
    references: Annotated[Path | None, typer.Option(help="Their translations, one a line.")] = None,
    k: Annotated[int, typer.Option("--k", min=1, help="The paths to tune for.")] = DEFAULT_K,
) -> None:
    """Convert a Hugging Face translator into a model folder."""
    if (dev is None) != (references is None):
        raise InputError("tuning needs both --dev and --references")
    if dev is None:
        refuse(context, ["k"], "it needs --dev")
    with needing("training,translation"):
        from sayline_training.translation import make_model, read_examples

    examples = read_examples(dev, references) if dev and references else []
    model = make_model(name, source, target, out, examples, k)
    print(f"{out}: {model.id}")
    for measure, score in model.manifest.scores.items():
        print(f"weights {model.manifest.settings['weights']}, {measure} {score:.1f}")


@app.command()
def arpa(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="english-ngram, or an n-gram model's folder.")
    ],
) -> None:
    """Print a hidden-event model in the ARPA format, for SRILM, KenLM and others."""
    from sayline.models import open_model
    from sayline.punctuation.hidden_events import KIND
    from sayline.punctuation.ngrams import Ngrams
    from sayline_training.punctuation.train_ngram import arpa_lines

    ngrams = Ngrams.from_files(open_model(model, [KIND]).files)
    sys.stdout.writelines(f"{line}\n" for line in arpa_lines(ngrams))


@app.command()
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
    from sayline_training.nlg.evaluate import evaluate as evaluate_nlg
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


@app.command()
def upgrade(
    folder: Annotated[Path, typer.Argument(help="A model folder that an earlier Sayline wrote.")],
) -> None:
    """Rewrite a generator's folder in the present format, with its bans, labels and templates."""
    from sayline_training.nlg.upgrade import upgrade as upgrade_folder

    print(upgrade_folder(folder).id)


def main() -> None:
    run(app, "sayline-train")
