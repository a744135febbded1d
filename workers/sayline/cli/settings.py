"""Settings, each a flag and a variable, and those that several commands share."""

from pathlib import Path
from typing import Annotated, Any

import typer


def setting(name: str, help: str, default: str | bool = True, **limits: Any) -> Any:
    """A flag that is also a variable. `default` describes one that depends on the kind."""
    return typer.Option(envvar=f"SAYLINE_{name}", help=help, show_default=default, **limits)


Templates = Annotated[
    list[Path] | None,
    setting("TEMPLATES", "For nlg, your own template wordings: one file, or one a model."),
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
