import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.formats.nbest import MAX_HYPOTHESIS_WORDS, align
from sayline_schemas.errors import InputError
from sayline_schemas.messages import Hypothesis

hypotheses = st.builds(
    Hypothesis,
    text=st.lists(st.sampled_from("abcd"), max_size=6).map(" ".join),
    probability=st.none() | st.floats(0, 1),
    log_score=st.none() | st.floats(allow_nan=False, allow_infinity=False),
)


def is_a_path(words, columns):
    said = {0}
    for column in columns:
        entries = dict(column.arcs)
        moved = {n + 1 for n in said if n < len(words) and words[n] in entries}
        said = moved | (said if "" in entries else set())
    return len(words) in said


@given(st.lists(hypotheses, max_size=6))
def test_every_hypothesis_is_a_path_and_every_column_a_distribution(nbest):
    columns = align(nbest)
    assert all(is_a_path(each.text.split(), columns) for each in nbest)
    assert all(sum(p for _, p in column.arcs) == pytest.approx(1) for column in columns)


def test_like_words_share_a_column():
    nbest = {"any comments": 0.5, "many comments please": 0.25, "comments": 0.25}
    columns = align([Hypothesis(text=text, probability=p) for text, p in nbest.items()])
    assert [dict(column.arcs) for column in columns] == [
        {"any": 0.5, "many": 0.25, "": 0.25},
        {"comments": 1},
        {"": 0.75, "please": 0.25},
    ]


@pytest.mark.parametrize(
    ("first", "second", "share"),
    [
        ({"probability": 0.1}, {"probability": 0.3}, 1 / 4),
        ({"log_score": 900 + math.log(3)}, {"log_score": 900}, 3 / 4),
        ({"log_score": -5_000 + math.log(3)}, {"log_score": -5_000}, 3 / 4),
        ({}, {}, 2 / 3),
        ({"probability": 0.9}, {}, 2 / 3),
        ({"probability": 0}, {"probability": 0}, 2 / 3),
    ],
)
def test_weights_come_from_probabilities_or_logs_or_else_ranks(first, second, share):
    [column] = align([Hypothesis(text="yes", **first), Hypothesis(text="yeah", **second)])
    assert dict(column.arcs) == pytest.approx({"yes": share, "yeah": 1 - share})


@pytest.mark.parametrize("other", ["a", "b"])
def test_the_longest_hypotheses_align_word_for_word(other):
    columns = align([Hypothesis(text=f"{word} " * MAX_HYPOTHESIS_WORDS) for word in ("a", other)])
    assert [{*dict(each.arcs)} for each in columns] == [{"a", other}] * MAX_HYPOTHESIS_WORDS


@pytest.mark.parametrize(("count", "words"), [(1, MAX_HYPOTHESIS_WORDS + 1), (600, 100)])
def test_a_list_past_the_limits_is_refused(count, words):
    with pytest.raises(InputError, match="send shorter segments"):
        align([Hypothesis(text="a " * words)] * count)
