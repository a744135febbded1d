"""Training a hidden-event n-gram model on punctuated text, and writing one in the ARPA format.

The text becomes words and marks, and their n-grams are counted. The counts are smoothed by
interpolated modified Kneser-Ney (Chen and Goodman 1998), and pruned.
"""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache, partial
from itertools import count, pairwise
from pathlib import Path

import numpy as np
from rich.markup import escape
from rich.progress import Progress

from sayline.files import name_of, read_lines
from sayline.punctuation.hidden_events import KIND, Capitals, HiddenEventModel
from sayline.punctuation.model import Floats, Ids, Mask
from sayline.punctuation.ngrams import END, RESERVED, START, UNKNOWN, Ngrams, key
from sayline.punctuation.spelling import FULL_STOP, KNOWN_MARKS, MARKS, ends_sentence, split_mark
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import Manifest, ModelFolder, TrainingData, write_model
from sayline_training.progress import progress_bars
from sayline_training.punctuation.evaluate import held_out_scores
from sayline_training.punctuation.transcript import (
    check_marks,
    read_transcript,
    short_names,
    written_words,
)

_SENTENCES_PER_PASSAGE = 8
"""The text is cut into passages, so that the model learns how texts begin and end, and also what
follows a full stop inside one."""

_CLOSING_MARKS = frozenset(filter(ends_sentence, KNOWN_MARKS))
_START, _UNKNOWN = RESERVED.index(START), RESERVED.index(UNKNOWN)

_FALLBACK_DISCOUNTS = (0, 0.5, 1, 1.5)
_MARK_WEIGHT = 4  # in pruning; the best of 1, 2, 4 and 8 on held-out speeches

_LOG_ZERO = -99  # how the format writes a probability of 0

_MIN_SHARE = 0.9  # a capital where none belongs reads worse than one that is missing


@dataclass(frozen=True)
class Settings:
    """The size of a model, and its marks. `max_ngrams` counts those of two tokens or more."""

    order: int
    max_words: int
    max_ngrams: int
    marks: str = "".join(MARKS)
    language: str | None = None

    def __post_init__(self) -> None:
        check_marks(self.marks)


def train(
    texts: Sequence[Path], out: Path, settings: Settings, held_out: Sequence[Path], credit: str
) -> ModelFolder:
    """Count, smooth and prune; score the model as it will be loaded; write its folder."""
    names = short_names([*texts, *held_out])
    # Read first, so that a mistyped path is reported before the long work and not after it.
    references = {names[path]: read_transcript(path, settings.marks) for path in held_out}
    with progress_bars() as bars:
        files = _estimate(texts, settings, bars)
    manifest = Manifest(
        kind=KIND,
        name=out.resolve().name,
        data=TrainingData(sources=tuple(names[path] for path in texts), credit=credit),
        settings=asdict(settings),
        scores=held_out_scores(HiddenEventModel.from_files(files), references),
    )
    return write_model(out, manifest, files)


def _estimate(texts: Sequence[Path], settings: Settings, bars: Progress) -> dict[str, bytes]:
    marks, counter = set(settings.marks), _CapitalCounter()
    tokens = tokenise(counter.watch(_lines(texts, bars)), marks)
    vocabulary, text = encode(tokens, settings.max_words)
    if marks.isdisjoint(vocabulary):
        raise InputError(
            f"{', '.join(map(name_of, texts))}: no word is followed by one of "
            f"{' '.join(settings.marks)}; give punctuated text"
        )
    counting = count_ngrams(text, len(vocabulary), settings.order)
    levels = list(bars.track(counting, settings.order, description="Counting each order"))
    smoothing = bars.add_task("Smoothing and pruning", total=1)
    ngrams = kneser_ney(vocabulary, levels, settings.max_ngrams)
    bars.advance(smoothing)
    return ngrams.to_files() | counter.capitals(set(vocabulary)).to_files()


def _lines(texts: Sequence[Path], bars: Progress) -> Iterator[str]:
    for path in texts:
        task = bars.add_task(f"Reading lines of {escape(path.name)}", total=None)
        lines = 0
        for line in read_lines(path):
            lines += 1
            bars.advance(task)
            yield line
        bars.update(task, total=lines)  # known only now, since the file is read as a stream


def tokenise(lines: Iterable[str], marks: Collection[str] = MARKS) -> Iterator[str]:
    """Yield words and marks, at most one mark after each word.

    Line ends are ignored. If each line of one sentence were a text of its own, no word would ever
    follow a full stop, and the model would never predict one inside a segment.
    """
    split = lru_cache(maxsize=2**18)(partial(split_mark, marks=marks))
    gap_is_open = False
    for line in lines:
        for word, mark in map(split, written_words(line)):
            if word:
                yield word
                gap_is_open = True
            if mark and gap_is_open:
                yield mark
                gap_is_open = False


