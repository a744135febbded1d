"""`sayline-train arpa`."""

import sys
from typing import Annotated

import typer


def arpa(
    model: Annotated[
        str, typer.Argument(metavar="MODEL", help="english-ngram, or an n-gram model's folder.")
    ],
) -> None:
    """Print a hidden-event model in the ARPA format, for SRILM, KenLM and others."""
    from sayline.models import open_model
    from sayline.punctuation.hidden_events import KIND
    from sayline.punctuation.ngrams import Ngrams
    from sayline_training.punctuation.arpa import arpa_lines

    ngrams = Ngrams.from_files(open_model(model, [KIND]).files)
    sys.stdout.writelines(f"{line}\n" for line in arpa_lines(ngrams))
