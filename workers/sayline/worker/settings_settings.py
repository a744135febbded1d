"""The settings that decide what a handler answers."""

from dataclasses import dataclass
from pathlib import Path

from sayline.punctuation.limits import DEFAULT_LOOKAHEAD, DEFAULT_MAX_WORDS
from sayline.translation.limits import DEFAULT_K


@dataclass(frozen=True)
class HandlerSettings:
    """`models` are shipped models' names or folders. A kind ignores what is not meant for it."""

    models: tuple[str, ...]
    min_probability: float = 0.01
    templates: tuple[Path, ...] = ()
    hypotheses: int | None = None
    lookahead: int = DEFAULT_LOOKAHEAD
    max_words: int = DEFAULT_MAX_WORDS
    k: int = DEFAULT_K
    repunctuate: bool = False
    spellings: Path | None = None