@dataclass(frozen=True, eq=False)
class _Level:
    """The n-grams of one order, sorted. `contexts` and `suffixes` are indices in the level below.

    Below the unigrams there is only the empty n-gram, at index 0.
    """

    contexts: Ids  # the n-gram without its last token
    suffixes: Ids  # the n-gram without its first token
    tokens: Ids  # its last token
    counts: Ids


def encode(tokens: Iterable[str], max_words: int) -> tuple[tuple[str, ...], Ids]:
    """Return the vocabulary, and the text as ids. Words beyond the commonest become <unk>."""
    ids = defaultdict(count(len(RESERVED)).__next__, zip(RESERVED, count()))
    text = np.fromiter(map(ids.__getitem__, _in_passages(tokens)), np.int64)
    counts = dict(zip(ids, np.bincount(text, minlength=len(ids)).tolist(), strict=True))
    words = sorted(ids.keys() - {*RESERVED, *KNOWN_MARKS}, key=lambda word: (-counts[word], word))
    vocabulary = (*RESERVED, *(mark for mark in KNOWN_MARKS if mark in ids), *words[:max_words])
    kept = dict(zip(vocabulary, count()))
    return vocabulary, np.array([kept.get(token, _UNKNOWN) for token in ids])[text]


def _in_passages(tokens: Iterable[str]) -> Iterator[str]:
    yield START
    sentences = 0
    for token in tokens:
        if sentences == _SENTENCES_PER_PASSAGE:
            yield from (END, START)
            sentences = 0
        yield token
        sentences += token in _CLOSING_MARKS
    yield END


def count_ngrams(text: Ids, vocabulary_size: int, order: int) -> Iterator[_Level]:
    """Yield each order's level. No n-gram reaches back past <s>, which is never predicted."""
    predicted = np.flatnonzero(text != _START)
    empty = np.zeros(vocabulary_size, np.int64)
    counts = np.bincount(text[predicted], minlength=vocabulary_size)
    yield _Level(empty, empty, np.arange(vocabulary_size), counts)

    ending_at = text  # the n-gram that ends at each token, as an index in the last level, or -1
    for _ in range(1, order):
        ends = predicted[ending_at[predicted - 1] >= 0]
        keys = key(ending_at[ends - 1], text[ends], vocabulary_size)
        _, first, indices, counts = np.unique_all(keys)
        example = ends[first]
        yield _Level(ending_at[example - 1], ending_at[example], text[example], counts)
        ending_at = np.full(len(text), -1)
        ending_at[ends] = indices


@dataclass(frozen=True, eq=False)
class _Estimate:
    """For each n-gram of a level: P(token | context), and the part that the lower order gave."""

    probabilities: Floats
    backed_off: Floats
    backoffs: Floats  # one for each context, that is, for each n-gram of the level below


def kneser_ney(vocabulary: tuple[str, ...], levels: Sequence[_Level], max_ngrams: int) -> Ngrams:
    """_Estimate the whole model, choose the n-grams worth keeping, and estimate it again."""
    everything = [np.ones(len(level.counts), np.bool) for level in levels]
    whole = list(_interpolate(levels, everything))
    kept = _prune(levels, list(_gains(vocabulary, levels, whole)), max_ngrams)
    return _trie(vocabulary, levels, kept, list(_interpolate(levels, kept)))


def _adjusted_counts(levels: Sequence[_Level], kept: Sequence[Mask]) -> list[Ids]:
    """Return Kneser and Ney's counts of distinct left neighbours, allowing for pruning.

    A longer n-gram that is kept counts once for its suffix. One that is pruned gives its suffix
    its whole count, since the suffix must now predict in its place.
    """
    adjusted = [level.counts.copy() for level in levels]
    for counts, longer, keep in zip(adjusted, levels[1:], kept[1:], strict=False):
        np.subtract.at(counts, longer.suffixes[keep], longer.counts[keep] - 1)
    return adjusted


def discounts(counts: Ids) -> Floats:
    """Return what to take off a count of 0, 1, 2, and 3 or more."""
    n = np.bincount(counts.clip(max=5), minlength=6)[1:5]  # how many were seen 1 to 4 times
    if n.all():
        y = n[0] / (n[0] + 2 * n[1])
        estimates = np.arange(1, 4) - np.arange(2, 5) * y * n[1:] / n[:-1]
        if (estimates > 0).all():
            return np.array([0, *estimates])
    return np.array(_FALLBACK_DISCOUNTS)  # too little text to estimate them


def _interpolate(levels: Sequence[_Level], kept: Sequence[Mask]) -> Iterator[_Estimate]:
    """Discount each order, and share what that frees as the order below would."""
    lower = np.array([1 / (len(levels[0].tokens) - 1)])  # uniform over all tokens but <s>
    for level, keep, counts in zip(levels, kept, _adjusted_counts(levels, kept), strict=True):
        totals = np.bincount(level.contexts, counts, len(lower))
        discounted = keep * (counts - discounts(counts)[counts.clip(max=3)])
        own = discounted / totals[level.contexts]
        backoffs = np.ones(len(lower)) - np.bincount(level.contexts, own, len(lower))
        backed_off = backoffs[level.contexts] * lower[level.suffixes]
        lower = own + backed_off
        yield _Estimate(lower, backed_off, backoffs)


