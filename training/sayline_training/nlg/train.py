"""From a corpus to a model folder."""

import io
from collections.abc import Sequence
from pathlib import Path

from sayline.nlg import model
from sayline.nlg.corpus import Row, write_table
from sayline.nlg.domain import Domain
from sayline.nlg.examples import Examples
from sayline.nlg.networks import Gate
from sayline.nlg.phrases import format_phrases
from sayline_schemas.acts import format_acts
from sayline_schemas.manifest import Manifest, ModelFolder, TrainingData, write_model
from sayline_training.nlg.recipe import Recipe
from sayline_training.nlg.study import Study

MOST_EXAMPLES = 200
"""From no more rows than this, phrases prove nothing. The rows themselves are the model."""
FILES = (model.DOMAIN, model.PHRASES, model.VOCABULARY, model.FORWARD, model.BACKWARD, model.READER)


def keep_examples(rows: Sequence[Row], out: Path, data: TrainingData) -> ModelFolder:
    """Write a model folder that serves every row as it stands."""
    domain = Domain(subject="name")
    Examples(rows, "examples", domain)  # a bad row is refused now, by its place in the corpus
    table = io.StringIO()
    write_table(table, ("act", "text"), [(format_acts(row.acts), row.text) for row in rows])
    files = {model.DOMAIN: _dump(domain), model.EXAMPLES: table.getvalue().encode()}
    manifest = Manifest(
        kind=model.KIND, name=out.resolve().name, data=data, scores={"rows": len(rows)}
    )
    return write_model(out, manifest, files, editable=files)


def train(
    studied: Study, out: Path, recipe: Recipe, data: TrainingData, glove: Path | None = None
) -> ModelFolder:
    """Fit the three networks, and write them with all that was studied."""
    import torch  # a folder of examples needs none of these

    from sayline_training.nlg.export import export_generator, export_reader
    from sayline_training.nlg.fit import fit
    from sayline_training.nlg.glove import load_vectors
    from sayline_training.nlg.networks import Networks

    domain, vocabulary, decoding = studied.domain, studied.vocabulary, recipe.decoding
    vectors = load_vectors(glove, vocabulary) if glove else {}
    for vector in vectors.values():
        recipe = recipe.model_copy(update={"embedding": len(vector)})
    torch.manual_seed(recipe.seed)
    networks = Networks(len(vocabulary.words), len(vocabulary.features), recipe)
    for index, vector in vectors.items():
        networks.embedding.weight.data[index] = torch.tensor(vector)
    gate = Gate.build(vocabulary, decoding.gate_decay, decoding.wide_gate)
    loss = fit(networks, studied.training, studied.validation, vocabulary, gate, recipe)

    scores = {"rows": len(studied.kept), "rows_left_out": len(studied.left_out)}
    manifest = Manifest(
        kind=model.KIND,
        name=out.resolve().name,
        data=data,
        settings=recipe.model_dump(mode="json"),
        scores=scores if loss is None else {**scores, "validation_loss": round(loss, 3)},
    )
    files = {
        model.DOMAIN: _dump(domain),
        model.PHRASES: format_phrases(studied.phrases).encode(),
        model.VOCABULARY: vocabulary.model_dump_json().encode(),
        model.FORWARD: export_generator(networks.forwards),
        model.BACKWARD: export_generator(networks.backwards),
        model.READER: export_reader(networks.reader),
    }
    return write_model(out, manifest, files, editable=[model.DOMAIN, model.PHRASES])


def _dump(domain: Domain) -> bytes:
    return domain.model_dump_json(indent=1, exclude_defaults=True).encode()
