"""Acts and their texts, from a file in any of the formats or from a folder of such files."""

from sayline_training.nlg.corpus.files import find_part, read_corpus, read_handcrafted, read_rows
from sayline_training.nlg.corpus.rows import Corpus, Row

__all__ = [
    "Corpus",
    "Row",
    "find_part",
    "read_corpus",
    "read_handcrafted",
    "read_rows",
]