def _gains(
    vocabulary: Sequence[str], levels: Sequence[_Level], estimates: Sequence[_Estimate]
) -> Iterator[Floats]:
    """Yield what each n-gram adds to the log likelihood. One with a mark counts for more."""
    is_mark = np.isin(vocabulary, KNOWN_MARKS)
    has_mark = np.array([False])
    for level, estimate in zip(levels, estimates, strict=True):
        has_mark = has_mark[level.contexts] | is_mark[level.tokens]
        gain = np.log(estimate.probabilities / estimate.backed_off)
        expected_count = level.counts - 0.5  # new text has a rare n-gram less often than this one
        yield np.where(has_mark, _MARK_WEIGHT, 1) * expected_count * gain


def _prune(levels: Sequence[_Level], own_gains: Sequence[Floats], max_ngrams: int) -> list[Mask]:
    """Keep the unigrams, and the longer n-grams that are worth most."""
    gains = [each.copy() for each in own_gains]
    for order in range(len(levels) - 1, 0, -1):  # what stays needs its context and its suffix
        np.maximum.at(gains[order - 1], levels[order].contexts, gains[order])
        np.maximum.at(gains[order - 1], levels[order].suffixes, gains[order])
    ranked = np.sort(np.concatenate(gains[1:]))[::-1]
    threshold = ranked[max_ngrams] if max_ngrams < len(ranked) else -np.inf
    return [np.ones(len(gains[0]), np.bool), *(gain > threshold for gain in gains[1:])]


def _trie(
    vocabulary: tuple[str, ...],
    levels: Sequence[_Level],
    kept: Sequence[Mask],
    estimates: Sequence[_Estimate],
) -> Ngrams:
    keys: list[Ids] = []
    nodes = np.array([-1])  # the node of each n-gram kept in the level below
    for level, keep in zip(levels, kept, strict=True):
        first_node = sum(map(len, keys))
        keys.append(key(nodes[level.contexts[keep]], level.tokens[keep], len(vocabulary)))
        nodes = first_node + keep.cumsum() - 1
    keep = np.concatenate(kept)
    probabilities = np.concatenate([estimate.probabilities for estimate in estimates])
    backoffs = np.concatenate([*(each.backoffs for each in estimates[1:]), np.ones(len(kept[-1]))])
    return Ngrams(
        order=len(levels),
        vocabulary=vocabulary,
        keys=np.concatenate(keys),
        log_probabilities=np.log10(probabilities[keep]),
        backoffs=np.log10(backoffs[keep]),
    )


class _CapitalCounter:
    """Counts how words are capitalised inside sentences, as the lines pass through it."""

    def __init__(self) -> None:
        self._written: Counter[str] = Counter()

    def watch(self, lines: Iterable[str]) -> Iterator[str]:
        closes = lru_cache(maxsize=2**18)(ends_sentence)
        words = [FULL_STOP]
        for line in lines:
            words = [words[-1], *line.split()]
            self._written.update(word for before, word in pairwise(words) if not closes(before))
            yield line

    def capitals(self, vocabulary: Collection[str]) -> Capitals:
        totals: Counter[str] = Counter()
        forms: Counter[tuple[str, str]] = Counter()
        for written, uses in self._written.items():
            word, _ = split_mark(written)
            totals[word] += uses
            forms[word, _form(word, written)] += uses
        return Capitals(
            form
            for (word, form), uses in sorted(forms.items())
            if form != word and word in vocabulary and uses >= _MIN_SHARE * totals[word]
        )


def _form(word: str, written: str) -> str:
    """Return the word in capitals, or capitalised, if it is written so. `McCain` is neither."""
    text = unicodedata.normalize("NFC", written).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return next((form for form in (word.upper(), word.capitalize()) if form in text), word)


def arpa_lines(ngrams: Ngrams) -> Iterator[str]:
    """Yield the lines of an ARPA file, without their ends. Scores keep all their digits."""
    contexts, tokens = np.divmod(ngrams.keys, len(ngrams.vocabulary))
    texts = [""]  # a key counts its context from 1, leaving 0 for the empty one
    sections: list[list[str]] = [[] for _ in range(ngrams.order)]
    scores = ngrams.log_probabilities.clip(_LOG_ZERO).tolist()
    for context, token, score, backoff in zip(
        contexts.tolist(), tokens.tolist(), scores, ngrams.backoffs.tolist(), strict=True
    ):
        text = f"{texts[context]} {ngrams.vocabulary[token]}".lstrip()
        texts.append(text)
        sections[text.count(" ")].append(f"{score}\t{text}" + (f"\t{backoff}" if backoff else ""))

    yield "\\data\\"
    yield from (f"ngram {order}={len(lines)}" for order, lines in enumerate(sections, 1))
    for order, lines in enumerate(sections, 1):
        yield from ("", f"\\{order}-grams:", *lines)
    yield from ("", "\\end\\")
