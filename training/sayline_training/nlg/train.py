"""From a corpus to a model folder."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from sayline.nlg import model
from sayline.nlg.check import Check, placeholder_faults
from sayline.nlg.corpus import Row, write_table
from sayline.nlg.domain import Domain
from sayline.nlg.examples import Examples
from sayline.nlg.generator import Generator
from sayline.nlg.meaning import Meaning, key
from sayline.nlg.networks import Gate
from sayline.nlg.phrases import STOPS, format_phrases, phrases_in
from sayline_schemas.acts import Act, format_acts
from sayline_schemas.manifest import Manifest, ModelFolder, TrainingData, write_model
from sayline_training.nlg.delexicalise import Example, delexicalise
from sayline_training.nlg.recipe import Recipe
from sayline_training.nlg.study import Study
from sayline_training.nlg.templates import without_flourishes

MOST_EXAMPLES = 200
"""From no more rows than this, phrases prove nothing. The rows themselves are the model."""
_LEAST_STOCK_ROWS = 10
FILES = (
    model.DOMAIN,
    model.PHRASES,
    model.VOCABULARY,
    model.FORWARD,
    model.BACKWARD,
    model.READER,
    model.EXAMPLES,
)


def keep_examples(rows: Sequence[Row], out: Path, data: TrainingData) -> ModelFolder:
    """Write a model folder that serves every row as it stands."""
    domain = Domain(subject="name")
    Examples(rows, "examples", domain)  # a bad row is refused now, by its place in the corpus
    files = {model.DOMAIN: _dump(domain), model.EXAMPLES: _table(rows)}
    manifest = Manifest(
        kind=model.KIND, name=out.resolve().name, data=data, scores={"rows": len(rows)}
    )
    return write_model(out, manifest, files, editable=files)


def train(
    studied: Study, out: Path, recipe: Recipe, data: TrainingData, glove: Path | None = None
) -> ModelFolder:
    """Fit the three networks, and write them with all that was studied."""
    import torch  # a folder of examples needs none of these

    from sayline_training.nlg.fit import fit, load_vectors
    from sayline_training.nlg.networks import Networks, export_generator, export_reader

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
    editable = [model.DOMAIN, model.PHRASES, model.EXAMPLES]
    folder = write_model(out, manifest, files, editable)
    if rows := list(stock_rows(studied, Generator.load(out.resolve()))):
        return write_model(out, manifest, files | {model.EXAMPLES: _table(rows)}, editable)
    return folder


def stock_rows(studied: Study, generator: Generator) -> Iterator[Row]:
    """A row for each meaning that the networks cannot say, and the corpus says in one stock way.

    Logs of a live system have such wordings: a long greeting, or a question that lists answers.
    """
    by_meaning: defaultdict[Meaning, list[Example]] = defaultdict(list)
    for example in (*studied.kept, *(example for example, _ in studied.left_out)):
        by_meaning[example.meaning].append(example)
    bans = Check(studied.phrases, studied.domain).bans
    for meaning, examples in by_meaning.items():
        [(words, count)] = Counter(example.words for example in examples).most_common(1)
        if count < max(_LEAST_STOCK_ROWS, len(examples) / 2) or placeholder_faults(words, meaning):
            continue
        row = next(example.row for example in examples if example.words == words)
        text = without_flourishes(row.text).strip()
        row = Row(row.acts, text if text[-1] in STOPS else text + meaning.mark, row.location)
        [mended] = delexicalise([row], studied.domain)
        phrases = (phrase for _, phrase in phrases_in(mended.words, meaning.mark))
        is_banned = any(bans.short_in(phrases, meaning)) or any(bans.long_in(mended.words, meaning))
        if not is_banned and "plain" in generator.say(row.acts, 0).origins:
            yield row


def _table(rows: Sequence[Row]) -> bytes:
    table = io.StringIO()
    write_table(table, ("act", "text"), [(format_acts(row.acts), row.text) for row in rows])
    return table.getvalue().encode()


def _dump(domain: Domain) -> bytes:
    return domain.model_dump_json(indent=1, exclude_defaults=True).encode()


# What training tells its user: the rows kept of each act type and slot, and what can be said.

_TRIED = 5
"""This many different acts are tried for each line."""


class Line(NamedTuple):
    """An act type or a slot: its rows, and in how many of the acts tried the networks said it."""

    name: str
    rows: int
    kept: int
    said: int
    tried: int

    @property
    def verdict(self) -> str:
        return "NO" if not self.said else "yes" if self.said == self.tried else "partly"


def summarise(studied: Study, generator: Generator) -> list[Line]:
    """Try the trained model on a few acts of each type, and with each slot."""
    examples = [*studied.kept, *(example for example, _ in studied.left_out)]
    rows = Counter(name for example in examples for name in _names(example.row.acts))
    kept = Counter(name for example in studied.kept for name in _names(example.row.acts))
    trials: defaultdict[str, dict[object, Example]] = defaultdict(dict)
    for example in examples:
        for name in _names(example.row.acts):
            if len(trials[name]) < _TRIED:
                trials[name].setdefault(example.meaning, example)
    lines = []
    for name in sorted(rows, key=lambda name: (not name.endswith("()"), name)):
        said = sum(_is_worded(name, example, generator) for example in trials[name].values())
        lines.append(Line(name, rows[name], kept[name], said, len(trials[name])))
    return lines


def format_summary(lines: list[Line]) -> Iterator[str]:
    width = max(len(line.name) for line in lines) + 2
    yield f"{'':<{width}}{'rows':>6}{'kept':>6}  can say it"
    for line in lines:
        yield f"{line.name:<{width}}{line.rows:>6}{line.kept:>6}  {line.verdict}"
    for line in lines:
        if not line.said:
            yield (
                f"Warning: the model cannot say {line.name}, so callers will hear a plain "
                "sentence. Add rows that say it, or word it with --templates."
            )


def _names(acts: tuple[Act, ...]) -> set[str]:
    types = {f"{key(act.type)}()" for act in acts}
    return types | {key(item.slot) for act in acts for item in act.items}


def _is_worded(name: str, example: Example, generator: Generator) -> bool:
    parts = generator.parts(example.row.acts)
    return all(part.origin != "plain" for part in parts if name in _names(part.acts))
