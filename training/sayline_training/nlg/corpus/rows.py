"""What a corpus is made of, whatever its format."""

from dataclasses import dataclass

from sayline_schemas.acts import Act


@dataclass(frozen=True)
class Row:
    """A turn, a text that says it, and where in the corpus they stand."""

    acts: tuple[Act, ...]
    text: str
    place: str


@dataclass(frozen=True)
class Corpus:
    """The rows to learn from, and those that say when to stop. A tiny corpus has none of these."""

    training: list[Row]
    validation: list[Row]
