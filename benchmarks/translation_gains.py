"""What punctuation and networks gain in translating English news into German."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console
from rich.progress import track

from gains.inputs import Recogniser, german_punctuator, read_ntrex
from gains.questions import Study, TranslationCache
from sayline import Punctuator, Translator
from sayline.cli.running import run

app = typer.Typer(add_completion=False)


@app.command(help=__doc__)
def translation_gains(
    data: Annotated[Path, typer.Argument(help="The folder with ntrex and europarl.")],
    model: Annotated[Path, typer.Option(help="An English to German translation model's folder.")],
    out: Annotated[
        Path, typer.Option(help="Where lattices and translations are kept for a rerun.")
    ],
    tuning: Annotated[int, typer.Option(help="The least development sentences.")] = 100,
    testing: Annotated[int, typer.Option(help="The least test sentences.")] = 300,
) -> None:
    recogniser = Recogniser(out / "speech")
    translator, english = Translator.load(model), Punctuator.load("english")
    development, test = read_ntrex(data / "ntrex", tuning, testing)
    study = Study(development, test, TranslationCache(translator, out), english)
    print(f"{translator.id}, {english.id}: {len(development)} and {len(test)} sentences")

    german = german_punctuator(data / "europarl/sittings.de.txt.xz", out)
    _show("1. Where to punctuate", study.where_to_punctuate(german))
    _show("2. One punctuation, or all", study.how_many_punctuations())
    sentences = track([*development, *test], "Speaking and hearing", console=Console(stderr=True))
    heard = list(map(recogniser.hear, sentences))
    best = english.punctuate_all([text for text, _ in heard])
    networks = english.punctuate_all([network for _, network in heard])
    _show("3. Best path or network; synthetic speech", study.best_path_or_network(best, networks))
    _show("Paths, and CPU time a sentence", study.cost_of_paths(translator, networks))


def _show(title: str, lines: Iterable[str]) -> None:
    print(f"\n## {title}\n", *lines, sep="\n", flush=True)


if __name__ == "__main__":
    run(app, "translation_gains.py")
