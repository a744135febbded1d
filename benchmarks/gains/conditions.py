"""What the translator is given under each condition, and what becomes of its output."""

import re
from collections.abc import Iterable, Sequence
from operator import itemgetter
from pathlib import Path

from sayline import Punctuator, Stream
from sayline.files import read_lines
from sayline.punctuation.punctuator import Punctuated
from sayline.punctuation.spelling import split_mark
from sayline_schemas.networks import Column
from sayline_training.punctuation.train_ngram import Settings, train


def transcript(text: str) -> str:
    """A sentence as a perfect recogniser would give it: no marks, and no capitals."""
    return " ".join(filter(None, (split_mark(word)[0] for word in text.split())))


def without_marks(text: str) -> str:
    """Capitals stay, so that the conditions differ in punctuation alone. So do `3.` and `U.S.`."""
    return re.sub(r"(?:(?<!\d)(?<!\.\w)\.|[,?!;:])+(?= |$)|\.$", "", text)


def with_one_punctuation(merged: Punctuated) -> Punctuated:
    """The recogniser's doubts stay, and the punctuator's go."""
    columns = tuple(
        Column(arcs=((max(each.arcs, key=itemgetter(1))[0], 1.0),), punctuation=True)
        if each.punctuation
        else each
        for each in merged.columns
    )
    return Punctuated(merged.text, columns)


def streamed(punctuator: Punctuator, words: Iterable[str]) -> list[str]:
    """A document's sentences, as a stream finds them."""
    stream = Stream(punctuator)
    return [each.text for each in (*stream.feed(" ".join(words)), *stream.flush())]


def german_punctuator(corpus: Path, folder: Path) -> Punctuator:
    """The manual's German 3-gram. Its text is older than the spelling `dass`."""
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
