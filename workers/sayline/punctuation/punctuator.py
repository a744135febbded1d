"""The method from end to end: consensus, gap posteriors, merge."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from sayline.formats.text import columns_of
from sayline.models import open_model
from sayline.punctuation.consensus import consensus
from sayline.punctuation.model import GapModel
from sayline.punctuation.ngram import hidden_events
from sayline.punctuation.ngram.arpa import read_arpa
from sayline.punctuation.ngram.hidden_events import HiddenEventModel
from sayline.punctuation.punctuated import Punctuated, assemble, rows_of
from sayline.punctuation.spelling import MARKS
from sayline.punctuation.tagger import tagger
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import ModelFolder
from sayline_schemas.networks import Column

KINDS: dict[str, Callable[[ModelFolder], GapModel]] = {
    tagger.KIND: tagger.Tagger.from_folder,
    hidden_events.KIND: lambda folder: HiddenEventModel.from_files(folder.files),
}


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
    def load(
        cls,
        model: str | Path = "english",
        min_probability: float = 0.01,
        hypotheses: int | None = None,
    ) -> Self:
        """Load a shipped model by its name, a model folder, or an ARPA file.

        With `hypotheses`, an n-gram model counts marks in that many best paths, not in all.
        """
        path = Path(model)
        is_bare_name = model == path.stem  # a file called `english` must not hide the model
        gap_model: GapModel
        if path.is_file() and not is_bare_name:
            gap_model, model_id = HiddenEventModel(read_arpa(path)), _file_id(path)
        else:
            folder = open_model(model, KINDS)
            gap_model, model_id = KINDS[folder.manifest.kind](folder), folder.id
        if not gap_model.marks:
            raise InputError(
                f"{model}: the model knows no mark; train it with {' '.join(MARKS)} as tokens"
            )
        if hypotheses is not None:
            if not isinstance(gap_model, HiddenEventModel):
                raise InputError(f"{model}: it has no hypotheses; give a model like english-ngram")
            gap_model = gap_model.with_hypotheses(hypotheses)
        return cls(gap_model, model_id, min_probability)

    def punctuate(self, speech: str | Sequence[Column]) -> Punctuated:
        """Punctuate one text or network, as a whole."""
        return self.punctuate_all([speech])[0]

    def punctuate_all(self, batch: Sequence[str | Sequence[Column]]) -> list[Punctuated]:
        """Punctuate several at once: faster than one by one, with the very same results."""
        speeches = [consensus(as_network(speech)) for speech in batch]
        segments = [tuple(word.text for word in speech.words) for speech in speeches]
        distinct = list(dict.fromkeys(segments))  # many callers say "yes" and "thank you"
        rows = {
            segment: rows_of(scores, self.model.marks, self.min_probability)
            for segment, scores in zip(distinct, self.model.score(distinct), strict=True)
        }
        return [assemble(speech, rows[its]) for speech, its in zip(speeches, segments, strict=True)]


def as_network(speech: str | Sequence[Column]) -> Sequence[Column]:
    return columns_of(speech) if isinstance(speech, str) else speech


def _file_id(path: Path) -> str:
    with path.open("rb") as file:
        checksum = hashlib.file_digest(file, "sha256").hexdigest()
    return f"{path.name.partition('.')[0]}@{checksum[:6]}"
