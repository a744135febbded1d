"""Punctuated text in, a hidden-event model folder out."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from rich.markup import escape
from rich.progress import Progress

from sayline.files import name_of, read_lines
from sayline.punctuation.ngram.hidden_events import KIND, HiddenEventModel
from sayline.punctuation.spelling import MARKS
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import Manifest, ModelFolder, TrainingData, write_model
from sayline_training.progress import progress_bars
from sayline_training.punctuation.corpus import check_marks, short_names
from sayline_training.punctuation.evaluate import held_out_scores
from sayline_training.punctuation.ngram.capitals import CapitalCounter
from sayline_training.punctuation.ngram.counting import count_ngrams, encode
from sayline_training.punctuation.ngram.kneser_ney import kneser_ney
from sayline_training.punctuation.ngram.tokens import tokenise
from sayline_training.punctuation.transcript import read_transcript


@dataclass(frozen=True)
class Settings:
    """The size of a model, and its marks. `max_ngrams` counts those of two tokens or more."""

    order: int
    max_words: int
    max_ngrams: int
    marks: str = "".join(MARKS)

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
