"""The settings for training a tagger."""

from dataclasses import dataclass

from sayline.punctuation.spelling import MARKS
from sayline_training.punctuation.transcript import check_marks


@dataclass(frozen=True)
class Recipe:
    """The network's sizes, and how it is fitted. Each step learns from `rows` rows of 64 words."""

    marks: str = "".join(MARKS)
    max_words: int = 30_000
    embedding: int = 128
    forward: int = 224
    backward: int = 160
    head: int = 128
    dropout: float = 0.15
    word_dropout: float = 0.04
    error_rate: float = 0.1
    case_weight: float = 0.3
    learning_rate: float = 0.004
    weight_decay: float = 0.05
    rows: int = 48
    steps: int = 10_000
    seed: int = 1
    embeddings: str | None = None  # a pretrained encoder, from which the words start
    language: str | None = None

    def __post_init__(self) -> None:
        check_marks(self.marks)
