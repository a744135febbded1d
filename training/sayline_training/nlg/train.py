"""From a corpus to a model folder."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from sayline.nlg import model
from sayline.nlg.domain import Domain, Slot
from sayline.nlg.gate import Gate
from sayline.nlg.meaning import key, special
from sayline_schemas.manifest import Manifest, ModelFolder, TrainingData, write_model
from sayline_training.nlg.corpus import Row, read_rnnlg
from sayline_training.nlg.delexicalise import delexicalise
from sayline_training.nlg.export import export_generator, export_reader
from sayline_training.nlg.fit import fit
from sayline_training.nlg.recipe import Recipe
from sayline_training.nlg.vocabulary import build_vocabulary


def train(corpus: Path, out: Path, recipe: Recipe, credit: str = "") -> ModelFolder:
    rows = read_rnnlg(corpus / "train.json")
    domain = _learn_domain(rows)
    training = delexicalise(rows, domain)
    vocabulary = build_vocabulary(training)
    validation = [
        example
        for example in delexicalise(read_rnnlg(corpus / "valid.json"), domain)
        if vocabulary.feature_ids.keys() >= set(example.meaning.features)
    ]
    gate = Gate.on_placeholders(vocabulary, recipe.decoding.gate_decay)
    networks, loss = fit(training, validation, vocabulary, gate, recipe)
    manifest = Manifest(
        kind=model.KIND,
        name=out.resolve().name,
        data=TrainingData(sources=(corpus.resolve().name,), credit=credit),
        settings=recipe.model_dump(mode="json"),
        scores={"validation_loss": round(loss, 3)},
    )
    files = {
        model.DOMAIN: domain.model_dump_json(indent=2).encode(),
        model.VOCABULARY: vocabulary.model_dump_json().encode(),
        model.FORWARD: export_generator(networks.forwards),
        model.BACKWARD: export_generator(networks.backwards),
        model.READER: export_reader(networks.reader),
    }
    return write_model(out, manifest, files)


def _learn_domain(rows: Sequence[Row]) -> Domain:
    paraphrased: defaultdict[str, set[str]] = defaultdict(set)
    for item in (item for row in rows for act in row.acts for item in act.items):
        paraphrased[key(item.slot)].update(filter(None, [special(item.value or "")]))
    return Domain(slots={s: Slot(paraphrased=tuple(sorted(v))) for s, v in paraphrased.items()})
