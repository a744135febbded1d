"""Transcripts as batches that look like a recogniser's output."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.random import Generator

from sayline.punctuation.model import Case, Floats, Ids
from sayline.punctuation.tagger.features import EDGE, UNKNOWN, WIDTH, Features, form
from sayline_training.punctuation.tagger.recipe import Recipe
from sayline_training.punctuation.transcript import Transcript

ROW = 64
NO_LABEL = -100  # PyTorch's losses pass over it
MARK, CASE = WIDTH, WIDTH + 1
"""An example is a word's features, and then these two labels."""

_EDGE = np.array([[*[EDGE] * WIDTH, NO_LABEL, NO_LABEL]], np.int32)
_SENTENCES_IN_A_SPEECH = 8
_WORDS_SHUFFLED = 1_000_000


@dataclass(frozen=True)
class Corpus:
    """Examples, [word, WIDTH + 2], in parts. `bounds` are the places where parts start or end."""

    examples: Ids
    bounds: Ids
    parts_in_a_speech: int


def vocabulary_of(texts: Sequence[Transcript], weights: Sequence[float], size: int) -> list[str]:
    """The words that training will meet most often. Those seen once teach the unknown word."""
    met: dict[str, float] = defaultdict(float)
    for text, weight in zip(texts, weights, strict=True):
        for word, count in Counter(text.words).items():
            met[form(word)] += (count - 1) * weight / len(text.words)
    return [word for word in sorted(met, key=met.__getitem__, reverse=True)[:size] if met[word]]


def encode(text: Transcript, features: Features, marks: Sequence[str]) -> Corpus:
    """A dialogue's turns are speeches in themselves; running text is cut between sentences."""
    distinct = {word: place for place, word in enumerate(dict.fromkeys(text.words))}
    rows = features(distinct).astype(np.int32)[[distinct[word] for word in text.words]]
    begins, cases = text.begins_sentence(), np.array(text.cases)
    cases[begins & (cases == Case.CAPITALISED)] = NO_LABEL  # that capital says nothing of the word
    is_dialogue = len(text.starts) > 1
    return Corpus(
        np.column_stack([rows, text.events(marks), cases]).astype(np.int32),
        np.append(text.starts if is_dialogue else np.flatnonzero(begins), len(rows)),
        1 if is_dialogue else _SENTENCES_IN_A_SPEECH,
    )


def batches(corpora: Sequence[Corpus], weights: Sequence[float], recipe: Recipe) -> Iterator[Ids]:
    """Endless batches, [ROW, recipe.rows, WIDTH + 2], of speeches with an edge between each two."""
    random = np.random.default_rng(recipe.seed)
    sources = [_speeches(corpus, random) for corpus in corpora]
    pool = min(_WORDS_SHUFFLED, recipe.steps * recipe.rows * ROW)
    quotas = pool * np.array(weights) / sum(weights)
    while True:
        speeches = list(chain.from_iterable(map(_take, sources, quotas)))
        random.shuffle(speeches)
        examples = _misrecognise(speeches, recipe, random)
        count = len(examples) // (ROW * recipe.rows)
        rows = random.permutation(examples[: count * recipe.rows * ROW].reshape(-1, ROW, WIDTH + 2))
        yield from rows.reshape(count, recipe.rows, ROW, WIDTH + 2).swapaxes(1, 2)


def _speeches(corpus: Corpus, random: Generator) -> Iterator[Ids]:
    """The corpus over and over, cut and shuffled anew each time."""
    while True:
        inner = corpus.bounds[1:-1]
        cuts = inner[random.random(len(inner)) < 1 / corpus.parts_in_a_speech]
        bounds = [0, *cuts.tolist(), len(corpus.examples)]
        for speech in random.permutation(len(bounds) - 1).tolist():
            yield corpus.examples[bounds[speech] : bounds[speech + 1]]


def _take(speeches: Iterator[Ids], words: float) -> Iterator[Ids]:
    while words > 0:
        speech = next(speeches)
        words -= len(speech)
        yield speech


def _misrecognise(speeches: Sequence[Ids], recipe: Recipe, random: Generator) -> Ids:
    """Join the speeches. In half of them, words are replaced, lost and added.

    In all of them a few words are made unknown, so that the network learns to do without.
    """
    examples = np.concatenate([part for speech in speeches for part in (speech, _EDGE)])
    is_word = examples[:, 0] != EDGE
    words = examples[is_word, :WIDTH]
    rates = recipe.error_rate * random.integers(2, size=len(speeches))
    rate = np.repeat(rates, [len(speech) + 1 for speech in speeches]) * is_word

    def some(chance: Floats) -> Ids:
        return np.flatnonzero(random.random(len(examples)) < chance)

    examples[some(recipe.word_dropout * is_word), 0] = UNKNOWN
    replaced, lost, added = some(0.6 * rate), some(0.25 * rate), some(0.15 * rate)
    examples[replaced, :WIDTH] = random.choice(words, len(replaced))
    examples[replaced, CASE] = NO_LABEL
    heirs = lost[examples[lost - 1, MARK] == 0] - 1  # a lost word's mark stays in its gap
    examples[heirs, MARK] = examples[heirs + 1, MARK]
    extra = np.column_stack(
        [random.choice(words, len(added)), np.tile([0, NO_LABEL], (len(added), 1))]
    )
    return np.insert(
        np.delete(examples, lost, axis=0), added - lost.searchsorted(added), extra, axis=0
    )
