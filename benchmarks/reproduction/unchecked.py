"""Saying an act as the paper does: over-generate and rerank, and take what comes."""

from collections import Counter
from functools import cache
from itertools import islice

from reproduction.experiments import Ranking
from sayline.nlg.meaning import Meaning, Words, slot_of
from sayline.nlg.model import Model
from sayline.nlg.realise import fill, frame
from sayline_schemas.acts import Act, Item
from sayline_training.benchmark import TOP
from sayline_training.benchmark.baselines import System
from sayline_training.benchmark.texts import PLACEHOLDER


def unchecked(model: Model, ranking: Ranking) -> System:
    """If no sample comes to an end, the text is empty, and is scored as such."""

    @cache
    def wordings(meaning: Meaning) -> list[Words]:
        ranked = model.candidates(meaning, ranking.samples, ranking.weights)
        return [candidate.words for candidate in islice(ranked, TOP)] or [()]

    def say(acts: tuple[Act, ...]) -> list[str]:
        meaning, values = model.domain.delexicalise(acts)
        drafts = (
            frame(words, meaning.mark, model.vocabulary).drafts(_with_surplus(values, words))
            for words in wordings(_known(meaning, model))
        )
        return [fill(raw).text for _, raw in drafts]

    return say


def _known(meaning: Meaning, model: Model) -> Meaning:
    """The networks have no input for what training never saw, so it goes unsaid."""
    known = model.vocabulary.feature_ids
    return Meaning(
        tuple(act for act in meaning.acts if act in known),
        tuple(fact for fact in meaning.facts if fact.feature in known),
        meaning.mark,
    )


def _with_surplus(values: dict[str, list[Item]], words: Words) -> dict[str, list[Item]]:
    """A placeholder with no value stays in the text, spelled as the scorer counts it."""
    return {
        token: [*values.get(token, ()), *[Item(slot=slot, value=PLACEHOLDER + slot)] * count]
        for token, count in Counter(words).items()
        if (slot := slot_of(token))
    }
