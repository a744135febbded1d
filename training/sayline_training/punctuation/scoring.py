"""How many of a text's marks a model finds."""

from collections.abc import Iterable

import numpy as np

from sayline.punctuation.model import GapModel
from sayline.punctuation.spelling import KNOWN_MARKS
from sayline_schemas.networks import EMPTY


def f1(model: GapModel, tokens: Iterable[str]) -> float:
    """F1 over all marks together, in percent. The model gets the words as one text."""
    words: list[str] = []
    marks: list[str] = []
    for token in tokens:
        if token in KNOWN_MARKS:
            marks[-1] = token
        else:
            words.append(token)
            marks.append(EMPTY)
    posteriors = model.score([words])[0].marks
    found, wanted = np.array([EMPTY, *model.marks])[posteriors.argmax(axis=1)], np.array(marks, str)
    right = np.sum((found == wanted) & (wanted != EMPTY))
    return float(200 * right / max(1, np.sum(found != EMPTY) + np.sum(wanted != EMPTY)))
