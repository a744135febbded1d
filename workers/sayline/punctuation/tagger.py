"""The default model for step 2: a neural network that predicts each gap's mark and each case.

`Tagger` runs the network on windows of words. `Features` turns the words into its input, both here
and in training.
"""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from sayline.onnx_graph import Graph
from sayline.punctuation.model import LONG_PAUSES, Case, Floats, Ids, Scores, Token, WindowShape
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import ModelFolder

KIND = "tagger"
GRAPH, VOCABULARY = "tagger.onnx", "vocabulary.txt"

# To bound the memory, a long text is read in overlapping blocks, and the blocks in batches.
_BLOCK, _OVERLAP, _BATCH = 256, 32, 32
_BATCH_WORDS = 2_048

UNKNOWN, EDGE = 0, 1
"""The embedding rows for an unknown word, and for the start or the end of the speech."""

_BUCKETS = 3_000
_FIRST_BUCKET = 2
FIRST_WORD = _FIRST_BUCKET + _BUCKETS
"""The row of the vocabulary's first entry."""

PAUSE_BINS = (0, 0.03, 0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1.0, 1.4, 2.0)
"""The lower bound of each bin of pause lengths, in seconds."""

NO_CUE, SAME_SPEAKER, NEW_SPEAKER = "<no-cue>", "<same-speaker>", "<new-speaker>"
PAUSES = tuple(f"<pause={seconds}>" for seconds in PAUSE_BINS)
OPEN_PAUSES = tuple(f"<pause>={seconds}>" for seconds in LONG_PAUSES)
CUES = (NO_CUE, SAME_SPEAKER, NEW_SPEAKER, *PAUSES, *OPEN_PAUSES)
"""The vocabulary's entries for the pause and the speaker after a word. No word is spelled so."""

_SPELLING_ROWS = 3  # the rows of a token that are not cues
_DIGIT = re.compile(r"\d")


class _Window(NamedTuple):
    """Words that the network reads together.

    `scored` words are scored, from index `first` on. `before` and `after` count those of the
    context.
    """

    first: int
    before: int
    scored: int
    after: int


