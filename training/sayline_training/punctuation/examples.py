"""A tagger's training examples: transcripts made to look like a recogniser's output.

`vary_spelling` rewrites English as other recognisers would, with numbers in words and no fillers.
`encode` turns a transcript into rows of numbers, and `batches` shuffles them and adds errors.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from sayline.punctuation.model import LONG_PAUSES, Case, Floats, Ids, Mask, Token
from sayline.punctuation.spelling import COMMA
from sayline.punctuation.tagger import (
    CUES,
    EDGE,
    FIRST_WORD,
    NEW_SPEAKER,
    NO_CUE,
    OPEN_PAUSES,
    PAUSE_BINS,
    PAUSES,
    SAME_SPEAKER,
    UNKNOWN,
    Features,
    form,
)
from sayline_schemas.networks import EMPTY
from sayline_training.punctuation.recipe import Recipe
from sayline_training.punctuation.transcript import NO_SPEAKER, Transcript

_FILLERS = frozenset({"uh", "um", "er", "erm", "ah", "eh"})
_UNITS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
).split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_SCALES = {10**9: "billion", 10**6: "million", 1_000: "thousand", 100: "hundred"}
_NUMBER = re.compile(r"(\d{1,3}(?:,\d{3}){1,3}|\d{1,4})(?:\.(\d+))?", re.ASCII)
_STRETCH = 300  # words in a row that are written one way
_SHARE_IN_WORDS, _SHARE_WITHOUT_FILLERS = 0.4, 0.15

Examples: TypeAlias = NDArray[np.int32]

ROW = 64
NO_LABEL = -100  # PyTorch's losses ignore it

# The columns of an example: the five rows of its features, and then its two labels.
WORD, PAUSE, SPEAKER, MARK, CASE = 0, 3, 4, 5, 6
SPELLING, FEATURES = slice(WORD, PAUSE), slice(WORD, MARK)

# The cues open every vocabulary that is trained here, so their rows are known.
_ROW_OF = {cue: row for row, cue in enumerate(CUES, FIRST_WORD)}
_NO_CUE, _SAME, _NEW = _ROW_OF[NO_CUE], _ROW_OF[SAME_SPEAKER], _ROW_OF[NEW_SPEAKER]
_PAUSES = np.array([_ROW_OF[cue] for cue in PAUSES])
_OPEN_PAUSES = np.array([_ROW_OF[cue] for cue in OPEN_PAUSES])
BREAKS = np.array([_NEW, *_OPEN_PAUSES])
"""The rows of the cues at which a stream decides without the next word."""

_UNTIMED = -1  # until a batch is made, the PAUSE column has milliseconds, or this
_EDGE = np.array([[EDGE, EDGE, EDGE, _UNTIMED, _NO_CUE, NO_LABEL, NO_LABEL]], np.int32)
_WORDS_SHUFFLED = 1_000_000
_SENTENCES_IN_A_SPEECH = 16

# The share of the speeches that are treated in each way.
_CUT_INTO_TURNS = 0.2
_WITH_WRONG_WORDS = 0.4
_WITH_WRONG_SPEAKERS = 0.25
_WITHOUT_SPEAKERS = 0.25
_WITHOUT_TIMES = 0.2
_WITH_BORROWED_TIMES = 0.25
_WITH_SHORTER_PAUSES = 0.3


@dataclass(frozen=True)
class Corpus:
    """Examples, [word, column], and the indices at which a sentence, turn or recording begins."""

    examples: Examples
    sentences: Ids
    turns: Ids
    recordings: Ids


def vocabulary_of(texts: Sequence[Transcript], weights: Sequence[float], size: int) -> list[str]:
    """Return the cues, and the words that training will meet most often.

    Words that are seen only once are left out, so that the network learns the unknown word.
    """
    met: dict[str, float] = defaultdict(float)
    for text, weight in zip(texts, weights, strict=True):
        for word, count in Counter(text.words).items():
            met[form(word)] += (count - 1) * weight / len(text)
    commonest = sorted(met, key=met.__getitem__, reverse=True)[:size]
    return [*CUES, *(word for word in commonest if met[word])]


def encode(text: Transcript, features: Features, marks: Sequence[str]) -> Corpus:
    """Turn a transcript into examples, with a row of features and labels for each word."""
    distinct = {word: index for index, word in enumerate(dict.fromkeys(text.words))}
    indices = np.fromiter(map(distinct.__getitem__, text.words), np.int64)
    examples = np.empty((len(text), CASE + 1), np.int32)
    examples[:, FEATURES] = features(map(Token, distinct)).astype(np.int32)[indices]
    examples[:, PAUSE] = np.nan_to_num(1_000 * text.pauses(), nan=_UNTIMED).round()
    has_speaker = (text.speakers != NO_SPEAKER) & ~text.ends_recording()
    examples[has_speaker, SPEAKER] = np.where(text.ends_turn(), _NEW, _SAME)[has_speaker]
    examples[:, MARK], examples[:, CASE] = text.events(marks), text.cases
    # A capital at the start of a sentence gets no label, since any word would have it.
    examples[text.begins_sentence() & (text.cases == Case.CAPITALISED), CASE] = NO_LABEL
    if not text.cases.any():  # a recogniser wrote it, all in lower case
        examples[:, CASE] = NO_LABEL
    ends = text.ends_sentence(), text.ends_turn(), text.ends_recording()
    return Corpus(examples, *(np.flatnonzero(each) + 1 for each in ends))


def batches(
    corpora: Sequence[Corpus], weights: Sequence[float], recipe: Recipe
) -> Iterator[Examples]:
    """Yield endless batches, [ROW, recipe.rows, column], of speeches with edges between them."""
    random = np.random.default_rng(recipe.seed)
    sources = [_speeches(corpus, random) for corpus in corpora]
    timed = np.concatenate([each.examples[each.examples[:, PAUSE] >= 0] for each in corpora])
    size = ROW * recipe.rows
    pool = min(_WORDS_SHUFFLED, max(2, recipe.steps) * size)
    quotas = pool * np.array(weights) / sum(weights)
    while True:
        speeches = list(chain.from_iterable(map(_take, sources, quotas)))
        random.shuffle(speeches)
        noisy = _RecognitionNoise(speeches, random)
        noisy.borrow_pauses(timed)
        noisy.mistake_speakers()
        noisy.mistake_words(recipe)
        examples = noisy.with_cues()
        count = len(examples) // size
        rows = random.permutation(examples[: count * size].reshape(-1, ROW, CASE + 1))
        yield from rows.reshape(count, recipe.rows, ROW, CASE + 1).swapaxes(1, 2)


def _speeches(corpus: Corpus, random: Generator) -> Iterator[Examples]:
    """Yield the corpus over and over, cut and shuffled anew each time.

    A speech is some sentences, or one turn, as a lone message would have it.
    """
    while True:
        chosen = random.random(len(corpus.sentences)) < 1 / _SENTENCES_IN_A_SPEECH
        cuts = np.union1d(corpus.sentences[chosen], corpus.recordings)
        is_cut_up = random.random(len(cuts)) < _CUT_INTO_TURNS
        turns = corpus.turns[is_cut_up[cuts.searchsorted(corpus.turns)]]
        bounds = [0, *np.union1d(cuts, turns).tolist()]
        for speech in random.permutation(len(bounds) - 1).tolist():
            yield corpus.examples[bounds[speech] : bounds[speech + 1]]


def _take(speeches: Iterator[Examples], words: float) -> Iterator[Examples]:
    while words > 0:
        speech = next(speeches)
        words -= len(speech)
        yield speech


class _RecognitionNoise:
    """Joins speeches, and adds recognisers' errors. Each kind goes into some speeches."""

    def __init__(self, speeches: Sequence[Examples], random: Generator) -> None:
        self._examples: Examples = np.concatenate(
            [part for speech in speeches for part in (speech, _EDGE)]
        )
        self._random = random

    def borrow_pauses(self, timed: Examples) -> None:
        """Give untimed words the pauses that follow timed words with the same mark.

        Few texts have times. Without this, the network would take times as a sign of those
        texts' style, and would not learn to weigh a pause against other kinds of speech.
        """

        def kinds(examples: Examples) -> Ids:
            kind: Ids = 2 * examples[:, MARK] + (examples[:, SPEAKER] == _NEW)
            return kind

        examples, lenders = self._examples, kinds(timed)
        borrows = self._in_speeches(_WITH_BORROWED_TIMES) & (examples[:, PAUSE] == _UNTIMED)
        for kind in np.unique(lenders):
            found = borrows & (kinds(examples) == kind)
            examples[found, PAUSE] = self._random.choice(timed[lenders == kind, PAUSE], found.sum())

    def mistake_speakers(self) -> None:
        """Move changes of speaker by a word or two, and add a few where there is none."""
        speakers = self._examples[:, SPEAKER]
        is_noisy = self._in_speeches(_WITH_WRONG_SPEAKERS) & (speakers != _NO_CUE)
        moved = np.flatnonzero(is_noisy & (speakers == _NEW) & self._in_words(0.4))
        shifts = self._random.choice([-2, -1, -1, 1, 1, 2], len(moved))
        speakers[moved] = _SAME
        speakers[(moved + shifts).clip(0, len(speakers) - 1)] = _NEW
        speakers[is_noisy & self._in_words(0.003)] = _NEW

    def mistake_words(self, recipe: Recipe) -> None:
        """Replace, lose and add words. Make a few unknown, so the network learns to do without."""
        examples, random = self._examples, self._random
        words = examples[examples[:, WORD] != EDGE, SPELLING]
        is_noisy = self._in_speeches(_WITH_WRONG_WORDS)
        replaced, lost, added = (
            np.flatnonzero(is_noisy & self._in_words(share * recipe.error_rate))
            for share in (0.6, 0.25, 0.15)
        )
        examples[self._in_words(recipe.word_dropout), WORD] = UNKNOWN
        examples[replaced, SPELLING] = random.choice(words, len(replaced))
        examples[replaced, CASE] = NO_LABEL
        heirs = lost[examples[lost - 1, MARK] == 0] - 1  # what followed a lost word stays
        examples[heirs, PAUSE:CASE] = examples[heirs + 1, PAUSE:CASE]
        extra = examples[added]
        extra[:, SPELLING], extra[:, MARK:] = random.choice(words, len(added)), (0, NO_LABEL)
        extra[:, PAUSE] = extra[:, PAUSE].clip(max=0)
        extra[extra[:, SPEAKER] == _NEW, SPEAKER] = _SAME
        kept = np.delete(examples, lost, axis=0)
        self._examples = np.insert(kept, added - lost.searchsorted(added), extra, axis=0)

    def with_cues(self) -> Examples:
        """Return the examples with the rows of their cues, some of which are hidden.

        Some long pauses are given as a stream first learns of them: not over yet, and with the next
        speaker unknown.
        """
        examples = self._examples
        seconds = self._measured(examples[:, PAUSE] / 1_000)
        pauses = _PAUSES[np.digitize(seconds, PAUSE_BINS) - 1]
        heard = self._random.choice(len(LONG_PAUSES), len(examples), p=(0.6, 0.25, 0.15))
        goes_on = self._in_words(0.45) & (seconds >= np.array(LONG_PAUSES)[heard])
        pauses[goes_on] = _OPEN_PAUSES[heard[goes_on]]
        is_hidden = ~self._in_words(0.97) | np.roll(examples[:, WORD] == EDGE, -1)
        untimed = is_hidden | self._in_speeches(_WITHOUT_TIMES) | (examples[:, PAUSE] == _UNTIMED)
        examples[:, PAUSE] = np.where(untimed, _NO_CUE, pauses)
        is_hidden |= self._in_speeches(_WITHOUT_SPEAKERS) | goes_on & ~untimed & self._in_words(0.8)
        examples[is_hidden, SPEAKER] = _NO_CUE
        return examples

    def _measured(self, seconds: Floats) -> Floats:
        """Scale and shorten the pauses of each speech.

        Speakers differ in pace, and some recognisers count silence as part of a word.
        """
        pace = np.exp(0.6 * (self._for_each_speech() - 0.5))
        lost = 0.3 * self._for_each_speech() * self._in_speeches(_WITH_SHORTER_PAUSES)
        measured: Floats = (seconds * pace - lost).clip(min=0)
        return measured

    def _for_each_speech(self) -> Floats:
        """Draw a number from 0 to 1 for each speech, and return it for each of its words."""
        speech = np.cumsum(self._examples[:, WORD] == EDGE)
        draws: Floats = self._random.random(speech[-1] + 1)[speech]
        return draws

    def _in_speeches(self, share: float) -> Mask:
        return (self._for_each_speech() < share) & self._in_words(1)

    def _in_words(self, share: float) -> Mask:
        is_word: Mask = self._examples[:, WORD] != EDGE
        return is_word & (self._random.random(len(is_word)) < share)


