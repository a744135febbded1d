import math
from collections import Counter
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sayline.formats import write
from sayline.formats.paths import MAX_PATHS, best_paths
from sayline.punctuation.punctuator import Punctuated
from sayline_schemas.errors import InputError
from sayline_schemas.networks import Column

entries = st.dictionaries(st.sampled_from(["", "a", "b"]), st.floats(0.01, 1), min_size=1)


@given(st.lists(entries, max_size=4), st.integers(6, 12))
def test_the_best_wordings_are_those_found_by_listing_every_path(network, k):
    expected = Counter()
    total = math.prod(sum(column.values()) for column in network)
    for path in product(*(column.items() for column in network)):
        expected[tuple(word for word, _ in path if word)] += math.prod(p for _, p in path) / total
    found = best_paths([Column(arcs=column.items()) for column in network], k)
    probabilities = [math.exp(each.log_probability) for each in found]
    assert probabilities == pytest.approx([p for _, p in expected.most_common(k)])
    assert probabilities == pytest.approx([expected[each.tokens] for each in found])
    assert len({each.tokens for each in found}) == len(found)


def test_a_probability_too_small_for_a_float_is_still_written():
    columns = (Column(arcs=[("a", 0.5), ("b", 0.5)]),) * 1_100
    [line] = write([Punctuated("", columns)], "paths", k=1)
    assert line.split("\t")[:2] == ["0", "7.36215e-332"]


def test_a_column_of_zeros_gives_its_first_word():
    [wording] = best_paths([Column(arcs=[("a", 0.0), ("b", 0.0)])], 3)
    assert wording.tokens == ("a",)


@pytest.mark.parametrize("k", [0, MAX_PATHS + 1])
def test_k_has_limits(k):
    with pytest.raises(InputError, match="from 1 to 100"):
        best_paths([], k)
