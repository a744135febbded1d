"""From a corpus to a model folder."""

from dataclasses import dataclass
from pathlib import Path

import torch

from sayline.nlg import model
from sayline.nlg.candidates.gate import Gate
from sayline.nlg.knowledge.coverage import beyond_training
from sayline.nlg.knowledge.domain import Domain
from sayline.nlg.knowledge.vocabulary import Vocabulary
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import Manifest, ModelFolder, TrainingData, write_model
from sayline_training.nlg.corpus import Corpus, Row
from sayline_training.nlg.delexicalise import Example, delexicalise
from sayline_training.nlg.export import export_generator, export_reader
from sayline_training.nlg.fit import fit
from sayline_training.nlg.glove import load_vectors
from sayline_training.nlg.learning.domain import learn_domain, sift
from sayline_training.nlg.learning.phrasebook import learn_phrasebook
from sayline_training.nlg.networks import Networks
from sayline_training.nlg.recipe import Recipe
from sayline_training.nlg.usage import count_usage
from sayline_training.nlg.vocabulary import build_vocabulary


@dataclass(frozen=True)
class Study:
    """All that is learned from a corpus before any network is trained."""

    domain: Domain
    vocabulary: Vocabulary
    training: list[Example]
    validation: list[Example]
    left_out: list[tuple[Row, list[str]]]


def study(corpus: Corpus) -> Study:
    """Learn the domain, and keep the rows whose texts say their acts."""
    domain, training = learn_domain(corpus.training)
    if not training.kept:
        row, faults = training.left_out[0]
        raise InputError(
            f"no text says its act, so there is nothing to learn; {row.place}: {faults[0]}"
        )
    vocabulary = build_vocabulary(training.kept)
    templates = learn_phrasebook(training.kept, domain, vocabulary)
    domain = domain.model_copy(update={"templates": templates})
    examples = delexicalise(corpus.validation, domain)
    validation = sift(
        [e for e in examples if not beyond_training(e.meaning, domain, vocabulary)], domain
    )
    left_out = training.left_out + validation.left_out
    return Study(domain, vocabulary, training.kept, validation.kept, left_out)


def train(
    studied: Study, out: Path, recipe: Recipe, data: TrainingData, glove: Path | None = None
) -> ModelFolder:
    """Fit the three networks, and write them with the domain and the vocabulary."""
    domain, vocabulary, decoding = studied.domain, studied.vocabulary, recipe.decoding
    vectors = load_vectors(glove, vocabulary) if glove else {}
    for vector in vectors.values():
        recipe = recipe.model_copy(update={"embedding": len(vector)})
    torch.manual_seed(recipe.seed)
    networks = Networks(len(vocabulary.words), len(vocabulary.features), recipe)
    for index, vector in vectors.items():
        networks.embedding.weight.data[index] = torch.tensor(vector)
    gate = Gate.build(vocabulary, domain, decoding.gate_decay, decoding.wide_gate)
    loss = fit(networks, studied.training, studied.validation, vocabulary, gate, recipe)

    scores = {"rows": len(studied.training), "rows_left_out": len(studied.left_out)}
    manifest = Manifest(
        kind=model.KIND,
        name=out.resolve().name,
        data=data,
        settings=recipe.model_dump(mode="json"),
        scores=scores if loss is None else {**scores, "validation_loss": round(loss, 3)},
    )
    files = {
        model.DOMAIN: domain.model_dump_json(indent=1, exclude_defaults=True).encode(),
        model.VOCABULARY: vocabulary.model_dump_json().encode(),
        model.FORWARD: export_generator(networks.forwards),
        model.BACKWARD: export_generator(networks.backwards),
        model.READER: export_reader(networks.reader),
        model.USAGE: count_usage(studied.training, vocabulary).to_bytes(),
    }
    return write_model(out, manifest, files, editable=[model.DOMAIN])
