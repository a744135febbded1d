"""What training tells its user: the rows kept of each act type and slot, and what can be said."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from sayline.nlg.generator import Generator
from sayline.nlg.meaning import key
from sayline_schemas.acts import Act
from sayline_training.nlg.delexicalise import Example
from sayline_training.nlg.study import Study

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
