import json

import numpy as np
import pytest

from sayline import Punctuator
from sayline.punctuation.model import Scores
from sayline_training.punctuation.evaluate import Accuracy, calibration_error, evaluate
from tests.support import run


class CommasAndCapitalsEverywhere:
    marks = (",", ".")

    def score(self, segments):
        return [
            Scores(np.tile([0.4, 0.6, 0], (len(words), 1)), np.ones(len(words), int))
            for words in segments
        ]


def test_a_mark_counts_only_if_it_is_the_right_one_and_a_capital_only_in_mid_sentence(tmp_path):
    (tmp_path / "text").write_text("Well, ask Ann now.")
    result = evaluate(Punctuator(CommasAndCapitalsEverywhere(), "fake"), tmp_path / "text")
    assert result.marks == {",": Accuracy(25, 100, 40, 1), ".": Accuracy(0, 0, 0, 1)}
    assert result.overall == Accuracy(25, 50, pytest.approx(100 / 3), 2)
    assert result.capitals.f1 == 50
    assert result.calibration_error == pytest.approx(0.6 - 0.25)


def test_errors_of_calibration_do_not_cancel_and_plain_gaps_do_not_dilute_them():
    probabilities = np.array([[0.8, 0.2], [0.2, 0.8], [1, 0]])
    assert calibration_error(probabilities, np.array([1, 0, 0])) == pytest.approx(0.8)


@pytest.mark.parametrize("model", ["english", "english-ngram"])
def test_the_command_scores_turns_as_streams_and_signs_its_figures(model, tmp_path):
    (tmp_path / "calls.tsv").write_text("A\tAre there any comments?\nB\tThank you.\n")
    options = [model, tmp_path / "calls.tsv", "--lookahead", 4]
    result = json.loads(run("sayline-train", "evaluate", *options, "--json").stdout)
    assert result["marks"]["?"] == {"precision": 100, "recall": 100, "f1": 100, "count": 1}
    assert "|words:6|turns:2|lookahead:4|" in result["signature"]
