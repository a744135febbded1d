"""Word vectors in GloVe's text format, to start the embeddings from."""

from pathlib import Path

from sayline.files import read_lines
from sayline.nlg.vocabulary import Vocabulary
from sayline_schemas.errors import InputError


def load_vectors(path: Path, vocabulary: Vocabulary) -> dict[int, list[float]]:
    """The vectors of the vocabulary's words, by word id. A line is a word and its numbers."""
    vectors: dict[int, list[float]] = {}
    for number, line in enumerate(read_lines(path), 1):
        word, _, numbers = line.partition(" ")
        if word in vocabulary.word_ids:
            try:
                vector = [float(each) for each in numbers.split()]
            except ValueError:
                vector = []
            if not vector or len(vector) != len(next(iter(vectors.values()), vector)):
                raise InputError(f"{path}, line {number}: not a word and its vector, as in GloVe")
            vectors[vocabulary.word_ids[word]] = vector
    if not vectors:
        raise InputError(
            f"{path}: has no vector for any word of the corpus; give a GloVe text file"
        )
    return vectors
