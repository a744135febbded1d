import pytest

from sayline.translation.engine import Target
from sayline.translation.sources import Source
from sayline.translation.translator import Candidate, Weights, choose
from sayline_training.translation import tune

LIKELY = Candidate(Source("Wreck a nice beach.", -0.5), Target("Einen Strand ruinieren.", -6))
FLUENT = Candidate(Source("Recognise speech.", -1.5), Target("Sprache erkennen.", -2))


@pytest.mark.parametrize(
    ("path", "length", "winner"),
    [(1, 0, FLUENT), (5, 0, LIKELY), (4, 0, LIKELY), (1, 3.5, LIKELY), (5, -2, FLUENT)],
)
def test_the_choice_is_a_weighted_sum_and_ties_go_to_the_likelier_path(path, length, winner):
    chosen = choose([[LIKELY, FLUENT]], Weights(path=path, length=length))
    assert (chosen.source_text, chosen.text) == (winner.source.text, winner.target.text)


@pytest.mark.parametrize("right", [LIKELY, FLUENT])
def test_tuning_finds_weights_that_pick_the_reference(right):
    weights, score = tune([[[LIKELY, FLUENT]]], [right.target.text])
    assert (choose([[LIKELY, FLUENT]], weights).text, score) == (right.target.text, 100)
