"""Reading a language model in the ARPA format of SRILM, KenLM and others."""

import math
import re
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sayline.files import read_lines
from sayline.punctuation.ngrams import MAX_ORDER, MIN_ORDER, RESERVED, Ngrams, key
from sayline_schemas.errors import InputError

# The n-grams of one order, as token ids, each with its log probability and back-off weight.
_Section = dict[tuple[int, ...], tuple[float, float]]

_CONTEXT_ONLY = (-math.inf, 0.0)
_COUNT = re.compile(r"ngram\s+\d+\s*=\s*(\d{1,18})")
_FIELD = re.compile(r"[^ \t]+")  # other white space can be part of a token


def read_arpa(path: Path) -> Ngrams:
    """Read an ARPA file, compressed or not."""
    lines = _body(path)
    counts = []
    for _, line in lines:
        if not (count := _COUNT.fullmatch(line)):
            break  # at the heading of the unigrams
        counts.append(int(count[1]))
    if not MIN_ORDER <= len(counts) <= MAX_ORDER:
        raise InputError(
            f"{path}: a model of order {len(counts)}; give one of order {MIN_ORDER} to {MAX_ORDER}"
        )
    ids = {token: index for index, token in enumerate(RESERVED)}
    sections = [_section(path, lines, n, count, ids) for n, count in enumerate(counts, 1)]
    return _trie(tuple(ids), sections)


def _body(path: Path) -> Iterator[tuple[int, str]]:
    """Return the numbered lines after the heading of the data, without the blank ones."""
    lines = enumerate((line.strip(" \t") for line in read_lines(path)), 1)
    if not any(line == "\\data\\" for _, line in lines):
        raise InputError(f"{path}: no \\data\\ line; give an ARPA file or a model folder")
    return ((number, line) for number, line in lines if line)


def _section(
    path: Path, lines: Iterator[tuple[int, str]], order: int, count: int, ids: dict[str, int]
) -> _Section:
    """Read the n-grams of one order and the heading after them. Each new token gets an id."""
    section: _Section = {}
    for number, line in lines:
        if line.startswith("\\"):
            break
        fields = _FIELD.findall(line)
        ngram = tuple(ids.setdefault(token, len(ids)) for token in fields[1 : order + 1])
        try:
            section[ngram] = _scores(fields, order)
        except ValueError:
            raise InputError(
                f"{path}, line {number}: not a log probability, a {order}-gram and perhaps a "
                "back-off weight; write the model again"
            ) from None
    if len(section) != count:
        raise InputError(
            f"{path}: {len(section)} {order}-grams, where the header says {count}; "
            "copy the whole file again"
        )
    return section


def _scores(fields: list[str], order: int) -> tuple[float, float]:
    """Return a line's log probability and back-off weight, or raise `ValueError`."""
    [backoff] = fields[order + 1 :] or ["0"]
    scores = float(fields[0]), float(backoff)
    if len(fields) <= order or not sum(scores) < math.inf:  # NaN fails the comparison too
        raise ValueError
    return scores


def _trie(vocabulary: tuple[str, ...], sections: list[_Section]) -> Ngrams:
    """Store the n-grams as a trie, adding the contexts and the unigrams that the file lacks."""
    # Pruning can drop the context of an n-gram that it keeps, and a model need not list <unk>.
    for shorter, longer in zip(sections[-2::-1], sections[::-1], strict=False):
        for ngram in longer:
            shorter.setdefault(ngram[:-1], _CONTEXT_ONLY)
    for token in range(len(vocabulary)):
        sections[0].setdefault((token,), _CONTEXT_ONLY)

    ngrams = [ngram for section in sections for ngram in sorted(section)]
    nodes = {ngram: node for node, ngram in enumerate([(), *ngrams], -1)}
    contexts, tokens = np.array([(nodes[ngram[:-1]], ngram[-1]) for ngram in ngrams]).T
    scores = np.array([sections[len(ngram) - 1][ngram] for ngram in ngrams])
    keys = key(contexts, tokens, len(vocabulary))
    log_probabilities, backoffs = scores.T.copy()  # `take` copies a strided array on every call
    return Ngrams(len(sections), vocabulary, keys, log_probabilities, backoffs)
