"""Writing a generator's model folder, and telling the user what the model can say."""

import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from sayline.nlg import model
from sayline.nlg.check import Check, placeholder_faults
from sayline.nlg.corpus import Row, write_table
from sayline.nlg.domain import Domain
from sayline.nlg.examples import Examples
from sayline.nlg.generator import Generator
from sayline.nlg.meaning import Meaning, key
from sayline.nlg.phrases import STOPS, format_phrases, phrases_in
from sayline_schemas.acts import Act, format_acts
from sayline_schemas.manifest import Manifest, ModelFolder, TrainingData, write_model
from sayline_training.nlg.delexicalise import Example, delexicalise
from sayline_training.nlg.recipe import Recipe
from sayline_training.nlg.study import Study
from sayline_training.nlg.templates import without_embellishments

MOST_EXAMPLES = 200
"""A corpus of up to this many rows is too small to learn from, so it is served as it stands."""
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

_TRIED = 5
"""The summary tries this many different acts of each type, and with each slot."""


def train(
    studied: Study, out: Path, recipe: Recipe, data: TrainingData, glove: Path | None = None
) -> ModelFolder:
    """Fit the three networks, and write them with all that was studied."""
    from sayline_training.nlg.fit import fit  # imported late: `keep_examples` needs no PyTorch

    graphs, recipe, loss = fit(studied, recipe, glove)
    scores = {"rows": len(studied.kept), "rows_left_out": len(studied.left_out)}
    manifest = Manifest(
        kind=model.KIND,
        name=out.resolve().name,
        data=data,
        settings=recipe.model_dump(mode="json"),
        scores=scores if loss is None else {**scores, "validation_loss": round(loss, 3)},
    )
    files = {
        model.DOMAIN: _domain_json(studied.domain),
        model.PHRASES: format_phrases(studied.phrases).encode(),
        model.VOCABULARY: studied.vocabulary.model_dump_json().encode(),
        **graphs,
    }
    editable = [model.DOMAIN, model.PHRASES, model.EXAMPLES]
    folder = write_model(out, manifest, files, editable)
    if rows := list(_stock_rows(studied, Generator.load(out.resolve()))):
        return write_model(out, manifest, files | {model.EXAMPLES: _examples_csv(rows)}, editable)
    return folder


def keep_examples(rows: Sequence[Row], out: Path, data: TrainingData) -> ModelFolder:
    """Write a model folder that serves every row as it stands."""
    domain = Domain(subject="name")
    Examples(rows, "examples", domain)  # a bad row is refused now, by its place in the corpus
    files = {model.DOMAIN: _domain_json(domain), model.EXAMPLES: _examples_csv(rows)}
    manifest = Manifest(
        kind=model.KIND, name=out.resolve().name, data=data, scores={"rows": len(rows)}
    )
    return write_model(out, manifest, files, editable=files)


def summary(studied: Study, generator: Generator) -> list[str]:
    """Return a table of the rows of each act type and slot, and whether the model can say it."""
    examples = [*studied.kept, *(example for example, _ in studied.left_out)]
    rows = Counter(name for example in examples for name in _names(example.row.acts))
    kept = Counter(name for example in studied.kept for name in _names(example.row.acts))
    trials: defaultdict[str, dict[object, Example]] = defaultdict(dict)
    for example in examples:
        for name in _names(example.row.acts):
            if len(trials[name]) < _TRIED:
                trials[name].setdefault(example.meaning, example)
    width = max(map(len, rows)) + 2
    lines, warnings = [f"{'':<{width}}{'rows':>6}{'kept':>6}  can say it"], []
    for name in sorted(rows, key=lambda name: (not name.endswith("()"), name)):
        said = [_is_worded(name, example, generator) for example in trials[name].values()]
        verdict = "yes" if all(said) else "partly" if any(said) else "NO"
        lines.append(f"{name:<{width}}{rows[name]:>6}{kept[name]:>6}  {verdict}")
        if not any(said):
            warnings.append(
                f"Warning: the model cannot say {name}, so callers will hear a plain "
                "sentence. Add rows that say it, or word it with --templates."
            )
    return lines + warnings


def _stock_rows(studied: Study, generator: Generator) -> Iterator[Row]:
    """Yield a row for each meaning that the networks cannot say, if the corpus has a stock text.

    Logs of a live system have such texts: a long greeting, or a question that lists answers.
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
        text = without_embellishments(row.text).strip()
        row = Row(row.acts, text if text[-1] in STOPS else text + meaning.mark, row.location)
        [mended] = delexicalise([row], studied.domain)
        phrases = (phrase for _, phrase in phrases_in(mended.words, meaning.mark))
        is_banned = any(bans.short_in(phrases, meaning)) or any(bans.long_in(mended.words, meaning))
        if not is_banned and "plain" in generator.say(row.acts, 0).origins:
            yield row


def _examples_csv(rows: Sequence[Row]) -> bytes:
    table = io.StringIO()
    write_table(table, ("act", "text"), [(format_acts(row.acts), row.text) for row in rows])
    return table.getvalue().encode()


def _domain_json(domain: Domain) -> bytes:
    return domain.model_dump_json(indent=1, exclude_defaults=True).encode()


def _names(acts: tuple[Act, ...]) -> set[str]:
    types = {f"{key(act.type)}()" for act in acts}
    return types | {key(item.slot) for act in acts for item in act.items}


def _is_worded(name: str, example: Example, generator: Generator) -> bool:
    """Return whether the model says a type or a slot of an example without a plain sentence."""
    parts = generator.parts(example.row.acts)
    return all(part.origin != "plain" for part in parts if name in _names(part.acts))
