"""What the check costs in BLEU: the same recipe, trained on every row and served unchecked."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from sayline.cli.exits import run
from sayline.models import open_model
from sayline.nlg.check.faults import Check
from sayline.nlg.generator import Generator
from sayline.nlg.model import KIND, Model
from sayline.nlg.surface.realise import raw_text
from sayline.nlg.wordings import VARIETY
from sayline_schemas.manifest import ModelFolder, TrainingData
from sayline_training.nlg.benchmark.scores import Benchmark
from sayline_training.nlg.corpus import Row, find_part, read_corpus, read_rows
from sayline_training.nlg.delexicalise import delexicalise
from sayline_training.nlg.recipe import Recipe
from sayline_training.nlg.train import Study, train
from sayline_training.nlg.vocabulary import build_vocabulary

app = typer.Typer(add_completion=False)


def train_unchecked(corpus: Path, checked: ModelFolder) -> Model:
    """Keep every row, and of the search's constraints only those on placeholders."""
    rows, domain = read_corpus(corpus), Model.open(checked).domain
    training = delexicalise(rows.training, domain)
    vocabulary = build_vocabulary(training)
    known = vocabulary.feature_ids.keys()
    validation = [
        e for e in delexicalise(rows.validation, domain) if known >= {*e.meaning.features}
    ]
    anywhere = {"follows": (".", *vocabulary.words)}
    slots = {name: slot.model_copy(update=anywhere) for name, slot in domain.slots.items()}
    domain = domain.model_copy(update={"slots": slots, "words": {}})
    recipe = Recipe.model_validate(checked.manifest.settings)
    narrow = recipe.decoding.model_copy(update={"wide_gate": False})
    with TemporaryDirectory() as folder:
        studied = Study(domain, vocabulary, training, validation, [])
        recipe = recipe.model_copy(update={"decoding": narrow})
        return Model.open(train(studied, Path(folder), recipe, TrainingData()))


def say_unchecked(row: Row, model: Model, check: Check) -> tuple[list[str], bool]:
    """The best texts, and whether the check would have refused the first."""
    meaning, values = model.domain.delexicalise(row.acts)
    if not model.vocabulary.feature_ids.keys() >= {*meaning.features}:
        return [], False
    ranked = model.candidates(meaning, model.decoding.candidates, model.decoding.weights)
    wordings = [candidate.words for candidate in ranked]
    texts = dict.fromkeys(raw_text(words, values, model.vocabulary) for words in wordings)
    return list(texts)[:VARIETY], bool(check.disagreements(wordings[0], meaning))


@app.command(help=__doc__)
def cost_of_truth(
    corpus: Annotated[Path, typer.Argument(exists=True, file_okay=False, help="An RNNLG folder.")],
    name: Annotated[str, typer.Option("--model", help="The checked model of that corpus.")],
) -> None:
    folder = open_model(name, [KIND])
    generator, check = Generator(folder), Check(Model.open(folder).domain)
    model = train_unchecked(corpus, folder)
    for split in ("valid", "test"):
        rows = read_rows(find_part(corpus, split))
        served = [[each.raw for each in generator.alternatives(row.acts)] for row in rows]
        said = [say_unchecked(row, model, check) for row in rows]
        unchecked = [texts or fallback for (texts, _), fallback in zip(said, served, strict=True)]
        for kind, outputs in (("checked", served), ("unchecked", unchecked)):
            report = Benchmark(rows).score(outputs)
            print(f"{split} {kind}: top-1 {report.top1.bleu:.4f}, top-5 {report.top5.bleu:.4f}")
        print(
            f"{split}: the check refuses {sum(r for _, r in said)} of {len(rows)} unchecked texts"
        )


if __name__ == "__main__":
    run(app, "cost_of_truth.py")
