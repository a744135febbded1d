import numpy as np
import pytest

from sayline.nlg.networks import RESERVED, Gate, Vocabulary

VOCABULARY = Vocabulary(
    words=(*RESERVED, "<area>", "or", "dogs"),
    features=("select", "area=<value>", "dogs=no"),
    written={},
    raw={},
    cues={"dogs=no": ("dogs",)},
)


def gated(text, areas, decay, wide=False):
    words = np.array(VOCABULARY.encode(text.split()))[:, None]
    return Gate.build(VOCABULARY, decay, wide).along(np.float32([[1, areas, 1]]), words)[:, 0]


@pytest.mark.parametrize("decay", [0, 0.7, 1])
def test_a_slot_fades_once_it_is_said_and_the_act_type_stays(decay):
    expected = [[1, 1, 1], [1, decay, 1], [1, decay**2, 1]]
    np.testing.assert_allclose(gated("or <area> or", 1, decay), expected, rtol=1e-6)


def test_a_repeated_slot_is_counted_down():
    assert gated("<area> or <area> <area>", 2, 0)[:, 1].tolist() == [1, 1, 0, 0]


@pytest.mark.parametrize(("wide", "expected"), [(False, [1, 1]), (True, [1, 0])])
def test_only_a_wide_gate_sees_a_yes_no_slot_said(wide, expected):
    assert gated("or dogs", 1, 0, wide)[:, 2].tolist() == expected
