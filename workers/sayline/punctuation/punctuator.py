"""The method from end to end: consensus, gap posteriors, merge."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sayline.formats.text import columns_of
from sayline.models import open_model
from sayline.punctuation.arpa import read_arpa
from sayline.punctuation.consensus import Word, consensus
from sayline.punctuation.hidden_events import KIND, HiddenEventModel
from sayline.punctuation.merge import merge
from sayline.punctuation.model import GapModel, Posteriors
from sayline.punctuation.ngrams import Ngrams
from sayline.punctuation.readable import readable
from sayline.punctuation.spelling import MARKS
from sayline_schemas.errors import InputError
from sayline_schemas.networks import EMPTY, Column


@dataclass(frozen=True, slots=True)
class Punctuated:
    """The input's columns with punctuation columns between them, and their consensus as text."""

    text: str
    columns: tuple[Column, ...]


@dataclass(frozen=True)
class Punctuator:
    """Punctuates text and confusion networks. Marks under `min_probability` are left out."""

    model: GapModel
    id: str
    min_probability: float = 0.01

    def __post_init__(self) -> None:
        if not 0 <= self.min_probability <= 1:
            raise InputError(f"a minimum probability of {self.min_probability}; give 0 to 1")

    @classmethod
    def load(cls, model: str | Path = "english", min_probability: float = 0.01) -> Self:
        """Load a shipped model by its name, a model folder, or an ARPA file."""
        path = Path(model)
        is_bare_name = model == path.stem  # a file called `english` must not hide the model
        if path.is_file() and not is_bare_name:
            ngrams, model_id = read_arpa(path), _file_id(path)
        else:
            folder = open_model(model, [KIND])
            ngrams, model_id = Ngrams.from_files(folder.files), folder.id
        hidden_events = HiddenEventModel(ngrams)
        if not hidden_events.marks:
            raise InputError(
                f"{model}: the model knows no mark; train it with {' '.join(MARKS)} as tokens"
            )
        return cls(hidden_events, model_id, min_probability)

    def punctuate(self, speech: str | Sequence[Column]) -> Punctuated:
        """Punctuate one text or network, as a whole."""
        return self.punctuate_all([speech])[0]

    def punctuate_all(self, batch: Sequence[str | Sequence[Column]]) -> list[Punctuated]:
        """Punctuate several at once: faster than one by one, with the very same results."""
        networks = [columns_of(speech) if isinstance(speech, str) else speech for speech in batch]
        segments = [consensus(network) for network in networks]
        posteriors = self.model.posteriors([[word.text for word in words] for words in segments])
        return list(map(self._merged, networks, segments, posteriors))

    def _merged(
        self, network: Sequence[Column], words: Sequence[Word], posteriors: Posteriors
    ) -> Punctuated:
        if not words:
            return Punctuated("", tuple(network))
        events = (EMPTY, *self.model.marks)
        gaps = [dict(zip(events, row, strict=True)) for row in posteriors.tolist()]
        columns = merge(network, words, gaps, self.min_probability)
        return Punctuated(readable(columns, gaps[-1]), columns)


def _file_id(path: Path) -> str:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{path.name.partition('.')[0]}@{checksum[:6]}"
