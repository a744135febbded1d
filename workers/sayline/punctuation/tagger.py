"""Steps 2 and 3 by a neural network, which gives each gap its distribution directly."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from itertools import islice
from typing import Self

import numpy as np

from sayline.onnx_graph import Graph
from sayline.punctuation.features import EDGE, WIDTH, Features
from sayline.punctuation.model import Case, Scores
from sayline.punctuation.ngrams import Floats, Ids
from sayline_schemas.errors import InputError
from sayline_schemas.manifest import ModelFolder

KIND = "tagger"
GRAPH, VOCABULARY = "tagger.onnx", "vocabulary.txt"

_EDGE = np.full((1, WIDTH), EDGE)
# A long text is read in blocks that overlap, and blocks in batches: that bounds the memory.
_BLOCK, _OVERLAP, _BATCH = 256, 32, 32
_REMEMBERED = 50_000  # windows: what some 3,000 streams hold


@dataclass(frozen=True, slots=True)
class _Window:
    """The words that the network reads together, to score `count` of them from `first` on."""

    words: Ids
    first: int
    count: int


class Tagger:
    """A `GapModel` that knows letter case too. The edges of the speech are words to it."""

    context = 20

    def __init__(self, graph: bytes, vocabulary: Sequence[str], marks: Sequence[str]) -> None:
        self._graph = Graph(graph)
        self._features = Features(vocabulary)
        self._recent: OrderedDict[bytes, Floats] = OrderedDict()
        self.marks = tuple(marks)

    @classmethod
    def from_folder(cls, folder: ModelFolder) -> Self:
        """Load what `sayline-train punctuation --kind tagger` wrote."""
        marks = str(folder.manifest.settings.get("marks", ""))
        tagger = cls(folder.files[GRAPH], folder.files[VOCABULARY].decode().split(), marks)
        # No checksum covers the settings, and with a mark too few a mark would be read as a case.
        [logits] = tagger._logits([_Window(_EDGE, 0, 1)])
        if logits.shape[1] != 1 + len(marks) + len(Case):
            raise InputError(
                f"{folder.path}: the manifest's marks are not the network's; "
                "copy or train the model again"
            )
        return tagger

    def score(self, segments: Sequence[Sequence[str]]) -> list[Scores]:
        """Score each segment between the two edges of a speech."""
        blocks = [list(self._blocks(words)) for words in segments]
        logits = iter(self._logits([block for each in blocks for block in each]))
        return [self._scores(list(islice(logits, len(each)))) for each in blocks]

    def score_stream(
        self, words: Sequence[str], gaps: range, lookahead: int, opens: bool, closes: bool
    ) -> Scores:
        """Score each gap from a window of its own."""
        before = self.context - 1
        # Blanks fill the first windows up, so that they share a batch with the rest.
        padded = self._features([*[""] * before, *words])
        if opens:
            padded[before - 1] = EDGE
        if closes:
            padded = np.concatenate([padded, _EDGE])
        size = self.context + lookahead
        windows = [_Window(padded[gap : gap + size], before, 1) for gap in gaps]
        return self._scores(self._remembered_logits(windows))

    def _remembered_logits(self, windows: Sequence[_Window]) -> list[Floats]:
        """A stream stores no score, so it asks for a gap again when the gap's sentence leaves."""
        keys = [blake2b(window.words.data, digest_size=16).digest() for window in windows]
        known = {key: logits for key in keys if (logits := self._recent.get(key)) is not None}
        new = {key: window for key, window in zip(keys, windows, strict=True) if key not in known}
        for key, logits in zip(new, self._logits(list(new.values())), strict=True):
            known[key] = self._recent[key] = logits.copy()  # or it would keep its batch alive
            if len(self._recent) > _REMEMBERED:
                self._recent.popitem(last=False)
        return [known[key] for key in keys]

    def _blocks(self, words: Sequence[str]) -> Iterator[_Window]:
        speech = np.concatenate([_EDGE, self._features(words), _EDGE])
        for first in range(1, 1 + len(words), _BLOCK):
            start = max(0, first - _OVERLAP)
            count = min(_BLOCK, 1 + len(words) - first)
            yield _Window(speech[start : first + count + _OVERLAP], first - start, count)

    def _logits(self, windows: Sequence[_Window]) -> list[Floats]:
        """Only windows of one shape share a batch, so that none is altered to fit another."""
        by_shape = defaultdict(list)
        for place, window in enumerate(windows):
            by_shape[len(window.words), window.first].append(place)
        results: dict[int, Floats] = {}
        for (_, first), places in by_shape.items():
            for start in range(0, len(places), _BATCH):
                batch = places[start : start + _BATCH]
                words = np.stack([windows[place].words for place in batch], axis=1)
                [logits] = self._graph(words=words, first=np.array([first]))
                results.update(zip(batch, logits.swapaxes(0, 1), strict=True))
        return [results[place][: window.count] for place, window in enumerate(windows)]

    def _scores(self, parts: Sequence[Floats]) -> Scores:
        events = 1 + len(self.marks)
        logits = np.concatenate([np.empty((0, events + len(Case))), *parts])
        return Scores(softmax(logits[:, :events]), logits[:, events:].argmax(axis=1))


def softmax(logits: Floats) -> Floats:
    """Each row as a distribution."""
    odds: Floats = np.exp(logits - logits.max(axis=1, keepdims=True))
    odds /= odds.sum(axis=1, keepdims=True)
    return odds
