"""The method from end to end: the k best paths, their translations, the log-linear choice."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

from pydantic import BaseModel, FiniteFloat, ValidationError

from sayline.formats import Result
from sayline.formats.paths import check_path_count
from sayline.formats.text import columns_of
from sayline.models import open_model
from sayline.translation.engine import Engine, MeteredEngine, Target, check_network, check_tokens
from sayline.translation.limits import DEFAULT_K
from sayline.translation.sources import Source, sources_of
from sayline.translation.stand_ins import translated
from sayline_schemas.errors import InputError, describe

KIND = "translation"


class Candidate(NamedTuple):
    source: Source
    target: Target


class Weights(BaseModel, frozen=True):
    """Of the path's log-posterior, and of each word of the translation. Its own score has 1."""

    path: FiniteFloat = 32
    length: FiniteFloat = 2

    def score(self, candidate: Candidate) -> float:
        source, target = candidate
        length = len(target.text.split())
        return self.path * source.log_posterior + target.log_probability + self.length * length


class Settings(BaseModel, frozen=True):
    """What a translation model's manifest holds."""

    source: str
    target: str
    prefix: list[str] = []
    weights: Weights = Weights()


@dataclass(frozen=True, slots=True)
class Translated:
    """The translation, and the path of the network that it translates.

    `unplaced` are the names and signs that the translator left out. They follow their sentence in
    square brackets.
    """

    text: str
    source_text: str
    unplaced: tuple[str, ...] = ()
    sentences: tuple[str, ...] = ()  # of `text`


@dataclass(frozen=True)
class Translator:
    """A batch is one sentence's paths, so that no result depends on what else is waiting."""

    engine: Engine
    id: str
    weights: Weights
    k: int = DEFAULT_K
    language: str = "en"  # of the speech

    @classmethod
    def load(cls, model: str | Path, k: int = DEFAULT_K) -> Self:
        """Open a folder that `sayline-train translation` made. `k` paths are translated."""
        check_path_count(k)
        if not Path(model).is_dir():
            raise InputError(f"{model}: no such folder; make one with `sayline-train translation`")
        folder = open_model(Path(model), [KIND])
        try:
            settings = Settings.model_validate(folder.manifest.settings)
        except ValidationError as error:
            raise InputError(f"{model}: settings: {describe(error)}") from None
        engine = Engine(folder.files, settings.prefix, folder.path)
        return cls(engine, folder.id, settings.weights, k, settings.source)

    def translate(self, speech: str | Result) -> Translated:
        """Translate a text, or what a `Punctuator` made of a text or a network."""
        return choose(self.candidates(speech), self.weights)

    def candidates(self, speech: str | Result) -> list[list[Candidate]]:
        """For each sentence, its paths and their translations."""
        text = speech if isinstance(speech, str) else speech.text
        columns = columns_of(speech) if isinstance(speech, str) else speech.columns
        check_network(columns, text)
        sentences = sources_of(columns, text, self.k)
        check_tokens(self.engine, sentences)
        engine = MeteredEngine(self.engine)
        return [_translated(engine, sources) for sources in sentences]


def _translated(engine: MeteredEngine, sources: Sequence[Source]) -> list[Candidate]:
    """Signs with no word among them stay as they are: a model would make words up."""
    targets = translated(engine, [each.text for each in sources])
    return [
        Candidate(source, target if _has_words(source) else Target(source.text, 0))
        for source, target in zip(sources, targets, strict=True)
    ]


def _has_words(source: Source) -> bool:
    return any(map(str.isalnum, source.text))


def choose(sentences: Sequence[Sequence[Candidate]], weights: Weights) -> Translated:
    """Step 3: take each sentence's best candidate. Ties go to the likelier path."""
    best = [max(candidates, key=weights.score) for candidates in sentences]
    return Translated(
        " ".join(each.target.text for each in best),
        " ".join(each.source.text for each in best),
        tuple(word for each in best for word in each.target.unplaced),
        tuple(each.target.text for each in best),
    )
