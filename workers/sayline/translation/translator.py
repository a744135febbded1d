"""Translating a punctuated network, one sentence at a time.

1. Find the sentence's `k` likeliest paths, and write each as text.
2. Translate each of those texts.
3. Choose the best pair of path and translation, by a weighted sum of their log scores.
"""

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
    """One path of a sentence, and its translation."""

    source: Source
    target: Target


class Weights(BaseModel, frozen=True):
    """The weights in a candidate's score. The translation's log probability has the weight 1.

    `path` multiplies the path's log posterior, and `length` the translation's number of words.
    """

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
    """Translates texts and punctuated networks.

    Each batch holds only one sentence's paths, so no result depends on what else is waiting.
    """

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
        """Steps 1 and 2: return the paths of each sentence, with their translations."""
        text = speech if isinstance(speech, str) else speech.text
        columns = columns_of(speech) if isinstance(speech, str) else speech.columns
        check_network(columns, text)
        sentences = sources_of(columns, text, self.k)
        check_tokens(self.engine, sentences)
        engine = MeteredEngine(self.engine)
        return [_candidates(engine, sources) for sources in sentences]


def _candidates(engine: MeteredEngine, sources: Sequence[Source]) -> list[Candidate]:
    """Translate a sentence's paths. One with only signs is copied: a model would invent words."""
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
