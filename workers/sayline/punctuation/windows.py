"""Finding cheaply where a stream's sentences may end.

A model reads a short window of words, and a few gaps share it. The windows stand at fixed places,
counted in words from the start of the speech, so the cuts between messages cannot move them.
"""

from collections.abc import Sequence

from sayline.punctuation.consensus import Word, tokens_of
from sayline.punctuation.model import GapModel, Token
from sayline.punctuation.spelling import ends_sentence
from sayline_schemas.streams import Held

_WORTH_READING = 0.2
"""How likely a window must find a sentence's end for the whole sentence to be read.

An end that the window misses is published late, with the next sentence. A false one wastes time.
"""


class Windows:
    """What the windows say of the gaps after a stream's held words, which are numbered from 0.

    `words` are the last published words and then the held ones, which begin at index `first`.
    `known` has each gap that was read, now or with an earlier chunk.
    """

    def __init__(
        self, model: GapModel, lookahead: int, words: Sequence[Word], first: int, held: Held
    ) -> None:
        self.model, self.lookahead, self.known = model, lookahead, dict(held.may_end)
        self.step = min(lookahead, model.window.gaps)
        self._words, self._first, self._position = words, first, held.position

    def may_end(self, gap: int) -> bool:
        """Tell whether a sentence may end at a gap that has its lookahead."""
        if gap not in self.known:
            read_windows([(self, gap)])
        return self.known[gap]

    def unread(self, gap: int) -> dict[int, list[Token]]:
        """Return the unread windows of this gap and the later ones, each by its first gap."""
        while gap in self.known:
            gap += 1
        end = len(self._words) - self._first - self.lookahead
        if gap >= end:
            return {}
        gap -= (self._position + gap) % self.step
        context = self.model.window.context
        # Keep one word before the first window, since its times affect the next word's pause.
        skipped = max(0, self._first + gap - context)
        tokens, windows = tokens_of(self._words[skipped:]), {}
        for each in range(gap, end, self.step):
            after = self._first + each + 1 - skipped
            *window, last = tokens[max(0, after - context) : after + self.lookahead]
            windows[each] = [*window, Token(last.text)]  # its pause is not known as it arrives
        return windows


def read_windows(wanted: Sequence[tuple[Windows, int]]) -> None:
    """Read each stream's windows from the given gap on, all in one batch, which is quicker.

    The streams must have the same model and lookahead.
    """
    unread = [(each, *window) for each, gap in wanted for window in each.unread(gap).items()]
    if not unread:
        return
    streams, first_gaps, windows = zip(*unread, strict=True)
    model, lookahead, step = streams[0].model, streams[0].lookahead, streams[0].step
    scores = model.score_windows(windows, lookahead, step)
    closes = [False, *map(ends_sentence, model.marks)]
    verdicts = ((scores * closes).sum(axis=2) >= _WORTH_READING).tolist()
    for stream, gap, may_end in zip(streams, first_gaps, verdicts, strict=True):
        stream.known.update(enumerate(may_end, gap))
