"""The systems that the paper compares itself with. Each is made from rows of an RNNLG corpus."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import cache
from random import Random

from sayline.nlg.corpus import Row
from sayline_schemas.acts import Act, format_acts
from sayline_training.nlg.rnnlg_scores import TOP, slot_errors
from sayline_training.nlg.rnnlg_texts import (
    Signature,
    corpus_form,
    delexicalise,
    frame_of,
    lexicalise,
)

System = Callable[[tuple[Act, ...]], list[str]]
"""From a turn to its texts, best first."""

_Successors = dict[tuple[str, ...], list[str]]
_EDGE = ""


def handcrafted(rows: Sequence[Row]) -> System:
    """Return a system that says the first template of the act's signature.

    Give it the handcrafted texts of the split that is scored.
    """
    templates = _templates(rows)

    def say(acts: tuple[Act, ...]) -> list[str]:
        frame = frame_of(acts)
        return [lexicalise(templates[frame.signature][0], frame)]

    return say


def nearest_neighbour(rows: Sequence[Row], seed: int = 0) -> System:
    """Return a system that draws templates from the signature most like the act's."""
    templates = _templates(rows)
    nearest = _nearest(list(templates))

    def say(acts: tuple[Act, ...]) -> list[str]:
        frame = frame_of(acts)
        choices = templates[nearest(frame.signature)]
        drawn = _random(seed, acts).sample(choices, min(TOP, len(choices)))
        return [lexicalise(template, frame) for template in drawn]

    return say


def class_ngrams(rows: Sequence[Row], seed: int = 0, order: int = 5, samples: int = 20) -> System:
    """Oh and Rudnicky 2000: sample from the n-grams of the act's class, and rank by slot errors.

    The class is the signature; for one that training lacks, it is the nearest one's act type.
    """
    templates = _templates(rows)
    nearest = _nearest(list(templates))
    by_type: dict[str, list[str]] = defaultdict(list)
    for (act_type, _), group in templates.items():
        by_type[act_type] += group
    narrow = {signature: _count(group, order) for signature, group in templates.items()}
    broad = {act_type: _count(group, order) for act_type, group in by_type.items()}

    def say(acts: tuple[Act, ...]) -> list[str]:
        frame, random = frame_of(acts), _random(seed, acts)
        model = narrow.get(frame.signature) or broad[nearest(frame.signature)[0]]
        drawn = dict(_sample(model, order, random) for _ in range(samples))
        costs = {lexicalise(template, frame): cost for template, cost in drawn.items()}
        return sorted(costs, key=lambda text: (slot_errors(text, frame).count, costs[text]))[:TOP]

    return say


def _templates(rows: Sequence[Row]) -> dict[Signature, list[str]]:
    templates: dict[Signature, list[str]] = {}
    for row in rows:
        frame = frame_of(row.acts)
        templates.setdefault(frame.signature, []).append(delexicalise(corpus_form(row.text), frame))
    return templates


def _random(seed: int, acts: tuple[Act, ...]) -> Random:
    """Seed for each turn, so that its texts do not depend on the turns before it."""
    return Random(f"{seed} {format_acts(acts)}")


def _nearest(known: list[Signature]) -> Callable[[Signature], Signature]:
    """Return a search for the nearest known signature, by the cosine of types and items."""

    @cache
    def features(signature: Signature) -> set[object]:
        act_type, items = signature
        return {
            act_type,
            *((item, n) for item, times in Counter(items).items() for n in range(times)),
        }

    @cache
    def nearest(signature: Signature) -> Signature:
        wanted = features(signature)
        return max(known, key=lambda k: len(wanted & features(k)) / math.sqrt(len(features(k))))

    return nearest


def _count(templates: list[str], order: int) -> _Successors:
    """The words that follow each history, each as often as it does."""
    successors = defaultdict(list)
    for template in templates:
        history = (_EDGE,) * (order - 1)
        for word in [*template.split(), _EDGE]:
            successors[history].append(word)
            history = (*history, word)[1:]
    return successors


def _sample(model: _Successors, order: int, random: Random) -> tuple[str, float]:
    """A template, and its negative log-probability per word."""
    history, cost = (_EDGE,) * (order - 1), 0.0
    words: list[str] = []
    while _EDGE not in words:
        successors = model[history]
        word = random.choice(successors)
        cost -= math.log(successors.count(word) / len(successors))
        words.append(word)
        history = (*history, word)[1:]
    return " ".join(words[:-1]), cost / len(words)
