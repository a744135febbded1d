"""A model that does as it is told."""

import numpy as np

from sayline.punctuation.model import Scores
from sayline.punctuation.punctuator import Punctuator

STOP, COMMA = (0, 0, 1.0, 0), (0, 1.0, 0, 0)


class Scripted:
    """Gives each word the gap and the case that it is told to, and no mark to the others."""

    marks = (",", ".", "?")
    context = 3
    as_written = ()

    def __init__(self, cases=None, **gaps):
        self.cases, self.gaps = cases or {}, gaps

    def score(self, segments):
        return [self.score_stream(words, range(len(words))) for words in segments]

    def score_stretch(self, words, first, opens, closes):
        return self.score_stream(words, range(first, len(words)))

    def score_stream(self, words, gaps, lookahead=0, opens=True):
        return Scores(
            np.array([self.gaps.get(words[gap].text, (1.0, 0, 0, 0)) for gap in gaps]),
            np.array([self.cases.get(words[gap].text, 0) for gap in gaps]),
        )


def scripted(**script):
    return Punctuator(Scripted(**script), "scripted")
