"""Steps 2 and 3 by a neural network, which gives each gap its distribution directly."""

from collections import OrderedDict, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from hashlib import blake2b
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
_REMEMBERED = 50_000  # windows: what some 3,000 streams hold


class _Window(NamedTuple):
    """Words that the network reads together: the `scored`, from `first` on, and their context."""

    first: int
    before: int
    scored: int
    after: int


class Tagger:
    """A `GapModel` that knows letter case too. The edges of the speech are words to it."""

    context = 20

    def __init__(self, graph: bytes, vocabulary: Sequence[str], marks: Sequence[str]) -> None:
        self._graph = Graph(graph)
        self._features = Features(vocabulary)
        self._recent: OrderedDict[bytes, bytes] = OrderedDict()
        self.marks = tuple(marks)
        self._width = 1 + len(marks) + len(Case)  # the logits of a word: its events, its cases

    @classmethod
    def from_folder(cls, folder: ModelFolder) -> Self:
        """Load what `sayline-train punctuation --kind tagger` wrote."""
        marks = str(folder.manifest.settings.get("marks", ""))
        tagger = cls(folder.files[GRAPH], folder.files[VOCABULARY].decode().split(), marks)
        # No checksum covers the settings, and with a mark too few a mark would be read as a case.
        [logits] = tagger._graph(words=tagger._features([None])[None], first=np.array([0]))
        if logits.shape[-1] != tagger._width:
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
        self, words: Sequence[Token], gaps: range, lookahead: int, opens: bool, closes: bool
    ) -> Scores:
        """Score each gap from a window of its own."""
        before = self.context - 1
        # Blanks fill the first windows up, so that they share a batch with the rest.
        padded = [*[Token("")] * (before - opens), *[None] * opens, *words, *[None] * closes]
        speech = self._features(padded[gaps.start : before + gaps.stop + lookahead])
        windows = [speech[start : start + self.context + lookahead] for start in range(len(gaps))]
        if lookahead:
            full = self.context + lookahead
            windows = [self._features.cut_off(it) if len(it) == full else it for it in windows]
        return Scores(*self._decided(self._remembered_logits(windows)))

    def _remembered_logits(self, windows: Sequence[Ids]) -> Floats:
        """A stream stores no score, so it asks for a gap again when the gap's sentence leaves."""
        keys = [blake2b(words.data, digest_size=16).digest() for words in windows]
        known = {key: row for key in keys if (row := self._recent.get(key)) is not None}
        if new := {key: it for key, it in zip(keys, windows, strict=True) if key not in known}:
            before, starts = self.context - 1, accumulate(map(len, new.values()), initial=0)
            placed = [
                _Window(start + before, before, 1, end - start - self.context)
                for start, end in pairwise(starts)
            ]
            logits = self._logits(np.concatenate(list(new.values())), placed)
            for key, window in zip(new, placed, strict=True):
                known[key] = self._recent[key] = logits[window.first].tobytes()
                if len(self._recent) > _REMEMBERED:
                    self._recent.popitem(last=False)
        return np.frombuffer(b"".join([known[key] for key in keys])).reshape(-1, self._width)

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
            for start in range(0, len(firsts), _BATCH):
                places = steps + firsts[start : start + _BATCH]  # [step, window]
                [found] = self._graph(words=speech.take(places, axis=0), first=np.array([before]))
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