def vary_spelling(text: Transcript, random: Generator) -> Transcript:
    """Spell out the numbers in some stretches of a text, and drop the fillers in some."""

    def stretches(words: int, share: float) -> Mask:
        return (random.random(words // _STRETCH + 1) < share).repeat(_STRETCH)[:words]

    text = without_fillers(text, stretches(len(text), _SHARE_WITHOUT_FILLERS))
    return with_numbers_in_words(text, stretches(len(text), _SHARE_IN_WORDS))


def without_fillers(text: Transcript, where: Mask) -> Transcript:
    """Drop fillers, and the commas that set them off. The end of a sentence stays."""
    dropped = where & np.fromiter(map(_FILLERS.__contains__, text.words), bool)
    marks, begins = text.marks.copy(), text.begins_sentence()
    for index in np.flatnonzero(dropped & ~begins)[::-1]:
        if marks[index] != COMMA:
            marks[index - 1] = marks[index] or marks[index - 1]
        elif marks[index - 1] == COMMA:
            marks[index - 1] = EMPTY
    return replace(text, marks=marks)[~dropped]


def with_numbers_in_words(text: Transcript, where: Mask) -> Transcript:
    """Replace each number by its words. Its mark and its pause follow the last of them."""
    is_numeric = {word for word in set(text.words) if _NUMBER.fullmatch(word)}.__contains__
    numbers = np.flatnonzero(where & np.fromiter(map(is_numeric, text.words), bool))
    spelled = [in_words(text.words[index], text.written[index]) for index in numbers]
    lengths = np.ones(len(text), np.int64)
    lengths[numbers] = list(map(len, spelled))
    longer = text[np.arange(len(text)).repeat(lengths)]
    for end, words in zip(lengths.cumsum()[numbers], spelled, strict=True):
        start, last = end - len(words), end - 1
        longer.words[start:end], longer.cases[start:end] = words, Case.AS_GIVEN
        longer.marks[start:last], longer.ends[start:last] = EMPTY, longer.starts[start]
    return longer


def in_words(number: str, written: str = "") -> list[str]:
    """Say a number in digits. `written` has the signs around it, such as `%`."""
    whole, _, decimals = number.partition(".")
    value = int(whole.replace(",", ""))
    is_year = len(whole) == 4 and value % 100 >= 10
    words = [*_cardinal(value // 100), *_cardinal(value % 100)] if is_year else _cardinal(value)
    if decimals:
        words += ["point", *(_UNITS[int(digit)] for digit in decimals)]
    return words + ["percent"] * ("%" in written)


def _cardinal(value: int) -> list[str]:
    if value < len(_UNITS):
        return [_UNITS[value]]
    scale = next((scale for scale in _SCALES if value >= scale), 10)
    times, rest = divmod(value, scale)
    head = [_TENS[times - 2]] if scale == 10 else [*_cardinal(times), _SCALES[scale]]
    return head + (_cardinal(rest) if rest else [])
