import json

import numpy as np
import pytest

from sayline import Punctuator, Stream
from sayline.punctuation.model import Scores
from sayline_schemas.networks import Column
from sayline_training.punctuation.evaluate import Accuracy, calibration_error, evaluate, play
from tests.punctuation.scripted import STOP, scripted
from tests.support import run


class CommasAndCapitalsEverywhere:
    marks = (",", ".")
    as_written = ()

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


def test_a_sentence_end_counts_whichever_mark_ends_it(tmp_path):
    (tmp_path / "text").write_text("Is it you? Yes, it is.")
    result = evaluate(scripted(you=STOP, yes=STOP), tmp_path / "text")
    assert (result.overall.recall, result.sentence_ends) == (0, Accuracy(50, 50, 50, 2))


@pytest.mark.parametrize(("reported", "left"), [((0.5,), 2.5), ((), 3.5)])
def test_playing_a_recording_tells_when_each_sentence_left(reported, left):
    times = {"thank": (1.5, 1.7), "you": (1.7, 2.0), "next": (3.0, 3.5)}
    columns = [Column(arcs=((word, 1.0),), start=a, end=b) for word, (a, b) in times.items()]
    played = play(Stream(scripted(you=STOP)), columns, 1, reported)
    assert [(at, each.text) for at, each in played] == [(left, "Thank you."), (None, "Next.")]
