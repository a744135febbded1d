"""Running a generator over a corpus, and saying how it did."""

import hashlib
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from sayline.nlg.corpus import Row, read_rows
from sayline.nlg.generator import Generator, Utterance
from sayline_schemas.acts import format_acts
from sayline_schemas.errors import InputError
from sayline_training.benchmark.evaluate import KINDS, Audit, Finding
from sayline_training.benchmark.scores import TOP, Benchmark, Mode, Report
from sayline_training.benchmark.slots import Faults
from sayline_training.nlg.corpus import find_part

_SHOWN = 5
_LIMITS = """\
Roles, failures and questions are judged by this file's own texts, not by the model's check.
They cannot show a mistake that the texts share, a wrong yes or no, or bad grammar, and they know
failures only in English. To be sure, read the output of `sayline wordings`."""


@dataclass(frozen=True)
class Evaluation(Report):
    """`templates` is the share of rows with a plain sentence. `signature` says what was scored.

    `faults` counts the rows in which any of the five best texts has a finding of each kind.
    """

    templates: float
    faults: dict[str, int]
    findings: list[Finding]
    signature: str

    def __str__(self) -> str:
        one, five = self.top1, self.top5
        table = [
            ("", "top 1", "top 5"),
            ("BLEU", f"{one.bleu:.4f}", f"{five.bleu:.4f}"),
            ("slot errors", _share(one.slot_errors), _share(five.slot_errors)),
            ("values missing", _share(one.values_missing), _share(five.values_missing)),
            *((kind, "", f"{count} rows") for kind, count in self.faults.items()),
            ("plain sentences", f"{self.templates:.2%} of rows", ""),
            ("five distinct texts", "", f"{self.five_distinct:.2%} of rows"),
        ]
        lines = [f"{name:<21}{left:<24}{right}".rstrip() for name, left, right in table]
        found = (f"{place}: {kind}: {text!r}" for kind, place, text in self.findings[:_SHOWN])
        return "\n".join([*lines, *found, _LIMITS, self.signature])


def evaluate(generator: Generator, corpus: Path, split: str) -> Evaluation:
    """Score a model on a file, or on a folder's file for the split."""
    rows = read_rows(find_part(corpus, split) if corpus.is_dir() else corpus)
    mode = _mode_of(rows)
    said = [_say(generator, row) for row in rows]
    outputs = [[each.raw if mode == "raw" else each.text for each in best] for best in said]
    audit = Audit(rows)
    findings = [
        finding
        for row, best in zip(rows, said, strict=True)
        for each in best
        for finding in audit.findings(row, each.text)
    ]
    return Evaluation(
        **vars(Benchmark(rows, mode).score(outputs)),
        templates=sum("plain" in best[0].origins for best in said) / len(rows),
        faults={kind: len({f.place for f in findings if f.kind == kind}) for kind in KINDS},
        findings=findings,
        signature=f"model:{generator.id}|data:{_checksum(rows)}|rows:{len(rows)}"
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
