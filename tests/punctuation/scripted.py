"""A model that does as it is told."""

import numpy as np

from sayline.punctuation.model import Scores, WindowShape
from sayline.punctuation.punctuator import Punctuator

STOP, COMMA = (0, 0, 1.0, 0), (0, 1.0, 0, 0)


class Scripted:
    """Gives each word the gap and the case that it is told to, and no mark to the others."""

    marks = (",", ".", "?")
    context = 3
    window = WindowShape(context=2, gaps=2)
    as_written = ()

    def __init__(self, cases=None, **gaps):
        self.cases, self.gaps = cases or {}, gaps

    def score(self, segments):
        return [self.score_stretch(words, 0, True, True) for words in segments]

    def score_windows(self, windows, lookahead, gaps):
        return np.array([each.marks[-1 - lookahead :][:gaps] for each in self.score(windows)])

    def score_stretch(self, words, first, opens, closes):
        gaps = range(first, len(words))
        return Scores(
            np.array([self.gaps.get(words[gap].text, (1.0, 0, 0, 0)) for gap in gaps]),
            np.array([self.cases.get(words[gap].text, 0) for gap in gaps]),
        )


def scripted(**script):
    return Punctuator(Scripted(**script), "scripted")