class Tagger:
    """A `GapModel` that also predicts letter case. It reads each edge of the speech as a word."""

    context = 20
    window = WindowShape(context=4, gaps=4)
    as_written = ()

    def __init__(self, graph: bytes, vocabulary: Sequence[str], marks: Sequence[str]) -> None:
        self._graph = Graph(graph)
        self._features = Features(vocabulary)
        self.marks = tuple(marks)
        self._width = 1 + len(marks) + len(Case)  # the logits of a word: its events, its cases

    @classmethod
    def from_folder(cls, folder: ModelFolder) -> Self:
        """Load what `sayline-train punctuation --kind tagger` wrote."""
        marks = str(folder.manifest.settings.get("marks", ""))
        tagger = cls(folder.files[GRAPH], folder.files[VOCABULARY].decode().split(), marks)
        # Check the marks, which no checksum covers. A missing one would be read as a case.
        if tagger._run(tagger._features([None])[None], 0).shape[-1] != tagger._width:
            raise InputError(
                f"{folder.path}: the manifest's marks are not the network's; "
                "copy or train the model again"
            )
        return tagger

    def score(self, segments: Sequence[Sequence[Token]]) -> list[Scores]:
        """Score each segment as a whole text. They are laid end to end, with edges between."""
        speech = self._features([None, *(word for each in segments for word in (*each, None))])
        edges = list(pairwise(accumulate((len(each) + 1 for each in segments), initial=0)))
        blocks = (block for start, end in edges for block in _blocks(start, end))
        marks, cases = self._decode(self._logits(speech, blocks))
        return [Scores(marks[start + 1 : end], cases[start + 1 : end]) for start, end in edges]

    def score_windows(
        self, windows: Sequence[Sequence[Token]], lookahead: int, gaps: int
    ) -> Floats:
        """Score the windows side by side. Blanks fill the short ones up, before their edge."""
        length, events = self.window.context + lookahead, 1 + len(self.marks)
        padding = [*[Token("")] * length, None]
        logits = []
        for start in range(0, len(windows), _BATCH):
            batch = [[*padding, *window][-length:] for window in windows[start : start + _BATCH]]
            words = self._features(chain(*batch)).reshape(len(batch), length, -1).swapaxes(0, 1)
            logits.append(self._run(words, self.window.context - 1)[:gaps].swapaxes(0, 1))
        marks = softmax(np.concatenate(logits).reshape(-1, self._width)[:, :events])
        return marks.reshape(-1, gaps, events)

    def score_stretch(
        self, words: Sequence[Token], first: int, opens: bool, closes: bool
    ) -> Scores:
        """Score the gaps from `words[first]` on, in one window."""
        speech = self._features([*[None] * opens, *words, *[None] * closes])
        logits = self._run(speech[:, None], opens + first)[: len(words) - first, 0]
        return Scores(*self._decode(logits))

    def _run(self, words: Ids, first: int) -> Floats:
        """Return the logits, [step, window, logit], of the steps from `first` on."""
        [logits] = self._graph(words=np.ascontiguousarray(words), first=np.array([first]))
        return logits.astype(np.float64)

    def _logits(self, speech: Ids, windows: Iterable[_Window]) -> Floats:
        """Return a row of logits for each word of the speech, or zeros if no window scores it.

        Only windows of the same shape share a batch, because padding would change their results.
        """
        by_shape = defaultdict(list)
        for window in windows:
            by_shape[window[1:]].append(window.first)
        logits = np.zeros((len(speech), self._width))
        for (before, scored, after), firsts in by_shape.items():
            steps = np.arange(-before, scored + after)[:, None]
            size = min(_BATCH, _BATCH_WORDS // len(steps))
            for start in range(0, len(firsts), size):
                indices = steps + firsts[start : start + size]  # [step, window]
                found = self._run(speech.take(indices, axis=0), before)
                logits[indices[before : before + scored]] = found[:scored]
        return logits

    def _decode(self, logits: Floats) -> tuple[Floats, Ids]:
        """Return each gap's distribution, and each word's likeliest case."""
        events = 1 + len(self.marks)
        return softmax(logits[:, :events]), logits[:, events:].argmax(axis=1)


def _blocks(start: int, end: int) -> Iterator[_Window]:
    """Yield the windows that score the words between the edges at `start` and `end`."""
    for first in range(start + 1, end, _BLOCK):
        scored = min(_BLOCK, end - first)
        after = end + 1 - first - scored
        yield _Window(first, min(_OVERLAP, first - start), scored, min(_OVERLAP, after))


def softmax(logits: Floats) -> Floats:
    """Turn each row of logits into a distribution."""
    odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds


class Features:
    """Turns tokens into rows of the embedding table.

    A token has a row each for its word, its first letters, its last letters, its pause and its
    speaker. The letters say something even about a rare word. If the vocabulary has no `CUES`, the
    last two rows are left out.
    """

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.row_of = {entry: row for row, entry in enumerate(vocabulary, FIRST_WORD)}
        self.rows = FIRST_WORD + len(vocabulary)
        self._reads_cues = NO_CUE in self.row_of
        self.width = 5 if self._reads_cues else _SPELLING_ROWS

    def __call__(self, tokens: Iterable[Token | None]) -> Ids:
        """Return the rows of each token, [token, width]. None is an edge of the speech."""
        rows: list[int] = []
        for token in tokens:
            if token is None:
                rows += (EDGE,) * _SPELLING_ROWS
            else:
                word, beginning, ending = _parts(token.text)
                rows += self.row_of.get(word, UNKNOWN), beginning, ending
            if self._reads_cues:
                rows += self.row_of[_pause_cue(token)], self.row_of[_speaker_cue(token)]
        return np.array(rows, np.int64).reshape(-1, self.width)


def form(word: str) -> str:
    """Return a word as the vocabulary has it: each digit is 0, since only the shape matters."""
    return word if word.isalpha() else _DIGIT.sub("0", word)


def _pause_cue(token: Token | None) -> str:
    if token is None or token.pause is None:
        return NO_CUE
    bins, cues = (LONG_PAUSES, OPEN_PAUSES) if token.pause_goes_on else (PAUSE_BINS, PAUSES)
    reached = bisect_right(bins, token.pause)
    return cues[reached - 1] if reached else NO_CUE


def _speaker_cue(token: Token | None) -> str:
    if token is None or token.ends_turn is None:
        return NO_CUE
    return NEW_SPEAKER if token.ends_turn else SAME_SPEAKER


@lru_cache(maxsize=4_096)  # a stream reads each word again with every chunk
def _parts(spoken: str) -> tuple[str, int, int]:
    word = form(spoken)
    return word, _bucket(f"{word[:3]} "), _bucket(f" {word[-3:]}")


def _bucket(letters: str) -> int:
    return _FIRST_BUCKET + crc32(letters.encode(errors="replace")) % _BUCKETS
