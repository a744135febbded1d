"""Running a generator over a corpus, and saying how it did."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from sayline.nlg.generator import Generator, Utterance
from sayline_schemas.acts import format_acts
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import ModelFolder
from sayline_training.nlg.benchmark.scores import TOP, Benchmark, Mode, Report
from sayline_training.nlg.benchmark.slots import Faults
from sayline_training.nlg.corpus import Row, find_part, read_rows


@dataclass(frozen=True)
class Evaluation(Report):
    """`templates` is the share of rows whose best text is one. `signature` says what was scored."""

    templates: float
    signature: str

    def __str__(self) -> str:
        one, five = self.top1, self.top5
        table = [
            ("", "top 1", "top 5"),
            ("BLEU", f"{one.bleu:.4f}", f"{five.bleu:.4f}"),
            ("slot errors", _share(one.slot_errors), _share(five.slot_errors)),
            ("values missing", _share(one.values_missing), _share(five.values_missing)),
            ("templates", f"{self.templates:.2%} of rows", ""),
            ("five distinct texts", "", f"{self.five_distinct:.2%} of rows"),
        ]
        lines = [f"{name:<21}{left:<24}{right}".rstrip() for name, left, right in table]
        return "\n".join([*lines, self.signature])


def evaluate(model: ModelFolder, corpus: Path, split: str) -> Evaluation:
    """Score a model on a file, or on a folder's file for the split."""
    rows = read_rows(find_part(corpus, split) if corpus.is_dir() else corpus)
    mode = _mode_of(rows)
    generator = Generator(model)
    said = [_say(generator, row) for row in rows]
    outputs = [[each.raw if mode == "raw" else each.text for each in best] for best in said]
    return Evaluation(
        **vars(Benchmark(rows, mode).score(outputs)),
        templates=sum(best[0].source == "template" for best in said) / len(rows),
        signature=f"model:{model.id}|data:{_checksum(rows)}|rows:{len(rows)}"
        f"|protocol:rnnlg|mode:{mode}|version:{version('sayline')}",
    )


def _mode_of(rows: list[Row]) -> Mode:
    """A corpus is tokenised if hardly a text has a capital, or a final mark on its last word."""
    written = sum(
        row.text != row.text.lower() or row.text.split()[-1][1:].endswith((".", "?", "!"))
        for row in rows
    )
    return "raw" if written <= len(rows) / 10 else "natural"


def _say(generator: Generator, row: Row) -> list[Utterance]:
    try:
        return generator.alternatives(row.acts)[:TOP]
    except InputError as error:
        raise InputError(f"{row.place}: {error}") from None


def _checksum(rows: list[Row]) -> str:
    content = "\n".join(f"{format_acts(row.acts)}\t{row.text.strip()}" for row in rows)
    return hashlib.sha256(content.encode()).hexdigest()[:8]


def _share(faults: Faults) -> str:
    return f"{faults.rate:.2%} ({faults.count}/{faults.items})"
