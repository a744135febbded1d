import math

import pytest

from sayline_training.benchmark.scores import References, bleu


def test_an_ngram_counts_as_often_as_one_reference_has_it():
    assert References(["a b a", "a c"]).match("a a a a").hits == (2, 0, 0, 0)


def test_repeats_may_overlap():
    assert References(["a a a"]).match("a a a a").hits == (3, 2, 1, 0)


def test_a_tie_in_length_goes_to_the_earlier_reference():
    assert References(["a b c", "a"]).match("a b").reference_length == 3


def test_bleu_is_the_mean_precision_less_for_brevity():
    match = References(["a b c d e f"]).match("a b c d x")
    assert bleu([match]) == pytest.approx(math.exp(-1 / 5) * (4 / 5 * 3 / 4 * 2 / 3 / 2) ** 0.25)


def test_with_no_four_words_right_it_is_zero():
    assert bleu([References(["a b c d"]).match("")]) == 0
