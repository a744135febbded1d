import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sayline.punctuation.ngrams import KeyIndex


@given(st.sets(st.integers(0, 300), min_size=1))
def test_each_key_is_found_at_its_place_and_no_other_number_is(numbers):
    keys, wanted = sorted(numbers), np.arange(400).reshape(20, 20).T
    expected = [[keys.index(key) if key in numbers else -1 for key in row] for row in wanted]
    places, found = KeyIndex(np.array(keys)).find(wanted)
    assert np.where(found, places, -1).tolist() == expected
