"""Steps 2 and 3 by a neural network, which gives each gap its distribution directly."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple, Self

import numpy as np

from sayline.onnx_graph import Graph
from sayline.punctuation.features import Features
from sayline.punctuation.model import Case, Floats, Ids, Scores, Token
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import ModelFolder

KIND = "tagger"
GRAPH, VOCABULARY = "tagger.onnx", "vocabulary.txt"

# A long text is read in blocks that overlap, and blocks in batches: that bounds the memory.
_BLOCK, _OVERLAP, _BATCH = 256, 32, 32
_BATCH_WORDS = 2_048


class _Window(NamedTuple):
    """Words that the network reads together: the `scored`, from `first` on, and their context."""

    first: int
    before: int
    scored: int
    after: int


class Tagger:
    """A `GapModel` that knows letter case too. The edges of the speech are words to it."""

    context = 20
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
        # No checksum covers the settings, and with a mark too few a mark would be read as a case.
        if tagger._run(tagger._features([None])[None], 0).shape[-1] != tagger._width:
            raise InputError(
                f"{folder.path}: the manifest's marks are not the network's; "
                "copy or train the model again"
            )
        return tagger

    def score(self, segments: Sequence[Sequence[Token]]) -> list[Scores]:
        """Score each segment between the two edges of a speech, which it shares with the next."""
        speech = self._features([None, *(word for each in segments for word in (*each, None))])
        edges = list(pairwise(accumulate((len(each) + 1 for each in segments), initial=0)))
        blocks = (block for start, end in edges for block in _blocks(start, end))
        marks, cases = self._decided(self._logits(speech, blocks))
        return [Scores(marks[start + 1 : end], cases[start + 1 : end]) for start, end in edges]

    def score_stream(
        self, words: Sequence[Token], gaps: range, lookahead: int, opens: bool
    ) -> Scores:
        """Score each gap from a window of its own."""
        before, length = self.context - 1, self.context + lookahead
        # Blanks fill the first windows up, so that they share a batch with the rest.
        padded = [*[Token("")] * (before - opens), *[None] * opens, *words]
        speech = self._features(padded[gaps.start : before + gaps.stop + lookahead])
        windows = speech[np.arange(length)[:, None] + np.arange(len(gaps))]  # [step, window, row]
        if lookahead:
            self._features.cut_off(windows)
        batches = (windows[:, start : start + _BATCH] for start in range(0, len(gaps), _BATCH))
        logits = np.concatenate([self._run(batch, before)[0] for batch in batches])
        return Scores(*self._decided(logits))

    def score_stretch(
        self, words: Sequence[Token], first: int, opens: bool, closes: bool
    ) -> Scores:
        speech = self._features([*[None] * opens, *words, *[None] * closes])
        logits = self._run(speech[:, None], opens + first)[: len(words) - first, 0]
        return Scores(*self._decided(logits))

    def _run(self, words: Ids, first: int) -> Floats:
        """Return the logits, [step, window, logit], of the steps from `first` on."""
        [logits] = self._graph(words=np.ascontiguousarray(words), first=np.array([first]))
        return logits.astype(np.float64)

    def _logits(self, speech: Ids, windows: Iterable[_Window]) -> Floats:
        """A row for each word of the speech, which is zero unless a window scores it.

        Only windows of one shape share a batch, so that none is altered to fit another.
        """
        by_shape = defaultdict(list)
        for window in windows:
            by_shape[window[1:]].append(window.first)
        logits = np.zeros((len(speech), self._width))
        for (before, scored, after), firsts in by_shape.items():
            steps = np.arange(-before, scored + after)[:, None]
            size = min(_BATCH, _BATCH_WORDS // len(steps))
            for start in range(0, len(firsts), size):
                places = steps + firsts[start : start + size]  # [step, window]
                found = self._run(speech.take(places, axis=0), before)
                logits[places[before : before + scored]] = found[:scored]
        return logits

    def _decided(self, logits: Floats) -> tuple[Floats, Ids]:
        """Each gap's distribution, and each word's case."""
        events = 1 + len(self.marks)
        return softmax(logits[:, :events]), logits[:, events:].argmax(axis=1)


def _blocks(start: int, end: int) -> Iterator[_Window]:
    """The windows that score the words between the edges at these two places."""
    for first in range(start + 1, end, _BLOCK):
        scored = min(_BLOCK, end - first)
        after = end + 1 - first - scored
        yield _Window(first, min(_OVERLAP, first - start), scored, min(_OVERLAP, after))


def softmax(logits: Floats) -> Floats:
    """Each row as a distribution."""
    odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
