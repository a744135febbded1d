"""Step 1: a network's likeliest paths, written as the text that a translation model expects."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from operator import itemgetter

import numpy as np

from sayline.formats.paths import best_paths
from sayline.formats.text import columns_of, is_sound_label
from sayline_schemas.networks import Column

_STOPS = ".?!\N{ARABIC FULL STOP}\N{ARABIC QUESTION MARK}\N{DEVANAGARI DANDA}"
_MARKS = _STOPS + ",;:\N{ARABIC COMMA}"
MAX_WORDS = 80  # a sentence is cut here if it has not ended

# A short word with a capital, such as `Gov.`, is taken for an abbreviation.
_CLOSED_WORD = re.compile(r"(?:[?!]|\w{4}\.|(?<![\w.])[a-z]{2,3}\.|'[a-z]+\.)$")
_ABBREVIATIONS = frozenset({"dr.", "etc.", "jr.", "mr.", "mrs.", "ms.", "prof.", "st.", "vs."})


@dataclass(frozen=True, slots=True)
class Source:
    """One path's text, and the log of its posterior."""

    text: str
    log_posterior: float


def sources_of(columns: Sequence[Column], text: str, k: int) -> list[list[Source]]:
    """Return up to `k` distinct texts for each sentence, likeliest first.

    The words come from the columns, unless they have none. The capitals come from `text`, which is
    the network's consensus as the punctuator wrote it.
    """
    consensus = consensus_text(columns)
    if not any(map(str.isalnum, consensus)):
        columns, consensus = columns_of(text), text
    written = _marked_words(text) or _marked_words(consensus)
    pieces = []
    for piece, count in sentences_in(columns):
        own, written = written[:count], written[count:]
        pieces.append(_distinct(_closed(piece, own), own, k))
    return pieces


def consensus_text(columns: Sequence[Column]) -> str:
    """Write the consensus as text, for columns that come without a `text`."""
    return _path_text([word for column in columns for word in _best(column).split()], ())


def sentences_in(columns: Sequence[Column]) -> Iterator[tuple[Sequence[Column], int]]:
    """Yield the columns of each sentence of the consensus, with its number of words.

    A model that gets several sentences at once may leave some out, so each goes on its own. A sound
    label between two sentences counts as a sentence.
    """
    start, end, words = 0, None, 0
    for index, entry in enumerate(map(_best, columns)):
        stands_alone = is_sound_label(entry) and (end or not words)
        if not _is_mark(entry):
            if end or words >= MAX_WORDS:
                yield columns[start : end or index], words
                start, end, words = end or index, None, 0
            words += len(_marked_words(entry))
        if words and (stands_alone or _ends_sentence(entry)):
            end = index + 1
    if words:
        yield columns[start:], words


def _ends_sentence(entry: str) -> bool:
    if entry.lower() in _ABBREVIATIONS:
        return False
    return entry in tuple(_STOPS) or _CLOSED_WORD.search(entry) is not None


def _closed(columns: Sequence[Column], written: Sequence[str]) -> list[Column]:
    """Return the columns so that every path ends in a stop, if the `written` consensus does."""
    *body, last = columns
    is_gap = last.punctuation and _is_mark(_best(last))
    spoken = list(filter(None, map(_best, body if is_gap else columns)))
    closing = written[-1][-1] if written else " "
    if closing not in _STOPS or spoken[-1].endswith(closing):
        return list(columns)
    stops = tuple(arc for arc in last.arcs if is_gap and arc[0] in tuple(_STOPS))
    mark = Column(arcs=stops or ((closing, 1.0),), punctuation=True)
    return [*body, mark] if is_gap else [*columns, mark]


def _distinct(columns: Sequence[Column], written: Sequence[str], k: int) -> list[Source]:
    """Return the texts of the `k` best paths. Paths with the same text add up their posteriors."""
    posteriors: defaultdict[str, list[float]] = defaultdict(list)
    for path in best_paths(columns, k):
        tokens = [word for token in path.tokens for word in token.split()]
        posteriors[_path_text(tokens, written)].append(path.log_probability)
    sources = [
        Source(text, float(np.logaddexp.reduce(logs))) for text, logs in posteriors.items() if text
    ]
    return sources or [Source(" ".join(written), 0)]


def _best(column: Column) -> str:
    entry, _ = max(column.arcs, key=itemgetter(1))
    return entry.strip()


def _is_mark(token: str) -> bool:
    return not token.strip(_MARKS)


def _marked_words(text: str) -> list[str]:
    """Return the words of a text. A mark that stands alone joins the word before it."""
    words: list[str] = []
    for token in text.split():
        if not _is_mark(token):
            words.append(token)
        elif words:
            words[-1] += token
    return words


def _path_text(tokens: Sequence[str], consensus: Sequence[str]) -> str:
    """Write a path as text, with the capitals of `consensus`: the best path as it was written."""
    words: list[str] = []
    marks: list[str] = []
    for token in tokens:
        if not _is_mark(token):
            words.append(token)
            marks.append("")
        elif marks and not marks[-1]:  # two may meet where a path skips the word between
            marks[-1] = token
    begins = not consensus or not consensus[0].islower()
    written = []
    for word, mark in zip(_cased(words, consensus), marks, strict=True):
        written.append((word[0].upper() + word[1:] if begins and word.islower() else word) + mark)
        begins = mark.endswith(tuple(_STOPS))
    return " ".join(written)


def _cased(words: Sequence[str], consensus: Sequence[str]) -> list[str]:
    """Give each word the capitals of the matching word in the consensus, if there is one."""
    cased = list(words)
    ours, theirs = ([word.lower().rstrip(_MARKS) for word in each] for each in (words, consensus))
    for here, there, size in SequenceMatcher(None, ours, theirs, False).get_matching_blocks():
        for at, original_at in zip(
            range(here, here + size), range(there, there + size), strict=True
        ):
            original = consensus[original_at]
            # A capital that only begins a sentence there may be in the middle of one here.
            begins = not original_at or consensus[original_at - 1].endswith(tuple(_STOPS))
            if at and words[at - 1].endswith(tuple(_STOPS)):  # every path has the stop of `Mr.`
                begins = False
            if not begins or original[1:] != original[1:].lower() or re.match(r"I\b", original):
                cased[at] = original.rstrip(_MARKS) + words[at][len(words[at].rstrip(_MARKS)) :]
    return cased
