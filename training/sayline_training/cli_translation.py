"""`sayline-train translation`"""

from pathlib import Path
from typing import Annotated

import typer

from sayline.cli.flags import refuse
from sayline.extras import needing
from sayline.translation.limits import DEFAULT_K
from sayline_schemas.errors import InputError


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
        from sayline_training.translation_make import make_model, read_examples

    examples = read_examples(dev, references) if dev and references else []
    model = make_model(name, source, target, out, examples, k)
    print(f"{out}: {model.id}")
    for measure, score in model.manifest.scores.items():
        print(f"weights {model.manifest.settings['weights']}, {measure} {score:.1f}")
