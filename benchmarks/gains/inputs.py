"""The translator's inputs: NTREX's news as text without marks, and as recognised speech."""

import random
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from pathlib import Path

import numpy as np
import soxr
from huggingface_hub import hf_hub_download
from piper import PiperVoice, SynthesisConfig
from pocketsphinx import Decoder

from sayline import Punctuator, Stream
from sayline.files import read_lines
from sayline.formats import network_of, read
from sayline.formats.reading import spoken
from sayline.punctuation.punctuator import Punctuated
from sayline.punctuation.spelling import split_mark
from sayline_schemas.networks import Column
from sayline_training.punctuation.train_ngram import Settings, train

VOICE = "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"
SAMPLE_RATE = 16_000
NO_NOISE = SynthesisConfig(noise_scale=0, noise_w_scale=0)  # so that every run is the same


@dataclass(frozen=True)
class Sentence:
    number: int
    document: str
    english: str
    german: str


def read_ntrex(folder: Path, tuning: int, testing: int) -> tuple[list[Sentence], list[Sentence]]:
    """Return development and test sentences, at least `tuning` and `testing` of them.

    Documents are taken whole, in a seeded order.
    """
    names = ["DOCUMENT_IDS.tsv", "newstest2019-src.eng.txt", "newstest2019-ref.deu.txt"]
    rows = zip(*(map(str.strip, read_lines(folder / name)) for name in names), strict=True)
    sentences = (Sentence(number, *row) for number, row in enumerate(rows))
    documents = [list(its) for _, its in groupby(sentences, lambda each: each.document)]
    random.Random(0).shuffle(documents)
    development: list[Sentence] = []
    test: list[Sentence] = []
    for part, size in ((development, tuning), (test, testing)):
        while documents and len(part) < size:
            part.extend(documents.pop())
    return development, test


def transcript(text: str) -> str:
    """Write a sentence as a perfect recogniser would: with no marks, and no capitals."""
    return " ".join(filter(None, (split_mark(word)[0] for word in text.split())))


def without_marks(text: str) -> str:
    """Remove the marks, except in `3.` and `U.S.`. Capitals stay, so that only marks differ."""
    return re.sub(r"(?:(?<!\d)(?<!\.\w)\.|[,?!;:])+(?= |$)|\.$", "", text)


def with_one_punctuation(merged: Punctuated) -> Punctuated:
    """Keep only the likeliest arc of each punctuation column. The words' arcs all stay."""
    columns = tuple(
        Column(arcs=((max(each.arcs, key=itemgetter(1))[0], 1.0),), punctuation=True)
        if each.punctuation
        else each
        for each in merged.columns
    )
    return Punctuated(merged.text, columns)


def streamed(punctuator: Punctuator, words: Iterable[str]) -> list[str]:
    """Return a document's sentences, as a stream finds them."""
    stream = Stream(punctuator)
    return [each.text for each in (*stream.feed(" ".join(words)), *stream.flush())]


def german_punctuator(corpus: Path, folder: Path) -> Punctuator:
    """Train the manual's German 3-gram. Its text's old spelling `daß` becomes `dass`."""
    text, model = folder / "german.txt", folder / "german"
    lines = (re.sub(r"(?<=\S)\. ", " ", line).replace("daß", "dass") for line in read_lines(corpus))
    text.write_text("\n".join(lines), "utf-8")
    train([text], model, Settings(order=3, max_words=30_000, max_ngrams=10_000_000), [], "")
    return Punctuator.load(model)


def by_document(texts: Sequence[str], documents: Sequence[str]) -> list[str]:
    joined: dict[str, list[str]] = {}
    for document, text in zip(documents, texts, strict=True):
        joined.setdefault(document, []).append(text)
    return [" ".join(its) for its in joined.values()]


class Recogniser:
    """Has a Piper voice read each sentence, and PocketSphinx recognise it.

    The lattices and best paths are kept in a folder, since they take long to make.
    """

    def __init__(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder

    def hear(self, sentence: Sentence) -> tuple[str, tuple[Column, ...]]:
        """Return the recogniser's own best path, and the network of its lattice."""
        lattice, best = (self._folder / f"{sentence.number}.{end}" for end in ("slf", "txt"))
        if not best.exists():
            self._decoder.start_utt()
            self._decoder.process_raw(self._speak(sentence.english), full_utt=True)
            self._decoder.end_utt()
            words = filter(None, (spoken(each.word) for each in self._decoder.seg()))
            self._decoder.get_prob()  # it is this call that gives the lattice its posteriors
            self._decoder.get_lattice().write_htk(str(lattice))
            best.write_text(" ".join(words), "utf-8")
        [request] = read(lattice, "slf")
        return best.read_text("utf-8"), network_of(request)

    def _speak(self, text: str) -> bytes:
        samples = np.concatenate(
            [each.audio_int16_array for each in self._voice.synthesize(text, NO_NOISE)]
        )
        resampled = soxr.resample(samples, self._voice.config.sample_rate, SAMPLE_RATE)
        return np.pad(resampled, SAMPLE_RATE // 5).tobytes()

    @cached_property
    def _voice(self) -> PiperVoice:
        files = (hf_hub_download("rhasspy/piper-voices", VOICE + end) for end in ("", ".json"))
        return PiperVoice.load(next(files), next(files))

    @cached_property
    def _decoder(self) -> Decoder:
        # Weigh the language model in the posteriors as in the best path. The default is flatter.
        return Decoder(loglevel="ERROR", ascale=9.5)
