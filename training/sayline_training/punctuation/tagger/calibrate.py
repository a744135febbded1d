"""Temperature scaling: one number that makes the probabilities as sure as they deserve to be."""

from collections.abc import Collection

import numpy as np

from sayline.punctuation.model import GapModel
from sayline.punctuation.tagger.tagger import softmax
from sayline_training.punctuation.evaluate import predict
from sayline_training.punctuation.transcript import Transcript

_TEMPERATURES = [hundredths / 100 for hundredths in range(50, 301, 2)]


def best_temperature(model: GapModel, texts: Collection[Transcript]) -> float:
    """What to divide the logits by, for the texts' own marks to be likeliest."""
    logits = np.log(np.concatenate([predict(model, text).marks for text in texts]))
    wanted = np.concatenate([text.events(model.marks) for text in texts])
    gaps = np.arange(len(wanted))
    return max(_TEMPERATURES, key=lambda each: np.log(softmax(logits / each)[gaps, wanted]).sum())
