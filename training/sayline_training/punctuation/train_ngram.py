"""Punctuated text in, a hidden-event model folder out."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path

from rich.markup import escape
from rich.progress import Progress

from sayline.files import name_of, read_lines
from sayline.punctuation.hidden_events import KIND, Capitals, HiddenEventModel
from sayline.punctuation.spelling import FULL_STOP, MARKS, ends_sentence, split_mark
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import Manifest, ModelFolder, TrainingData, write_model
from sayline_training.progress import progress_bars
from sayline_training.punctuation.counting import count_ngrams, encode, tokenise
from sayline_training.punctuation.evaluate import held_out_scores
from sayline_training.punctuation.kneser_ney import kneser_ney
from sayline_training.punctuation.transcript import check_marks, read_transcript, short_names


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
    marks, counter = set(settings.marks), CapitalCounter()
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


_MIN_SHARE = 0.9  # a capital where none belongs reads worse than one that is missing


class CapitalCounter:
    """Looks on as a text is read, so that the text need be read only once."""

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
        for written, count in self._written.items():
            word, _ = split_mark(written)
            totals[word] += count
            forms[word, _form(word, written)] += count
        return Capitals(
            form
            for (word, form), count in sorted(forms.items())
            if form != word and word in vocabulary and count >= _MIN_SHARE * totals[word]
        )


def _form(word: str, written: str) -> str:
    """The word in capitals or with one, if it is written so; `McCain` is neither."""
    text = unicodedata.normalize("NFC", written).replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    return next((form for form in (word.upper(), word.capitalize()) if form in text), word)
