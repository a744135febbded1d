"""The method from end to end: consensus, gap posteriors, merge."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sayline.formats.text import columns_of
from sayline.models import open_model
from sayline.punctuation import hidden_events
from sayline.punctuation.arpa import read_arpa
from sayline.punctuation.consensus import Word, consensus
from sayline.punctuation.hidden_events import HiddenEventModel
from sayline.punctuation.merge import merge
from sayline.punctuation.model import GapModel, Scores
from sayline.punctuation.ngrams import Ngrams
from sayline.punctuation.readable import readable
from sayline.punctuation.spelling import MARKS
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import ModelFolder
from sayline_schemas.networks import EMPTY, Column

_KINDS: dict[str, Callable[[ModelFolder], GapModel]] = {
    hidden_events.KIND: lambda folder: HiddenEventModel(Ngrams.from_files(folder.files)),
}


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
        gap_model: GapModel
        if path.is_file() and not is_bare_name:
            gap_model, model_id = HiddenEventModel(read_arpa(path)), _file_id(path)
        else:
            folder = open_model(model, _KINDS)
            gap_model, model_id = _KINDS[folder.manifest.kind](folder), folder.id
        if not gap_model.marks:
            raise InputError(
                f"{model}: the model knows no mark; train it with {' '.join(MARKS)} as tokens"
            )
        return cls(gap_model, model_id, min_probability)

    def punctuate(self, speech: str | Sequence[Column]) -> Punctuated:
        """Punctuate one text or network, as a whole."""
        return self.punctuate_all([speech])[0]

    def punctuate_all(self, batch: Sequence[str | Sequence[Column]]) -> list[Punctuated]:
        """Punctuate several at once: faster than one by one, with the very same results."""
        networks = [columns_of(speech) if isinstance(speech, str) else speech for speech in batch]
        segments = [consensus(network) for network in networks]
        scores = self.model.score([[word.text for word in words] for words in segments])
        return list(map(self._merged, networks, segments, scores))

    def _merged(
        self, network: Sequence[Column], words: Sequence[Word], scores: Scores
    ) -> Punctuated:
        if not words:
            return Punctuated("", tuple(network))
        events = (EMPTY, *self.model.marks)
        gaps = [dict(zip(events, row, strict=True)) for row in scores.marks.tolist()]
        columns = merge(network, words, gaps, self.min_probability)
        cases = [] if scores.cases is None else scores.cases.tolist()
        return Punctuated(readable(columns, gaps[-1], cases), columns)


def _file_id(path: Path) -> str:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{path.name.partition('.')[0]}@{checksum[:6]}"
