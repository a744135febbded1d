"""What the check costs in BLEU: the same recipe, trained on every row and served unchecked.

python benchmarks/cost_of_truth.py $SAYLINE_DATA/rnnlg/hotel --model hotel
"""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from sayline.models import open_model
from sayline.nlg.check import Check
from sayline.nlg.generator import Generator
from sayline.nlg.model import KIND, Model
from sayline.nlg.realise import raw_text
from sayline.nlg.wordings import VARIETY
from sayline_schemas.manifest import ModelFolder, TrainingData
from sayline_training.nlg.benchmark.scores import Benchmark
from sayline_training.nlg.corpus import Row, find_part, read_corpus, read_rows
from sayline_training.nlg.delexicalise import delexicalise
from sayline_training.nlg.recipe import Recipe
from sayline_training.nlg.train import Study, train
from sayline_training.nlg.vocabulary import build_vocabulary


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
    candidates = model.over_generate(meaning, model.decoding.candidates)
    ranking = model.judge(meaning, candidates).total(model.decoding.weights).argsort()
    wordings = [model.vocabulary.decode(candidates.words[:, index]) for index in ranking]
    texts = dict.fromkeys(raw_text(words, values, model.vocabulary) for words in wordings)
    return list(texts)[:VARIETY], bool(check.disagreements(wordings[0], meaning))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path, help="an RNNLG folder")
    parser.add_argument("--model", required=True, help="the checked model of that corpus")
    arguments = parser.parse_args()
    folder = open_model(arguments.model, [KIND])
    generator, check = Generator(folder), Check(Model.open(folder).domain)
    model = train_unchecked(arguments.corpus, folder)
    for split in ("valid", "test"):
        rows = read_rows(find_part(arguments.corpus, split))
        served = [[each.raw for each in generator.alternatives(row.acts)] for row in rows]
        said = [say_unchecked(row, model, check) for row in rows]
        unchecked = [texts or fallback for (texts, _), fallback in zip(said, served, strict=True)]
        for name, outputs in (("checked", served), ("unchecked", unchecked)):
            report = Benchmark(rows).score(outputs)
            print(f"{split} {name}: top-1 {report.top1.bleu:.4f}, top-5 {report.top5.bleu:.4f}")
        print(
            f"{split}: the check refuses {sum(r for _, r in said)} of {len(rows)} unchecked texts"
        )


if __name__ == "__main__":
    main()
