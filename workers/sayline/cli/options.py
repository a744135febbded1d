"""Settings, each a flag and a variable, and those that several commands share."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from sayline.worker.settings_settings import HandlerSettings


def setting(name: str, help: str, default: str | bool = True, **limits: Any) -> Any:
    """A flag that is also a variable. `default` describes one that depends on the kind."""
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


@dataclass(frozen=True)
class HandlerOptions:
    """What decides the answers, besides the models."""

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
