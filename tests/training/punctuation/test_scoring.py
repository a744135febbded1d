import numpy as np
import pytest

from sayline.punctuation.model import Scores
from sayline_training.punctuation.scoring import f1


class CommasEverywhere:
    marks = (",",)

    def score(self, segments):
        return [Scores(np.tile([0.4, 0.6], (len(words), 1))) for words in segments]


@pytest.mark.parametrize(("text", "score"), [("a , b c d .", 100 / 3), ("a ,", 100), ("", 0)])
def test_f1_counts_a_mark_only_if_it_is_the_right_one(text, score):
    assert f1(CommasEverywhere(), text.split()) == pytest.approx(score)
