"""NTREX's news documents, in English and German, parted into development and test."""

import random
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from sayline.files import read_lines


@dataclass(frozen=True)
class Sentence:
    number: int
    document: str
    english: str
    german: str


def read_ntrex(folder: Path, tuning: int, testing: int) -> tuple[list[Sentence], list[Sentence]]:
    """Whole documents in a seeded order, until each part has at least so many sentences."""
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
