"""Options that several commands share, and dataclasses as groups of options."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, is_dataclass
from functools import wraps
from inspect import Parameter, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from sayline.worker.settings import HandlerSettings
from sayline_schemas.errors import InputError


def with_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options as one parameter.

    Typer sees a flag for each field, and the command gets the dataclass with their values.
    """
    own = signature(command).parameters.values()
    groups: dict[str, Any] = {p.name: p.annotation for p in own if is_dataclass(p.annotation)}

    @wraps(command)
    def regrouped(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{each.name: values.pop(each.name) for each in fields(group)})
        command(**values)

    flat = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        for p in own
        for each in (signature(p.annotation).parameters.values() if p.name in groups else [p])
    ]
    vars(regrouped)["__signature__"] = signature(command).replace(parameters=flat)
    regrouped.__annotations__ = {each.name: each.annotation for each in flat}
    return regrouped


def setting(name: str, help: str, default: str | bool = True, **limits: Any) -> Any:
    """Declare a flag that is also the variable SAYLINE_`name`. `default` is what help shows."""
    return typer.Option(envvar=f"SAYLINE_{name}", help=help, show_default=default, **limits)


Templates = Annotated[
    list[Path] | None,
    setting("TEMPLATES", "For nlg, your own wordings: one file, or one for each model."),
]
MinProbability = Annotated[
    float, setting("MIN_PROBABILITY", "Leave out less likely punctuation.", min=0, max=1)
]
Hypotheses = Annotated[
    int | None,
    setting("HYPOTHESES", "With an n-gram model, count marks in this many best paths.", "all"),
]
Lookahead = Annotated[
    int, setting("LOOKAHEAD", "In a stream, the words that must follow a sentence's end.", min=0)
]
MaxWords = Annotated[
    int, setting("MAX_WORDS", "In a stream, publish an unfinished sentence at this length.", min=1)
]
Repunctuate = Annotated[
    bool,
    typer.Option(
        "--repunctuate",
        envvar="SAYLINE_REPUNCTUATE",
        help="Replace the marks that the input has. Otherwise punctuated text stays as it is.",
    ),
]
SpellingList = Annotated[
    Path | None,
    setting("SPELLINGS", "Words and names to write as listed, one a line.", metavar="FILE"),
]
K = Annotated[int, setting("K", "For translation, how many of a network's paths to try.", min=1)]
WordTable = Annotated[
    Path | None, typer.Option(metavar="FILE", help="With --from kaldi: its words.txt.")
]


Sessions = Annotated[
    list[str] | None, typer.Option("--session", help="Only this session. Repeat it for more.")
]


@dataclass(frozen=True)
class HandlerOptions:
    """The flags that affect the answers, other than the models."""

    templates: Templates = None
    min_probability: MinProbability = HandlerSettings.min_probability
    hypotheses: Hypotheses = None
    lookahead: Lookahead = HandlerSettings.lookahead
    max_words: MaxWords = HandlerSettings.max_words
    repunctuate: Repunctuate = False
    spellings: SpellingList = None
    k: K = HandlerSettings.k

    def with_models(self, models: Iterable[str]) -> HandlerSettings:
        own: dict[str, Any] = vars(self) | {"templates": tuple(self.templates or ())}
        return HandlerSettings(tuple(models), **own)


def refuse_to_overwrite(inputs: list[Path], outputs: list[Path | None]) -> None:
    """Raise InputError if an output is also an input or another output, or has no folder."""
    taken = {path.resolve() for path in inputs}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path}: this command uses that file already; give another name")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}; create it")
        taken.add(path.resolve())
